"""The values to search, and good defaults."""

from typing import Any

import numpy as np

from dse.core.devices import EngineArray, Platform
from dse.core.space import Columns
from dse.kernels.aie.architecture import (
    BYTES,
    GENERATIONS,
    MIN_VECTOR_BYTES,
    MMULS,
    RESERVED_BYTES,
    Shape,
)
from dse.kernels.aie.geometry import Geometry, blocking_columns, shape_columns
from dse.kernels.aie.workload import BLOCKINGS, AieWorkload
from dse.kernels.shared.arithmetic import ceil_div, round_up

_DEFAULT_GRID = 4


def usable_shapes(w: AieWorkload, device: EngineArray) -> dict[str, Shape]:
    """Those whose results can be stored, and whose sums are right or else as wide as any."""
    shapes = GENERATIONS[device.family].shapes[w.operand]
    enough = min(w.needed_bits, max(shape.sum_bits for shape in shapes.values()))
    return {
        name: shape
        for name, shape in shapes.items()
        if shape.m * shape.n * BYTES[w.result] >= MIN_VECTOR_BYTES and shape.sum_bits >= enough
    }


def ranges(w: AieWorkload, platform: Platform[EngineArray]) -> dict[str, list[Any]]:
    """It leaves out `private`, and PLIOs wider than a stream can use: both only add channels."""
    device = platform.device
    stream_bits = 8 * GENERATIONS[device.family].stream_bytes * platform.clock_mhz / w.pl_mhz
    usable = usable_shapes(w, device)
    shapes = {name: s for name, s in usable.items() if s.direct or name == next(iter(usable))}
    values: dict[str, list[Any]] = {"mmul": sorted(shapes, key=MMULS.index)}
    for axis in "mkn":
        sides = sorted({getattr(shape, axis) for shape in shapes.values()})
        extent, most = getattr(w, axis), device.columns if axis == "k" else 64
        step = max(sides[-1], 8)
        longest = min(round_up(extent, step), 1024 if axis == "k" else 256)
        values[f"grid_{axis}"] = list(range(1, min(ceil_div(extent, sides[0]), most) + 1))
        values[f"tile_{axis}"] = sorted({*sides, *range(step, longest + 1, step)})
    return values | {
        "blocking": list(BLOCKINGS),
        "distribution": ["sliced", "broadcast"],
        "double_buffer": [False, True],
        "plio_bits": [64, 128] if stream_bits > 64 else [64],
    }


def complete(w: AieWorkload, platform: Platform[EngineArray], given: Columns) -> Columns:
    device = platform.device
    fixed = {"distribution": "sliced", "double_buffer": True, "plio_bits": 64}
    designs = {name: np.array(value) for name, value in fixed.items()} | given
    if "mmul" not in given:
        shapes = usable_shapes(w, device)
        designs["mmul"] = _first(
            {name: _divides(given, s.m, s.k, s.n) for name, s in shapes.items()}
        )
    mmul = shape_columns(GENERATIONS[device.family].shapes[w.operand], designs["mmul"])

    memory, copies = device.capacities["tile_bytes"], 1 + designs["double_buffer"]
    side = 64 if 64 * 64 * BYTES[w.result] * 8 <= memory else 32
    block = blocking_columns(given["blocking"]) if "blocking" in given else (2, 2)
    for axis, blocks in zip("mn", block, strict=True):
        extent, unit = getattr(w, axis), getattr(mmul, axis)
        wanted = ceil_div(extent, given.get(f"tile_{axis}", side))
        grid = designs.setdefault(f"grid_{axis}", np.minimum(wanted, _DEFAULT_GRID))
        share = ceil_div(extent, grid)
        unit = unit * np.where((share > unit) | ("blocking" in given), blocks, 1)
        designs.setdefault(f"tile_{axis}", _balanced(share, side, unit))

    def depth(grid_k: Any, lane_bytes: Any = 0) -> Any:
        """The most along K that a kernel's own memory holds."""
        tile_m, tile_n = designs["tile_m"], designs["tile_n"]
        whole = (tile_m * designs["grid_m"] + tile_n * designs["grid_n"]) * grid_k
        edge = np.where(designs["distribution"] == "broadcast", whole, tile_m + tile_n)
        room = memory - RESERVED_BYTES - tile_m * tile_n * (BYTES[w.result] * copies + lane_bytes)
        return np.maximum(room // (edge * BYTES[w.operand] * copies), mmul.k)

    wanted = ceil_div(w.k, given.get("tile_k", depth(1) // mmul.k * mmul.k))
    is_broadcast = designs["distribution"] == "broadcast"
    grid_k = designs.setdefault("grid_k", np.where(is_broadcast, 1, np.minimum(wanted, 8)))
    share = round_up(ceil_div(w.k, grid_k), mmul.k)
    in_one_pass = (share <= depth(grid_k)) | (is_broadcast & (grid_k > 1))
    in_many = _balanced(share, depth(grid_k, ceil_div(mmul.sum_bits, 40) * 8), mmul.k)
    designs.setdefault("tile_k", np.where(in_one_pass, share, in_many))

    if "blocking" not in given:
        tried = (Geometry(w, platform, designs | {"blocking": np.array(b)}) for b in BLOCKINGS)
        legal = [
            g.fits_registers & _divides(designs, mmul.m * g.block_m, 1, mmul.n * g.block_n)
            for g in tried
        ]
        designs["blocking"] = np.select(legal, BLOCKINGS, "1x1")
    return designs


def _divides(designs: Columns, *units: Any) -> Any:
    """Whether each tile size that is known is a multiple of its unit."""
    m, k, n = (
        designs.get(f"tile_{a}", 0) % unit == 0 for a, unit in zip("mkn", units, strict=True)
    )
    return np.asarray(m & k & n)


def _first(conditions: dict[str, Any]) -> Any:
    return np.select(list(conditions.values()), list(conditions), next(iter(conditions)))


def _balanced(extent: Any, most: Any, unit: Any) -> Any:
    """The tile that covers `extent` in the fewest passes, with the least padding."""
    passes = ceil_div(extent, np.maximum(most // unit, 1) * unit)
    return round_up(ceil_div(extent, passes), unit)
