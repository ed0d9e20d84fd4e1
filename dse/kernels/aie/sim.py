"""The `sim` fidelity's timing: streams, buffers, locks, cascades and kernels, event by event.

All chains of a grid see the same streams at the same times, so one chain stands for them all.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError
from dse.core.kernel import Spells
from dse.kernels.aie.architecture import CASCADE_FIFO_WORDS
from dse.kernels.aie.costs import Costs
from dse.kernels.aie.geometry import Geometry
from dse.kernels.shared.jit import compiled, inlined, record, records

MAX_TIMELINE_CALLS = 2_000_000
_SETTLE_ROUNDS = 4096  # to look for the steady state in, beyond the workload's own

_CHAIN = record(*Costs._fields, "stages", "passes", "groups", "copies", "broadcast", "slack")

# A stage's state is a row of cycles: when each of these is next free.
_CORE, _STREAM_A, _STREAM_B, _STREAM_C = range(4)
_INPUTS, _OUTPUTS = 4, 6  # two buffers each, the next to be used first
_FIFO = 8  # when it read each of the last groups from its cascade, the latest first
_STATE = _FIFO + CASCADE_FIFO_WORDS
# A call's log: the start and end of each of these.
_LOAD_A, _LOAD_B, _COMPUTE, _UNLOAD = range(4)


class Outcome(NamedTuple):
    cycles: int
    period: float


def _chain(g: Geometry, costs: Costs) -> Any:
    shape = {"stages": g.grid_k, "passes": g.passes_k, "groups": g.groups, "copies": g.copies}
    slack = CASCADE_FIFO_WORDS // g.cascade_words  # whole groups that a cascade holds
    return records(_CHAIN, costs._asdict() | shape | {"broadcast": g.broadcast, "slack": slack})[()]


def measure(g: Geometry, costs: Costs) -> Outcome:
    return Outcome(*_run(_chain(g, costs), int(g.rounds), np.zeros((0, 0, 4, 2), np.int64)))


def spells(g: Geometry, costs: Costs) -> Spells:
    """Loads are those of a chain's first kernel, and `stall` is that of its last."""
    calls = int(g.rounds * g.passes_k)
    if calls * g.grid_k > MAX_TIMELINE_CALLS:
        raise SpecError(f"timelines stop at {MAX_TIMELINE_CALLS:,} calls in a chain")
    log = np.zeros((g.grid_k, calls, 4, 2), np.int64)
    cycles, _ = _run(_chain(g, costs), int(g.rounds), log)
    ends = {"compute": -1} if g.grid_k == 1 else {"compute, first": 0, "compute, last": -1}
    return {
        "load A": log[0, :, _LOAD_A],
        "load B": log[0, :, _LOAD_B],
        **{name: log[stage, :, _COMPUTE] for name, stage in ends.items()},
        "stall": np.r_[0, log[-1, :, _COMPUTE].ravel(), cycles].reshape(-1, 2),
        "store": log[-1, :, _UNLOAD],
    }


@inlined
def _note(log: NDArray[Any], stage: int, call: int, what: int, start: int, end: int) -> None:
    if call < log.shape[1]:
        log[stage, call, what, 0], log[stage, call, what, 1] = start, end


@inlined
def _release(row: NDArray[Any], buffers: int, copies: int, cycle: int) -> None:
    """Frees the buffer in use, and turns to the other."""
    row[buffers] = row[buffers + 1] if copies == 2 else cycle
    row[buffers + 1] = cycle


@inlined
def _begin(c: Any, state: NDArray[Any], log: NDArray[Any], stage: int, call: int) -> None:
    """The streams fill the stage's next buffers, and its kernel takes their locks."""
    row = state[stage]
    # A broadcast waits for all its receivers, of which the last stage is the latest.
    free = state[c.stages - 1 if c.broadcast else stage, _INPUTS]
    for stream, what, cycles in ((_STREAM_A, _LOAD_A, c.load_a), (_STREAM_B, _LOAD_B, c.load_b)):
        start = max(row[stream], free)
        row[stream] = start + cycles
        _note(log, stage, call, what, start, row[stream])
        row[_CORE] = max(row[_CORE], row[stream])
    if stage == c.stages - 1 and call % c.passes == c.passes - 1:
        row[_CORE] = max(row[_CORE], row[_OUTPUTS])
    _note(log, stage, call, _COMPUTE, row[_CORE], 0)
    row[_CORE] += c.call


@inlined
def _end(c: Any, state: NDArray[Any], log: NDArray[Any], stage: int, call: int) -> None:
    row = state[stage]
    _release(row, _INPUTS, c.copies, row[_CORE])
    if call < log.shape[1]:
        log[stage, call, _COMPUTE, 1] = row[_CORE]
    if stage == c.stages - 1 and call % c.passes == c.passes - 1:
        start = max(row[_STREAM_C], row[_CORE])
        row[_STREAM_C] = start + c.unload
        _note(log, stage, call, _UNLOAD, start, row[_STREAM_C])
        _release(row, _OUTPUTS, c.copies, row[_STREAM_C])


@inlined
def _hand_over(c: Any, writer: NDArray[Any], reader: NDArray[Any]) -> None:
    """One group crosses a cascade. One that is larger than the FIFO needs both ends at once."""
    written = max(writer[_CORE], reader[_FIFO + c.slack - 1] if c.slack else reader[_CORE])
    read = max(reader[_CORE], written)
    for older in range(CASCADE_FIFO_WORDS - 1, 0, -1):
        reader[_FIFO + older] = reader[_FIFO + older - 1]
    reader[_FIFO] = read
    writer[_CORE], reader[_CORE] = written + c.give, read + c.take


@inlined
def _one_pass_round(c: Any, state: NDArray[Any], log: NDArray[Any], call: int) -> None:
    for stage in range(c.stages):
        _begin(c, state, log, stage, call)
    for _ in range(c.groups):
        for stage in range(c.stages - 1):
            state[stage, _CORE] += c.body
            _hand_over(c, state[stage], state[stage + 1])
        state[c.stages - 1, _CORE] += c.body + c.store
    for stage in range(c.stages):
        _end(c, state, log, stage, call)


@inlined
def _many_pass_round(c: Any, state: NDArray[Any], log: NDArray[Any], first: int) -> None:
    """Sums wait in memory between passes. A stage's last pass feeds the next stage's first."""
    last = first + c.passes - 1
    _begin(c, state, log, 0, first)
    state[0, _CORE] += c.groups * (c.body + c.give)
    for stage in range(c.stages):
        _end(c, state, log, stage, first)
        for call in range(first + 1, last):
            _begin(c, state, log, stage, call)
            state[stage, _CORE] += c.groups * (c.take + c.body + c.give)
            _end(c, state, log, stage, call)
        _begin(c, state, log, stage, last)
        if stage == c.stages - 1:
            state[stage, _CORE] += c.groups * (c.take + c.body + c.store)
        else:
            _begin(c, state, log, stage + 1, first)
            for _ in range(c.groups):
                state[stage, _CORE] += c.take + c.body
                _hand_over(c, state[stage], state[stage + 1])
                state[stage + 1, _CORE] += c.body + c.give
        _end(c, state, log, stage, last)


@inlined
def _is_shifted(state: NDArray[Any], before: NDArray[Any]) -> bool:
    """Whether all that is in use has moved on by the same number of cycles."""
    shift = state[0, _CORE] - before[0, _CORE]
    for stage in range(state.shape[0]):
        for i in range(_STATE):
            if state[stage, i] and state[stage, i] - before[stage, i] != shift:
                return False
    return True


@compiled
def _run(c: Any, rounds: int, log: NDArray[Any]) -> tuple[int, float]:
    """The cycles for `rounds`, and a pass's period. Once the state repeats, rounds are skipped."""
    state = np.zeros((c.stages, _STATE), np.int64)
    mark, marked, done, cycles, period = state.copy(), 0, 0, 0, 0.0
    skipped_cycles = 0
    while done < rounds or (period == 0 and done < rounds + _SETTLE_ROUNDS):
        if c.passes == 1:
            _one_pass_round(c, state, log, done)
        else:
            _many_pass_round(c, state, log, done * c.passes)
        done += 1
        if period == 0 and _is_shifted(state, mark):
            shift = state[0, _CORE] - mark[0, _CORE]
            period = shift / (done - marked)
            if log.size == 0 and done < rounds:
                repeats = (rounds - done) // (done - marked)
                done, skipped_cycles = done + repeats * (done - marked), repeats * shift
        elif period == 0 and done >= 2 * marked and done < rounds + _SETTLE_ROUNDS // 2:
            mark, marked = state.copy(), done
        if done == rounds:
            cycles = state[-1, _STREAM_C] + skipped_cycles
    if period == 0:
        period = (state[-1, _CORE] - mark[-1, _CORE]) / (done - marked)
    return cycles, period / c.passes
