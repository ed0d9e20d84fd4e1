"""The cases that an export's graph runs."""

import numpy as np

from dse.core.graph import Streams
from dse.core.kernel import Inputs
from dse.kernels.aie import data, reference, streams
from dse.kernels.aie.geometry import Geometry

# Rounds are left out until a case runs in seconds and takes a few megabytes.
_MAX_VALUES = 1_500_000
_MAX_MACS = 300_000_000
_FLOAT32_STEP, _BF16_STEP = 2.0**-23, 2.0**-7


def cases(whole: Geometry) -> list[Streams]:
    g = _affordable(whole)
    w, bits = g.workload, int(g.mmul.sum_bits)
    about, inputs = "random data", data.random_inputs(w, bits)
    if whole.workload.data is not None:
        about, full = "the workload's data", data.workload_inputs(whole.workload, bits)
        inputs = {"a": full["a"][: w.m], "b": full["b"][:, : w.n]}
    if g.rounds < whole.rounds:
        about += f"; a corner of the workload, {whole.workload.m}×{w.k}×{whole.workload.n}"
    # Smaller in each direction by a different amount, so that the padding moves.
    m, k, n = (max(size - less, 1) for size, less in ((w.m, 1), (w.k, 2), (w.n, 3)))
    ragged = data.random_inputs(w, bits)
    ragged["a"][m:], ragged["a"][:, k:], ragged["b"][k:], ragged["b"][:, n:] = 0, 0, 0, 0
    size = f"{w.m}×{w.k}×{w.n}"
    return [
        _case(g, "workload", f"{size}, {about}", inputs),
        _case(g, "extremes", f"{size}, the largest sums", data.extreme_inputs(w, bits)),
        _case(g, "ragged", f"{m}×{k}×{n}, padded with zeros", ragged),
    ]


def _affordable(g: Geometry) -> Geometry:
    while g.rounds > 1:
        sizes = g.buffer_bytes
        loaded = g.input_plios * max(sizes["a"], sizes["b"]) // g.in_bytes * g.passes_k
        macs = g.kernels * g.tile_m * g.tile_k * g.tile_n * g.passes_k
        values = loaded + g.chains * g.tile_m * g.tile_n
        if g.rounds * int(values) <= _MAX_VALUES and g.rounds * macs <= _MAX_MACS:
            break
        axis, passes = ("m", g.passes_m) if g.passes_m > g.passes_n else ("n", g.passes_n)
        size = passes // 2 * g.designs[f"grid_{axis}"] * g.designs[f"tile_{axis}"]
        g = Geometry(g.workload.model_copy(update={axis: size}), g.platform, g.designs)
    return g


def _case(g: Geometry, name: str, description: str, inputs: Inputs) -> Streams:
    w, a, b = g.workload, inputs["a"], inputs["b"]
    absolute = relative = 0.0
    if w.is_float:  # the order of the additions is the device's secret
        absolute = float((np.abs(a) @ np.abs(b)).max()) * _FLOAT32_STEP * 4 * w.k**0.5
        relative = _BF16_STEP / 2 if w.result == "bf16" else _FLOAT32_STEP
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
