"""Cycle-accurate timing of gemm_core: its operand buffers and its sequencer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.kernels.gemm.geometry import Core
from dse.kernels.gemm.pace import Array, pace
from dse.kernels.shared import movers
from dse.kernels.shared.jit import inlined, record

NEVER = 1 << 62


class Shape(NamedTuple):
    array: Array
    m: int
    k: int
    n: int
    tile_m: int
    tile_k: int
    tile_n: int
    free_lead: int
    buffers: int
    cols: int
    # How the operands lie in memory, which only the engine's own loader and storer need.
    in_bytes: int = 0
    out_bytes: int = 0
    a_address: int = 0
    a_stride: int = 0
    b_address: int = 0
    b_stride: int = 0
    bias_address: int = 0
    bias_bytes: int = 0
    store_lag: int = 0

    @classmethod
    def of(cls, sizes: tuple[int, int, int], g: Core, *layout: int) -> "Shape":
        array = Array(*(float(getattr(g, name)) for name in Array._fields))
        tiles = (g.tile_m, g.tile_k, g.tile_n)
        return cls(array, *map(int, (*sizes, *tiles, g.free_lead, g.buffers, g.cols, *layout)))


# A step is a tile of A times a tile of B: where it lies, and when things happened to it.
STEP = record(
    *("m0", "k0", "n0", "m", "k", "n", "new_a", "new_b"),
    *("asked", "loaded", "started", "opened", "gate", "ended"),
)
TILE = record("n0", "m", "n", "fresh", "started", "ended")
BUFFER = record("fresh", "ends_tile")
# Counts of steps and of C's tiles, and the running step's next events once they are known.
_CORE = record(
    "asked", "freed", "computed", "claimed", "released", "gate", "free", "end", "last_gate"
)


def new_cores(count: int) -> NDArray[Any]:
    cores = np.zeros(count, _CORE)
    cores["gate"] = cores["free"] = cores["end"] = NEVER
    cores["last_gate"] = -NEVER
    return cores


@inlined
def fill(buffer: Any, gearbox: Any) -> None:
    if movers.gearbox_has_output(gearbox) and movers.gearbox_give(gearbox):
        buffer.fresh += buffer.ends_tile


@inlined
def next_fresh(core: Any, tiles: Any) -> int:
    """When the oldest tile of C can be read."""
    return (
        int(tiles[core.released & len(tiles) - 1].fresh) if core.released < core.claimed else NEVER
    )


@inlined
def advance(
    core: Any, shape: Shape, steps: Any, tiles: Any, a: Any, b: Any, tile_room: bool, now: int
) -> bool:
    """True if a step starts. Past its first gate nothing holds it up, so its end is known there.

    `steps` and `tiles` are rings, a power of two long.
    """
    if core.free == now:
        core.free, core.freed = NEVER, core.freed + 1
    if core.end == now:
        core.end, core.computed = NEVER, core.computed + 1
    step, tile_mask = steps[core.computed & len(steps) - 1], len(tiles) - 1
    if core.gate <= now and (tile_room or step.k0):
        own = pace(shape.array, float(step.m), float(step.k), float(step.n))
        core.last_gate = now + int((own.blocks - 1) * own.period)
        core.gate, core.end = NEVER, core.last_gate + int(own.closing) - 1
        core.free = core.end - shape.free_lead
        step.gate, step.ended = now, core.end + 1
        if step.k0 == 0:
            tile = tiles[core.claimed & tile_mask]
            tile.n0, tile.m, tile.n, tile.fresh = step.n0, step.m, step.n, NEVER
            core.claimed += 1
        if step.k0 + step.k == shape.k:
            tiles[(core.claimed - 1) & tile_mask].fresh = core.end + int(own.tail)
        return False
    loaded = a.fresh >= step.new_a and b.fresh >= step.new_b
    if not (core.gate == core.end and core.computed < core.asked and loaded):
        return False
    a.fresh, b.fresh, step.started = a.fresh - step.new_a, b.fresh - step.new_b, now + 1
    own = pace(shape.array, float(step.m), float(step.k), float(step.n))
    step.opened = step.started + int(own.opening)
    core.gate = max(step.opened, core.last_gate + int(shape.array.block_gap))
    return True
