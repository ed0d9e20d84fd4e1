"""The cases that an export's graph runs."""

import numpy as np

from dse.core.errors import SpecError
from dse.core.graph import Streams
from dse.core.kernel import Inputs
from dse.kernels.aie import data, reference, streams
from dse.kernels.aie.geometry import Geometry
from dse.kernels.shared.arithmetic import ceil_div

# Rounds are left out until a case runs in seconds and takes a few megabytes.
_MAX_VALUES = 1_500_000
_MAX_MACS = 300_000_000
_MAX_REPEATED_VALUES = 8_000_000  # in a round that is run twice even so
_FLOAT32_STEP, _BF16_STEP = 2.0**-23, 2.0**-7


def cases(whole: Geometry) -> list[Streams]:
    g = _affordable(whole)
    w, bits = g.workload, int(g.mmul.sum_bits)
    if (values := g.rounds * _round_values(g)) > data.MAX_VALUES:
        raise SpecError(
            f"its least test takes {values:,} values, and tests stop at {data.MAX_VALUES:,}; "
            "use a smaller grid_m × tile_m or grid_n × tile_n"
        )
    size = f"{w.m}×{w.k}×{w.n}"
    if g.rounds < whole.rounds:
        size += f", a corner of {whole.workload.m}×{w.k}×{whole.workload.n}"
    about = "whole numbers with exact sums" if w.is_float else "the largest sums"
    found = [_case(g, "extremes", f"{size}, {about}", data.extreme_inputs(w, bits))]
    is_small = values <= _MAX_VALUES
    if w.data is not None:
        full = data.users_inputs(whole.workload)
        inputs = {"a": full["a"][: w.m], "b": full["b"][:, : w.n]}
        found.insert(0, _case(g, "workload", f"{size}, the workload's data", inputs))
    elif is_small:
        found.insert(0, _case(g, "workload", f"{size}, random data", data.random_inputs(w, bits)))
    if is_small:
        # Smaller in each direction by a different amount, so that the padding moves.
        m, k, n = (max(extent - less, 1) for extent, less in ((w.m, 1), (w.k, 2), (w.n, 3)))
        ragged = data.random_inputs(w, bits)
        ragged["a"][m:], ragged["a"][:, k:], ragged["b"][k:], ragged["b"][:, n:] = 0, 0, 0, 0
        found.append(_case(g, "ragged", f"{m}×{k}×{n}, padded with zeros", ragged))
    return found


def _round_values(g: Geometry) -> int:
    """How many cross all the PLIOs in a round."""
    down, across = (
        (g.chains,) * 2 if g.designs["distribution"] == "private" else (g.grid_m, g.grid_n)
    )
    lines = down * g.tile_m + across * g.tile_n
    return int(lines * g.grid_k * g.tile_k * g.passes_k + g.chains * g.tile_m * g.tile_n)


def _affordable(g: Geometry) -> Geometry:
    values, macs = _round_values(g), g.kernels * g.tile_m * g.tile_k * g.tile_n * g.passes_k
    # Only a second round shows that the kernels start their passes afresh.
    least = 2 if g.passes_k > 1 and values <= _MAX_REPEATED_VALUES else 1
    while g.rounds > max(min(_MAX_VALUES // values, _MAX_MACS // macs), least):
        axis, passes = ("m", g.passes_m) if g.passes_m > g.passes_n else ("n", g.passes_n)
        size = ceil_div(passes, 2) * g.designs[f"grid_{axis}"] * g.designs[f"tile_{axis}"]
        g = Geometry(g.workload.model_copy(update={axis: size}), g.platform, g.designs)
    return g


def _case(g: Geometry, name: str, description: str, inputs: Inputs) -> Streams:
    w, a, b = g.workload, inputs["a"], inputs["b"]
    absolute = relative = 0.0
    if w.is_float:
        relative = _BF16_STEP / 2 if w.result == "bf16" else _FLOAT32_STEP
    if w.is_float and name != "extremes":  # the order of the additions is the device's secret
        largest = float((np.abs(a, dtype=float) @ np.abs(b)).max())
        if largest > float(np.finfo(np.float32).max):
            cause = f"its sums can reach {largest:.3g}, which float32 cannot hold; scale it down"
            raise SpecError(cause, ("workload", "data"))
        # The errors of random data mostly cancel, but those of the user's may all add up.
        steps = 4 * w.k**0.5 + (w.data is not None and name == "workload") * w.k / 2
        absolute = largest * _FLOAT32_STEP * steps
    return Streams(
        name,
        description,
        g.rounds * g.passes_k,
        streams.pack_inputs(g.designs, a, b),
        streams.pack_output(g.designs, reference.product(a, b, w)),
        (8 * g.in_bytes, 8 * g.out_bytes),
        absolute,
        relative,
    )
