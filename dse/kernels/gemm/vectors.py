"""The cases that an export's testbench runs."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from dse.core.hardware import Case
from dse.core.kernel import Inputs
from dse.core.space import Params, as_columns
from dse.kernels.gemm import data, hardware

if TYPE_CHECKING:
    from dse.kernels.gemm.kernel import Gemm

# Cases are cut down until they simulate in seconds and take a few megabytes.
_MAX_WORK = 100_000_000  # cycles × (PEs + the rest of the engine, counted as 64 PEs)
_MAX_BYTES = 8 << 20
_TILES = ("tile_m", "tile_k", "tile_n")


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

    def corner(name: str, about: str, tiles: Sequence[int], sizes: Callable[..., Any]) -> Case:
        """On tiles no larger than were built. `sizes` gives M, K and N from them."""
        fitted = {tile: min(params[tile], size) for tile, size in zip(_TILES, tiles, strict=True)}
        wanted = dict(zip("mkn", sizes(*fitted.values()), strict=True))
        part = _affordable(gemm, params | fitted, wanted)
        return _case(part, name, about, params | fitted, data.extreme_inputs(part.workload))

    rows, cols = params["rows"], params["cols"]
    down = cols if params["dataflow"] == "is" else rows
    depth = int(gemm.geometry(params).a_word)
    return [
        _case(part, "workload", origin, params, inputs),
        # They start mid-word and end mid-block.
        corner("edges", "odd tiles", (rows + 1, 37, cols + 3), lambda *t: [2 * x + 1 for x in t]),
        corner(
            "blocks",
            "tiles of whole blocks, which hold all of K",
            (2 * down, depth, 2 * cols),
            lambda m, k, n: (m + down, k, n + cols),
        ),
        corner(
            "thin",
            "one product in a sum",
            (2 * down, 1, 2 * cols),
            lambda m, k, n: (3 * m, k, max(n, 2)),
        ),
        corner("extremes", "largest sums", (65_534,) * 3, lambda *t: [x + 1 for x in t]),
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
