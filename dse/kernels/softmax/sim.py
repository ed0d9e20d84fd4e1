"""The `sim` fidelity's timing, on either shell."""

from typing import Any

from numpy.typing import NDArray

from dse.kernels.shared import movers
from dse.kernels.shared.activity import COMPUTES, LOADS, MAX_CYCLES, STORES, UNRECORDED, ended
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, new, record
from dse.kernels.softmax import core as unit

PLAN = record(
    *unit.TIMING,
    *("rows", "length", "in_bytes", "out_bytes", "in_stride", "bus_bytes", "latency", "rate"),
)
_FIRST_ROW = 4  # the cycle in which the first row's address is ready


@compiled
def _stream(plan: Any, core: Any, activity: NDArray[Any]) -> int:
    to_send, waiting = plan.rows * core.row_beats, 0
    for now in range(MAX_CYCLES):
        leaves, accepts = unit.has_output(core, now), waiting < movers.SLICE and to_send > 0
        waiting += accepts - unit.advance(core, plan, now, waiting > 0, leaves)
        to_send -= accepts
        if len(activity):
            activity[now] = LOADS * accepts | COMPUTES * core.busy | STORES * leaves
        if core.taken == plan.rows * core.row_beats:
            return now + 1
    return MAX_CYCLES


@compiled
def _memory(
    plan: Any, core: Any, port: Any, storer: Any, gearboxes: tuple[Any, Any], activity: NDArray[Any]
) -> int:
    in_gear, out_gear = gearboxes
    asked = waiting = 0
    for now in range(MAX_CYCLES):
        moved, may_queue = port.words_moved, movers.can_queue_span(storer)
        movers.advance_writer(port, out_gear)
        did, moved = STORES * (port.words_moved - moved), port.words_moved
        beat = plan.lanes * plan.out_bytes
        taken = movers.advance_storer(storer, out_gear, unit.has_output(core, now), beat)
        if may_queue and storer.queued < plan.rows and now >= _FIRST_ROW:
            movers.queue_span(storer, 0, plan.length * plan.out_bytes, 0)

        had_room = waiting < movers.SLICE
        waiting -= unit.advance(core, plan, now, waiting > 0, taken)
        if had_room and movers.gearbox_has_output(in_gear):
            movers.gearbox_give(in_gear)
            waiting += 1

        had_room, may_request = port.read_words < movers.SLICE, movers.can_request(port)
        if port.read_words and movers.gearbox_has_room(in_gear):
            size, last = movers.next_word(port)
            movers.gearbox_take(in_gear, size, last)
        movers.advance_reader(port, now, had_room)
        if may_request and asked < plan.rows and now >= _FIRST_ROW:
            movers.request(port, asked * plan.in_stride, plan.length * plan.in_bytes, 0)
            asked += 1
        movers.advance_memory(port, now)
        if len(activity):
            activity[now] = did | LOADS * (port.words_moved - moved) | COMPUTES * core.busy
        if storer.queued == plan.rows and movers.has_written(storer, out_gear, port):
            return int(now + port.latency)
    return MAX_CYCLES


def timing(plan: Any, streams: bool, activity: NDArray[Any] = UNRECORDED) -> tuple[int, int]:
    """The cycles, and the bytes that crossed the bus."""
    core, bus_bytes = new(unit.SOFTMAX), int(plan["bus_bytes"])
    core["row_beats"] = ceil_div(plan["length"], plan["lanes"])
    if streams:
        return ended(_stream(plan, core, activity)), 0
    port = movers.new_port(bus_bytes, plan["latency"], plan["rate"])
    gearboxes = movers.new_gearbox(plan["lanes"] * plan["in_bytes"]), movers.new_gearbox(bus_bytes)
    cycles = _memory(plan, core, port, new(movers.STORER), gearboxes, activity)
    return ended(cycles), int(port["words_moved"]) * bus_bytes
