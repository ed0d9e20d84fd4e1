"""The cases that an export's testbench runs."""

from typing import TYPE_CHECKING

from dse.core.hardware import Case
from dse.core.kernel import Inputs
from dse.core.space import Params, as_columns
from dse.kernels.gemm import data, hardware

if TYPE_CHECKING:
    from dse.kernels.gemm.kernel import Gemm

# Cases are cut down until they simulate in seconds and take a few megabytes.
_MAX_WORK = 100_000_000  # cycles × (PEs + the rest of the engine, counted as 64 PEs)
_MAX_BYTES = 8 << 20


def cases(gemm: "Gemm", params: Params) -> list[Case]:
    whole = gemm.workload
    part = _affordable(gemm, params, {"m": whole.m, "n": whole.n, "k": whole.k})
    m, k, n = part.workload.m, part.workload.k, part.workload.n
    if whole.data is None:
        origin, inputs = "random data", data.random_inputs(part.workload)
    else:
        origin, full = "the workload's data", gemm.inputs({})
        inputs = {"a": full["a"][:m, :k], "b": full["b"][:k, :n]}
        inputs |= {"bias": full["bias"][:n]} if "bias" in full else {}
    if m * k * n < whole.macs:
        origin += f"; smaller than the workload, {whole.m}×{whole.k}×{whole.n}"

    # Smaller tiles than were built, which start mid-word and end mid-block.
    sizes = {"m": params["rows"] + 1, "n": params["cols"] + 3, "k": 37}
    tiles = {f"tile_{axis}": min(params[f"tile_{axis}"], size) for axis, size in sizes.items()}
    odd = _affordable(gemm, params | tiles, {axis: 2 * tiles[f"tile_{axis}"] + 1 for axis in sizes})
    # Full buffers, and the largest sums that the PEs can reach.
    filled = _affordable(
        gemm, params, {axis: min(params[f"tile_{axis}"] + 1, 65_535) for axis in sizes}
    )
    return [
        _case(part, "workload", origin, params, inputs),
        _case(odd, "edges", "odd tiles", params | tiles, data.extreme_inputs(odd.workload)),
        _case(filled, "extremes", "largest sums", params, data.extreme_inputs(filled.workload)),
    ]


def _affordable(gemm: "Gemm", params: Params, sizes: dict[str, int]) -> "Gemm":
    """The kernel for these sizes, the longest halved until a testbench can run them."""
    resized = type(gemm)(gemm.workload.model_copy(update=sizes | {"data": None}), gemm.platform)
    cycles = resized.model(as_columns(params))["cycles"].item()
    work = cycles * (params["rows"] * params["cols"] + 64)
    size = hardware.regions(resized.workload, params["bus_bits"] // 8)["c"].end
    longest = max(sizes, key=sizes.__getitem__)
    if (work <= _MAX_WORK and size <= _MAX_BYTES) or sizes[longest] <= 3:
        return resized
    return _affordable(gemm, params, sizes | {longest: (sizes[longest] + 1) // 2})


def _case(gemm: "Gemm", name: str, about: str, params: Params, inputs: Inputs) -> Case:
    w, cycles = gemm.workload, gemm.measure(params)["cycles"]
    description = f"{w.m}×{w.k}×{w.n}, {about}"
    job, c = gemm.job(params, inputs), hardware.regions(w, params["bus_bits"] // 8)["c"]
    expected = job.memory.copy()
    c.view(expected)[...] = gemm.reference(params, inputs)
    return Case(name, description, job, expected, cycles, (c,))
