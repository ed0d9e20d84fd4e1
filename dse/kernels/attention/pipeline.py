"""The model's cycles: when each block of queries passes each stage."""

from typing import Any

import numpy as np

from dse.core.devices import WORD
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, formula
from dse.kernels.shared.traffic import read_cost, write_cost

# Each engine's clocks. A core has six: its last step's start, gate and end, when it last took a B,
# and when each of its two buffers of C was last released.
TOOK_A, GATE, END, TOOK_B, RELEASED, RELEASED_BEFORE = range(6)
SCORES, CONTEXT, SOFTMAX_IN, SOFTMAX_OUT, CLOCKS = 0, 6, 12, 13, 14
# The clocks that the engines share, in a row after theirs.
# A run of reads or of writes has a start, an end, and a rate in words a cycle.
ASKED, READ_FROM, READ, READ_RATE, WRITE_FROM, WRITTEN, WRITE_RATE, WRITE_PEAK = range(8)
_MOST_ENGINES = 16
_GROUPS = 3  # of heads that are worked out; the last of them stands for the rest


@formula
def _held_back(p: Any, shared: Any, start: float, end: float, read_rate: float) -> float:
    """Reads go first: by how many cycles do these delay the writes so far, gaps allowed for?"""
    start, usual, most = max(start, shared[WRITE_FROM]), shared[WRITE_RATE], shared[WRITE_PEAK]
    if start >= min(end, shared[WRITTEN]):
        return 0.0
    spare = min(max(p.rate / WORD - read_rate, 1e-6), most)
    left = (shared[WRITTEN] - start) * usual  # words still to write when the reads begin
    finish = start + left / spare
    if finish > end:
        finish = end + (left - (end - start) * spare) / most
    return float(max(finish - shared[WRITTEN], 0.0))


@formula
def _load(p: Any, shared: Any, free: float, rows: int, size: int, beat: int) -> float:
    cost = read_cost(0, size, p.bus_bytes, beat)
    pace = max(cost.cycles, cost.words * WORD / p.rate)
    asked = max(shared[ASKED], free + 1)
    start = max(asked + p.latency + 5, shared[READ])
    trips = (rows - 1) // OUTSTANDING * (p.latency + 2.0) + ((rows - 1) % OUTSTANDING + 1) * pace
    end = max(start + rows * pace, asked + p.latency + 5 + trips)
    shared[WRITTEN] += _held_back(p, shared, start, end, rows * cost.words / (end - start))
    earlier = shared[READ] - shared[READ_FROM] if start == shared[READ] else 0.0
    shared[READ_RATE] = (earlier * shared[READ_RATE] + rows * cost.words) / (earlier + end - start)
    shared[READ_FROM], shared[READ] = start - earlier, end
    shared[ASKED] = max(asked + rows + 1, shared[READ] - (OUTSTANDING + 3) * pace)
    return float(shared[READ] + 1)


@formula
def _step(p: Any, core: Any, loaded: float, rows: int, depth: int, width: int, group: int) -> float:
    """Gives the cycle in which its results can be read."""
    core[TOOK_A] = max(loaded, core[END])
    open_groups = (depth - 1) // group * group
    gate = max(core[TOOK_A] + 1 + open_groups, core[GATE] + p.block_gap, core[RELEASED_BEFORE])
    core[GATE] = gate + (ceil_div(width, p.cols) - 1) * max(open_groups + group, p.block_gap)
    core[END], core[RELEASED_BEFORE] = core[GATE] + group - 1, core[RELEASED]
    return float(core[END] + p.drain + rows)


@formula
def _write(p: Any, shared: Any, start: float, earliest_end: float, rows: int, cost: Any) -> float:
    words = rows * cost.words
    end = max(start + max(rows * cost.cycles, words * WORD / p.rate), earliest_end)
    first, before = shared[WRITE_FROM] or start, shared[WRITTEN] or start
    shared[WRITE_FROM], shared[WRITTEN] = start, end
    shared[WRITE_RATE] = shared[WRITE_PEAK] = words / (end - start)
    shared[WRITTEN] += _held_back(p, shared, shared[READ_FROM], shared[READ], shared[READ_RATE])
    # Reads are worked out later than the writes that they overlap. This write stands for those.
    shared[WRITE_FROM], shared[WRITE_RATE] = first, words / (shared[WRITTEN] - before)
    return float(shared[WRITTEN])


@formula
def _block(p: Any, own: Any, shared: Any, rows: int, first: bool) -> None:
    scores, context, beats = own[SCORES:], own[CONTEXT:], ceil_div(p.tokens, p.lanes)
    qk, loaded_v = p.qk_bytes, 0.0
    if first:
        _load(p, shared, scores[TOOK_B], p.head_dim, p.tokens * qk, p.cols * qk)
    loaded = _load(p, shared, scores[TOOK_A], rows, p.head_dim * qk, p.s_group * qk)
    if first and p.context:
        loaded_v = _load(
            p, shared, context[TOOK_B], p.tokens, p.head_dim * p.v_bytes, p.cols * p.v_bytes
        )
    fresh = _step(p, scores, loaded, rows, p.head_dim, p.tokens, p.s_group)

    pace_in = read_cost(0, p.tokens, p.cols, p.lanes).cycles
    begin = max(fresh + 6, own[SOFTMAX_IN])
    taken = begin + rows * pace_in
    start = max(begin + pace_in + p.softmax_latency - 1, own[SOFTMAX_OUT])
    # The softmax takes a beat only when it has room, and has room for this many rows.
    held = min(p.sum_beats / beats, p.sum_rows) + (p.out_wait + 2) / beats
    held += p.two_buffers * min(p.peak_beats / beats, p.peak_rows)
    start = max(start, context[TOOK_A] + 1 if p.context else shared[WRITTEN])
    taken = max(taken, start + (rows - held) * pace_in)
    earliest_end = taken + p.softmax_latency - 1 + beats
    if p.context:
        pace_out = read_cost(0, beats * p.lanes, p.lanes, p.c_group).cycles * 1.0
        given = max(start + rows * pace_out, earliest_end)
        ready = _step(p, context, max(given + 1, loaded_v), rows, p.tokens, p.head_dim, p.c_group)
        cost = write_cost(0, p.head_dim * p.out_bytes, p.bus_bytes, p.cols * p.out_bytes)
        end = _write(p, shared, max(ready + 4, shared[WRITTEN]), 0.0, rows, cost)
        context[RELEASED] = end - 5 * cost.cycles / ceil_div(p.head_dim, p.cols)
    else:
        cost = write_cost(0, p.tokens * p.p_bytes, p.bus_bytes, p.lanes * p.p_bytes)
        given = _write(p, shared, start, earliest_end, rows, cost)
        pace_out = max(cost.cycles, cost.words * WORD / p.rate)
    own[SOFTMAX_IN], own[SOFTMAX_OUT] = max(taken, given - held * pace_out), given
    scores[RELEASED] = own[SOFTMAX_IN] - 6 * pace_in / ceil_div(p.tokens, p.cols)
    if first:
        scores[TOOK_B], context[TOOK_B] = scores[TOOK_A], context[TOOK_A]


@formula
def _run(p: Any, clocks: Any) -> float:
    clocks[:] = 0
    shared, groups = clocks[_MOST_ENGINES], ceil_div(p.heads, p.head_par)
    shared[ASKED], skipped = 4, 0.0
    for group in range(min(groups, _GROUPS + 1)):
        last = group == min(groups, _GROUPS + 1) - 1
        before = shared[WRITTEN]
        for top in range(0, p.tokens, p.rows):
            for engine in range((p.heads - 1) % p.head_par + 1 if last else p.head_par):
                _block(p, clocks[engine], shared, min(p.rows, p.tokens - top), top == 0)
        if group == _GROUPS - 1 and not last:
            skipped = (groups - _GROUPS - 1) * (shared[WRITTEN] - before)
    return float(round(shared[WRITTEN] + skipped + p.latency + 2))


@compiled
def estimate(plans: Any, results: Any) -> None:
    clocks = np.zeros((_MOST_ENGINES + 1, CLOCKS))
    for i in range(len(plans)):
        results[i, 0] = _run(plans[i], clocks)
