"""The `sim` fidelity's timing of a whole run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError
from dse.core.kernel import Spells
from dse.kernels.shared import movers
from dse.kernels.stencil.memory_sim import PASS_STARTS, run_pass
from dse.kernels.stencil.raster import COMPUTES, LOADS, STORES
from dse.kernels.stencil.stream_sim import run_frame

MAX_PASS_CYCLES = 10**10
MAX_TIMELINE_CYCLES = 10**8

_UNRECORDED = np.zeros(0, np.uint8)


class Timing(NamedTuple):
    cycles: int
    dram_bytes: int


def _first_port(plan: Any) -> tuple[int, int]:
    port = movers.new_port(plan["bus_bytes"], plan["latency"], plan["rate"])
    movers.rest(port, PASS_STARTS)
    return int(port["credit"]), int(port["w_ready"])


def _pass(
    plan: Any, done: int, steps: int, memory: tuple[int, int], until: int, activity: NDArray[Any]
) -> tuple[int, Any, Any]:
    """After `done` steps. `memory` is all that one pass leaves to the next."""
    plan = plan.copy()
    for axis in "zyx":
        plan[f"{axis}_size"] -= done * plan[f"{axis}_loss"]
    port = movers.new_port(plan["bus_bytes"], plan["latency"], plan["rate"])
    port["credit"], port["w_ready"] = memory
    return *run_pass(plan, steps, port, until, activity), port


def timing(plan: Any, streams: bool, activity: NDArray[Any] = _UNRECORDED) -> Timing:
    if streams:
        return Timing(_ended(run_frame(plan, MAX_PASS_CYCLES, activity)[0]), 0)
    shrinks = any(plan[f"{axis}_loss"] for axis in "zyx")
    seen: dict[Any, tuple[int, int, Any, int]] = {}  # passes that start alike run alike
    memory, done, origin, words = _first_port(plan), 0, 0, 0
    for number in range(plan["passes"]):
        steps = int(plan["chain"] - plan["skipped"] * (number == 0))
        if (key := (memory, done * shrinks)) not in seen:
            end, _, port = _pass(plan, done, steps, memory, MAX_PASS_CYCLES, activity[origin:])
            left = int(port["credit"]), int(port["w_ready"])
            seen[key] = _ended(end), int(port["words_moved"]), left, origin
        end, moved, memory, first = seen[key]
        if len(activity):
            activity[origin + PASS_STARTS : origin + end] = activity[
                first + PASS_STARTS : first + end
            ]
        origin, done, words = origin + end + 1 - PASS_STARTS, done + steps, words + moved
    return Timing(origin + PASS_STARTS - 1, words * int(plan["bus_bytes"]))


def _ended(cycles: int) -> int:
    if cycles == MAX_PASS_CYCLES:
        raise SpecError(
            f"`sim` stops at {MAX_PASS_CYCLES:.0e} cycles a pass; use `fidelity: model`"
        )
    return cycles


def raster_at(plan: Any, streams: bool, cycle: int) -> tuple[int, Any]:
    """The raster in that cycle of the first pass, and the cycle, which stops at the pass's end."""
    if streams:
        return run_frame(plan, cycle, _UNRECORDED)
    steps = int(plan["chain"] - plan["skipped"])
    return _pass(plan, 0, steps, _first_port(plan), cycle, _UNRECORDED)[:2]


def spells(plan: Any, streams: bool) -> Spells:
    if (cycles := timing(plan, streams).cycles) > MAX_TIMELINE_CYCLES:
        raise SpecError(
            f"it takes {cycles:,} cycles, and timelines stop at {MAX_TIMELINE_CYCLES:,}"
        )
    timing(plan, streams, activity := np.zeros(cycles, np.uint8))

    def runs(busy: NDArray[np.bool_]) -> NDArray[Any]:
        return np.flatnonzero(np.diff(busy, prepend=False, append=False)).reshape(-1, 2)

    load, compute, store = (activity & bit > 0 for bit in (LOADS, COMPUTES, STORES))
    return {
        "load": runs(load),
        "compute": runs(compute),
        "stall": runs(~compute),
        "store": runs(store),
    }
