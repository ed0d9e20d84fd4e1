"""The `sim` fidelity's timing of a whole run."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from dse.kernels.shared import movers
from dse.kernels.shared.activity import MAX_CYCLES, UNRECORDED, ended
from dse.kernels.stencil.memory_sim import PASS_STARTS, run_pass
from dse.kernels.stencil.stream_sim import run_frame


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


def timing(plan: Any, streams: bool, activity: NDArray[Any] = UNRECORDED) -> Timing:
    if streams:
        return Timing(ended(run_frame(plan, MAX_CYCLES, activity)[0]), 0)
    shrinks = any(plan[f"{axis}_loss"] for axis in "zyx")
    seen: dict[Any, tuple[int, int, Any, int]] = {}  # passes that start alike run alike
    memory, done, origin, words = _first_port(plan), 0, 0, 0
    for number in range(plan["passes"]):
        steps = int(plan["chain"] - plan["skipped"] * (number == 0))
        if (key := (memory, done * shrinks)) not in seen:
            end, _, port = _pass(plan, done, steps, memory, MAX_CYCLES, activity[origin:])
            left = int(port["credit"]), int(port["w_ready"])
            seen[key] = ended(end), int(port["words_moved"]), left, origin
        end, moved, memory, first = seen[key]
        if len(activity):
            activity[origin + PASS_STARTS : origin + end] = activity[
                first + PASS_STARTS : first + end
            ]
        origin, done, words = origin + end + 1 - PASS_STARTS, done + steps, words + moved
    return Timing(origin + PASS_STARTS - 1, words * int(plan["bus_bytes"]))


def raster_at(plan: Any, streams: bool, cycle: int) -> tuple[int, Any]:
    """The raster in that cycle of the first pass, and the cycle, which stops at the pass's end."""
    if streams:
        return run_frame(plan, cycle, UNRECORDED)
    steps = int(plan["chain"] - plan["skipped"])
    return _pass(plan, 0, steps, _first_port(plan), cycle, UNRECORDED)[:2]
