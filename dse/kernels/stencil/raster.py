"""Cycle-accurate timing of stencil_walker and stencil_raster, which both shells' `sim` share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.kernels.shared.jit import inlined, new, record

# Its counters, the extents of the results, and the line that it gave last.
WALKER = record(
    *("halo", "engines", "z_size", "y_size", "x_size", "due", "done"),
    *("top", "left", "plane", "row", "turn"),
    *("z", "y", "x_start", "x_stop", "x_keep", "engine", "keep", "depth"),
)
RASTER = record(
    *("active", "free_at", "busy_until", "z", "y", "x", "left", "skip", "beats"),
    *("keep", "loads", "keeps", "reserved", "taken", "top"),
    # For the explorer: where the last beat ended, and its tile's first row and its columns.
    *("seen_z", "seen_y", "seen_x", "seen_top", "seen_start", "seen_stop"),
)
RESULT = record("due", "cells", "first", "last", "engines")


def new_walker(plan: Any, steps: int, *, halo: bool, engines: bool, due: int) -> Any:
    """For a pass of that many steps."""
    walker = new(WALKER)
    walker["halo"], walker["engines"], walker["due"] = halo, plan["row_par"] if engines else 1, due
    walker["plane"], walker["row"] = -halo * plan["z_lead"], -halo * plan["y_lead"]
    for axis in "zyx":
        walker[f"{axis}_size"] = plan[f"{axis}_size"] - steps * plan[f"{axis}_loss"]
    return walker


def new_results(plan: Any) -> NDArray[Any]:
    return np.zeros(1 << int(plan["depth"] + 2).bit_length(), RESULT)


@inlined
def take_line(w: Any, plan: Any, now: int) -> bool:
    """False if the walker has none to give in this cycle."""
    if w.done or now < w.due:
        return False
    z_trail, y_trail, x_lead = plan.z_trail * w.halo, plan.y_trail * w.halo, plan.x_lead * w.halo
    w.z, w.y, w.engine = w.plane, w.top + w.row + w.turn * plan.tile_rows, w.turn
    w.x_keep, w.x_stop = w.left, min(w.left + plan.tile_cols, w.x_size) + plan.x_trail * w.halo
    w.x_start = w.left - x_lead if plan.x_wraps else max(w.left - x_lead, 0)
    w.keep = w.row >= y_trail and w.plane >= z_trail
    w.depth, w.due = w.row + plan.y_lead, now + 2
    w.turn += 1
    if w.turn < w.engines and w.y + plan.tile_rows < w.y_size + y_trail:
        return True
    w.turn, w.row = 0, w.row + 1
    if w.row == min(plan.tile_rows, w.y_size - w.top) + y_trail:
        w.row, w.plane = -plan.y_lead * w.halo, w.plane + 1
        if w.plane == w.z_size + z_trail:
            w.plane, w.left = -plan.z_lead * w.halo, w.left + plan.tile_cols
            if w.left >= w.x_size:
                w.left, w.top = 0, w.top + plan.row_par * plan.tile_rows
                w.done = w.top >= w.y_size
    return True


@inlined
def _begin_line(r: Any, w: Any, plan: Any) -> None:
    r.z, r.y, r.x, r.keep = w.z, w.y, w.x_start, w.keep
    r.left, r.skip = w.x_stop - w.x_start, w.x_keep - w.x_start + plan.x_trail
    r.beats = r.loads = r.keeps = 0
    r.top = w.y - w.depth
    for engine in range(plan.row_par):
        y = w.y + engine * plan.tile_rows
        on_tile = y < w.y_size + plan.y_trail
        loads = on_tile if plan.y_wraps else 0 <= y < plan.y_size
        r.loads |= (loads and (plan.z_wraps or w.z < plan.z_size)) << engine
        r.keeps |= on_tile << engine


@inlined
def has_room(r: Any, plan: Any) -> bool:
    """Ask before this cycle's result is taken."""
    return bool(r.reserved - r.taken < plan.depth + 2)


@inlined
def has_result(r: Any, results: Any, now: int) -> bool:
    return bool(r.taken < r.reserved and results[r.taken & len(results) - 1].due <= now)


@inlined
def advance(r: Any, w: Any, results: Any, plan: Any, now: int, ready: int, room: bool) -> int:
    """`ready` has a bit for each engine with a beat waiting. Gives those whose beats were taken."""
    needs = r.loads if plan.x_wraps or r.x < plan.x_size else 0
    if not (r.active and room and now >= r.free_at and needs & ~ready == 0):
        needs = 0
    else:
        last = r.left <= plan.par
        if r.keep and r.skip < plan.par:
            result = results[r.reserved & len(results) - 1]
            result.due, result.engines = now + plan.depth + 1, r.keeps
            result.first, result.last = r.skip >= 0, last
            result.cells = min(r.left, plan.par) - max(r.skip, 0)
            r.reserved += 1
        if r.beats == 0:
            r.seen_z, r.seen_y, r.seen_top = r.z, r.y, r.top
            r.seen_start, r.seen_stop = r.x, r.x + r.left
        r.beats, r.seen_x = r.beats + 1, r.x + plan.par
        r.x, r.left, r.skip = r.x + plan.par, r.left - plan.par, r.skip - plan.par
        r.busy_until = now + plan.fold
        r.free_at = now + max(plan.fold, 4 - r.beats if last else 1)
        r.active = not last
    if not r.active and take_line(w, plan, now):
        r.active = 1
        _begin_line(r, w, plan)
    return int(needs)
