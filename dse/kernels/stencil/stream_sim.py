"""The `sim` fidelity's timing on the stream shell, with a source and a sink that never wait."""

from typing import Any

from numpy.typing import NDArray

from dse.kernels.shared.activity import COMPUTES, LOADS, STORES
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, new, record
from dse.kernels.stencil import raster

_REPLAY_LATENCY = 5
_REPLAY = record("in_beats", "out_beats", "stored", "played", "blocks", "issued", "taken", due=8)


@compiled
def _run(
    plan: Any, walker: Any, r: Any, results: Any, replay: Any, until: int, activity: NDArray[Any]
) -> int:
    to_send = plan.z_size * plan.y_size * ceil_div(plan.x_size, plan.par)
    to_receive = walker.z_size * walker.y_size * ceil_div(walker.x_size, plan.par)
    shift = plan.x_trail % plan.par
    spills = shift > 0 and shift + (walker.x_size - 1) % plan.par < plan.par
    waiting = leaving = spilling = 0
    raster.advance(r, walker, results, plan, -1, 0, False)  # it has its first line before cycle 0
    walker.due = 0
    for now in range(until):
        did = STORES * leaving
        to_receive -= leaving
        room, leaving, spilling = raster.has_room(r, plan), spilling, 0
        if raster.has_result(r, results, now):
            result = results[r.taken & len(results) - 1]
            leaving |= shift == 0 or not result.first
            spilling = int(spills and result.last)
            r.taken += 1

        accepts = waiting < 2 and to_send > 0
        if plan.replay_blocks:
            stores = waiting > 0 and replay.blocks < plan.replay_blocks
            plays = replay.blocks > 0 and replay.issued - replay.taken < _REPLAY_LATENCY + 2
            ready = replay.taken < replay.issued and replay.due[replay.taken & 7] <= now
            replay.taken += raster.advance(r, walker, results, plan, now, ready, room)
            if plays:
                replay.due[replay.issued & 7] = now + _REPLAY_LATENCY + 1
                replay.issued, replay.played = replay.issued + 1, replay.played + 1
                if replay.played == replay.out_beats:
                    replay.played, replay.blocks = 0, replay.blocks - 1
            if stores:
                waiting, replay.stored = waiting - 1, replay.stored + 1
                if replay.stored == replay.in_beats:
                    replay.stored, replay.blocks = 0, replay.blocks + 1
        else:
            waiting -= raster.advance(r, walker, results, plan, now, waiting > 0, room)
        waiting, to_send = waiting + accepts, to_send - accepts

        if len(activity):
            activity[now] = did | LOADS * accepts | COMPUTES * (now < r.busy_until)
        if to_receive == 0:
            return now + 1
    return until


def run_frame(plan: Any, until: int, activity: NDArray[Any]) -> tuple[int, Any]:
    """The cycles from the first beat in to the last beat out, and the raster as it was left."""
    size, lead, trail, wraps = (
        [int(plan[f"{axis}_{name}"]) for axis in "zyx"]
        for name in ("size", "lead", "trail", "wraps")
    )
    replay, par = new(_REPLAY), int(plan["par"])
    replay["in_beats"] = replay["out_beats"] = 1
    for axis in range(wraps.index(1) if any(wraps) else 3, 3):
        lanes = par if axis == 2 else 1
        replay["in_beats"] *= ceil_div(size[axis], lanes)
        replay["out_beats"] *= ceil_div(
            size[axis] + (lead[axis] + trail[axis]) * wraps[axis], lanes
        )
    walker = raster.new_walker(plan, plan["chain"], halo=True, engines=False, due=-1)
    state = new(raster.RASTER)
    return _run(plan, walker, state, raster.new_results(plan), replay, until, activity), state
