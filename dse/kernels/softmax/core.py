"""Cycle-accurate timing of softmax_core."""

from typing import Any

from dse.kernels.shared.jit import inlined, record

TIMING = (
    *("two_buffers", "lanes", "peak_wait", "sum_wait", "out_wait"),
    *("peak_beats", "peak_rows", "sum_beats", "sum_rows"),
)
_RING = MOST_ROWS = 256  # more than any wait

# For each of its two row buffers: beats and rows let in and out, and when each row may leave.
SOFTMAX = record(
    *("row_beats", "busy", "reserved", "taken"),
    beats_in=2, beats_out=2, rows_in=2, rows_out=2, row_due=2 * _RING, due=_RING,
)  # fmt: skip
PEAK, SUM = 0, 1


@inlined
def _has_room(core: Any, buffer: int, beats: int, rows: int) -> bool:
    held = core.beats_in[buffer] - core.beats_out[buffer]
    return bool(held < beats and core.rows_in[buffer] - core.rows_out[buffer] < rows)


@inlined
def _let_in(core: Any, buffer: int, due: int) -> None:
    core.beats_in[buffer] += 1
    if core.beats_in[buffer] == (core.rows_in[buffer] + 1) * core.row_beats:
        core.row_due[buffer * _RING + (core.rows_in[buffer] & _RING - 1)] = due
        core.rows_in[buffer] += 1


@inlined
def _let_out(core: Any, buffer: int, now: int) -> bool:
    row = core.rows_out[buffer]
    if row == core.rows_in[buffer] or core.row_due[buffer * _RING + (row & _RING - 1)] > now:
        return False
    core.beats_out[buffer] += 1
    core.rows_out[buffer] += core.beats_out[buffer] == (row + 1) * core.row_beats
    return True


@inlined
def has_output(core: Any, now: int) -> bool:
    return bool(core.taken < core.reserved and core.due[core.taken & _RING - 1] <= now)


@inlined
def advance(core: Any, plan: Any, now: int, offered: bool, taken: bool) -> bool:
    """`taken`: its output is, in this cycle. True if it takes the beat that is `offered`."""
    peak_room = _has_room(core, PEAK, plan.peak_beats, plan.peak_rows)
    sum_room = _has_room(core, SUM, plan.sum_beats, plan.sum_rows)
    core.busy = core.reserved - core.taken < plan.out_wait + 2 and _let_out(core, SUM, now)
    if core.busy:
        core.due[core.reserved & _RING - 1] = now + plan.out_wait + 1
        core.reserved += 1
    core.taken += taken
    takes = offered and (peak_room if plan.two_buffers else sum_room)
    if (sum_room and _let_out(core, PEAK, now)) if plan.two_buffers else takes:
        _let_in(core, SUM, now + plan.sum_wait + 1)
        core.busy = 1
    if plan.two_buffers and takes:
        _let_in(core, PEAK, now + plan.peak_wait + 1)
        core.busy = 1
    return bool(takes)
