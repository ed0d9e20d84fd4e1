"""The `sim` fidelity's timing of one pass on the memory shell, cycle by cycle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.kernels.shared import movers
from dse.kernels.shared.activity import COMPUTES, LOADS, STORES
from dse.kernels.shared.jit import compiled, inlined, new, record
from dse.kernels.stencil import raster

PASS_STARTS = 2  # the cycle of start_i
_FIRST_LINE = 6
ENDS_ROW, LAST, SIZE = 1, 2, 4  # the fields of a word or a beat in a queue

# stencil_spans' three stages.
_SPANS = record(
    *("bytes", "wraps", "placed", "placed_row", "placed_x", "placed_cells", "placed_engine"),
    *("found", "row", "x", "left", "found_engine", "valid", "address", "size", "tag"),
)
_QUEUE = record("depth", "pushed", "issued", "popped", "ready", due=4)  # dse_deep_fifo
_INLET = record("ends_row", "beats", "parts_in", "parts_out", "fill", "flush", parts=2)


@inlined
def _advance_spans(s: Any, w: Any, plan: Any, now: int) -> None:
    more = s.wraps and s.found and s.left > plan.x_size - s.x
    cells = plan.x_size - s.x if more else s.left
    s.valid, s.address, s.size = s.found, (s.row + s.x) * s.bytes, cells * s.bytes
    s.tag = 2 * s.found_engine + (not more)
    if more:
        s.x, s.left = 0, s.left - cells
        return
    s.found, s.row, s.x, s.left = s.placed, s.placed_row, s.placed_x, s.placed_cells
    s.found_engine = s.placed_engine
    s.placed = raster.take_line(w, plan, now)
    if s.placed:
        s.placed = (plan.z_wraps or w.z < plan.z_size) and (plan.y_wraps or 0 <= w.y < plan.y_size)
        s.placed_row = w.z % plan.z_size * plan.plane_pitch + w.y % plan.y_size * plan.row_pitch
        s.placed_x, s.placed_engine = w.x_start % plan.x_size, w.engine
        s.placed_cells = (w.x_stop if s.wraps else min(w.x_stop, plan.x_size)) - w.x_start


@inlined
def _has_output(queue: Any, now: int) -> bool:
    return bool(queue.popped < queue.issued and queue.due[queue.popped & 3] <= now)


@inlined
def _begin_cycle(queue: Any, now: int) -> None:
    if queue.depth == 2:
        queue.ready = queue.pushed - queue.popped < 2
    else:
        queue.ready = queue.pushed - queue.issued < queue.depth
        if queue.issued < queue.pushed and queue.issued - queue.popped < 4:
            queue.due[queue.issued & 3] = now + 3
            queue.issued += 1


@inlined
def _push(queue: Any, now: int) -> None:
    queue.pushed += 1
    if queue.depth == 2:
        queue.due[queue.issued & 3] = now + 1
        queue.issued += 1


@inlined
def _store(
    storer: Any, spans: Any, walker: Any, queues: Any, gearbox: Any, plan: Any, now: int
) -> None:
    had_room, queue = movers.can_queue_span(storer), queues[storer.source]
    queue.popped += movers.advance_storer(storer, gearbox, _has_output(queue, now), plan.bus_bytes)
    if had_room:
        if spans.valid:
            movers.queue_span(storer, spans.address, spans.size, spans.tag >> 1)
        _advance_spans(spans, walker, plan, now)


@inlined
def _join(inlet: Any, plan: Any, had_room: bool) -> bool:
    """stencil_joiner. True if its FIFO of parts had room."""
    could_take = inlet.parts_in - inlet.parts_out < 2
    if had_room and inlet.flush:
        inlet.flush, inlet.beats = 0, inlet.beats + 1
    elif had_room and inlet.parts_out < inlet.parts_in:
        part = inlet.parts[inlet.parts_out & 1]
        total, last = inlet.fill + part // SIZE, part & ENDS_ROW
        inlet.parts_out += 1
        inlet.beats += last or total >= plan.par
        inlet.fill = 0 if last else total - plan.par * (total >= plan.par)
        inlet.flush = last and total > plan.par
    return bool(could_take)


@inlined
def _feed(
    inlet: Any, gearbox: Any, queue: Any, words: Any, plan: Any, now: int, taken: int
) -> None:
    had_room, joins = inlet.beats < 2, plan.x_wraps and plan.par > 1
    inlet.beats -= taken
    if joins:
        had_room = _join(inlet, plan, had_room)
    if had_room and movers.gearbox_has_output(gearbox):
        size = min(gearbox.fill, gearbox.out_bytes)
        last = movers.gearbox_give(gearbox) and inlet.ends_row
        if joins:
            inlet.parts[inlet.parts_in & 1] = size // plan.in_bytes * SIZE + last
            inlet.parts_in += 1
        else:
            inlet.beats += 1
    if _has_output(queue, now) and movers.gearbox_has_room(gearbox):
        word = words[queue.popped & len(words) - 1]
        movers.gearbox_take(gearbox, word // SIZE, word & LAST > 0)
        inlet.ends_row, queue.popped = word & ENDS_ROW, queue.popped + 1


@compiled
def _run(
    plan: Any,
    port: Any,
    walkers: tuple[Any, Any, Any],
    spans: tuple[Any, Any],
    r: Any,
    results: NDArray[Any],
    storer: Any,
    inlets: NDArray[Any],
    queues: tuple[NDArray[Any], NDArray[Any]],
    gearboxes: tuple[NDArray[Any], NDArray[Any], Any],
    words: NDArray[Any],
    until: int,
    activity: NDArray[Any],
) -> int:
    """Runs to the last write's response."""
    (reads, writes), (in_queues, out_queues) = spans, queues
    in_gears, out_gears, write_gear = gearboxes
    for now in range(PASS_STARTS, until):
        ready = 0
        for e in range(plan.row_par):
            _begin_cycle(in_queues[e], now)
            _begin_cycle(out_queues[e], now)
            ready |= (inlets[e].beats > 0) << e

        moved = port.words_moved
        movers.advance_writer(port, write_gear)
        did, moved = STORES * (port.words_moved - moved), port.words_moved
        _store(storer, writes, walkers[2], out_queues, write_gear, plan, now)

        room, full = raster.has_room(r, plan), 0
        for e in range(plan.row_par):
            if out_queues[e].ready and movers.gearbox_has_output(out_gears[e]):
                movers.gearbox_give(out_gears[e])
                _push(out_queues[e], now)
            full |= movers.gearbox_has_output(out_gears[e]) << e
        result = results[r.taken & len(results) - 1]
        if raster.has_result(r, results, now) and not result.engines & full:
            r.taken += 1
            for e in range(plan.row_par):
                if result.engines >> e & 1:
                    movers.gearbox_take(out_gears[e], result.cells * plan.out_bytes, result.last)

        taken = raster.advance(r, walkers[1], results, plan, now, ready, room)
        for e in range(plan.row_par):
            _feed(inlets[e], in_gears[e], in_queues[e], words[e], plan, now, taken >> e & 1)

        had_room, may_request = port.read_words < movers.SLICE, movers.can_request(port)
        if port.read_words and in_queues[movers.arrived_tag(port) >> 1].ready:
            tag = movers.arrived_tag(port)
            size, last = movers.next_word(port)
            slot = in_queues[tag >> 1].pushed & words.shape[1] - 1
            words[tag >> 1, slot] = size * SIZE + last * LAST + (tag & ENDS_ROW)
            _push(in_queues[tag >> 1], now)
        movers.advance_reader(port, now, had_room)
        if may_request:
            if reads.valid:
                movers.request(port, reads.address, reads.size, reads.tag)
            _advance_spans(reads, walkers[0], plan, now)
        movers.advance_memory(port, now)

        if len(activity):
            did |= LOADS * (port.words_moved - moved)
            activity[now] = did | COMPUTES * (now < r.busy_until)
        listed = walkers[2].done and not (writes.placed or writes.found or writes.valid)
        if listed and movers.has_written(storer, write_gear, port):
            movers.rest(port, port.latency)
            return int(now + port.latency)
    return until


def run_pass(
    plan: Any, steps: int, port: Any, until: int, activity: NDArray[Any]
) -> tuple[int, Any]:
    """The cycle of the last write's response, and the raster as it was left."""
    engines, bus_bytes = int(plan["row_par"]), int(plan["bus_bytes"])
    walkers = tuple(
        raster.new_walker(plan, steps, halo=halo, engines=shared, due=_FIRST_LINE)
        for halo, shared in ((True, True), (True, False), (False, True))
    )
    reads, writes = new(_SPANS), new(_SPANS)
    reads["bytes"] = plan["in_bytes"]
    reads["wraps"] = plan["x_wraps"]
    writes["bytes"] = plan["out_bytes"]
    queues = np.zeros(engines, _QUEUE), np.zeros(engines, _QUEUE)
    queues[0]["depth"], queues[1]["depth"] = plan["in_words"], plan["out_words"]
    in_gears, out_gears = np.zeros((2, engines), movers.GEARBOX)
    in_gears["out_bytes"], out_gears["out_bytes"] = plan["par"] * plan["in_bytes"], bus_bytes
    state = new(raster.RASTER)
    cycles = _run(
        *(plan, port, walkers, (reads, writes), state, raster.new_results(plan)),
        *(new(movers.STORER), np.zeros(engines, _INLET), queues),
        (in_gears, out_gears, movers.new_gearbox(bus_bytes)),
        np.zeros((engines, 2 * plan["in_words"]), np.int64),
        until,
        activity,
    )
    return cycles, state
