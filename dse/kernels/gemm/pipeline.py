"""The model's cycle count: when each step is loaded, computed and stored, as a recurrence.

The three stages wait on each other through the buffers, so no sum of maxima is right for every
shape. The recurrence is, and it stays cheap: along each axis it follows the tiles until their pace
is steady, leaps to the last one, and follows that.
"""

from typing import NamedTuple

import numpy as np

from dse.kernels.gemm.geometry import FIRST_STEP, STORE_QUEUE
from dse.kernels.gemm.loading import Load, step_load, two_loads, with_row
from dse.kernels.gemm.pace import Array, pace
from dse.kernels.shared.jit import formula, over_columns

_ASK_TO_BUS = 2  # cycles from a free buffer to its first word, beside memory's latency
_BUS_TO_START = 3  # from a step's last word to its start
_FRESH_TO_BUS = 5  # from a finished tile of C to its first word
_PATIENCE = 12  # tiles over which an unsteady pace is averaged


class _Times(NamedTuple):
    loaded: float  # the latest step's operands are in
    asked: float  # the first of them could arrive
    computed: float  # the step before the latest has ended
    fresh: float  # the newest tile of C is ready for the bus
    released: float  # it has left its buffer
    stored: float
    older_begun: float  # the same for the tiles before it
    older_released: float
    older_stored: float


class _Engine(NamedTuple):
    buffers: float
    block_gap: float
    end_to_bus: float  # from a step's end to the first word of the load that takes its buffers


class _Store(NamedTuple):
    """A row of a tile of C."""

    words: float  # of its buffer
    cycles: float
    earlier_word: float  # the cycles of a buffer word of the tiles before
    bus_word: float


class _Work(NamedTuple):
    """A step."""

    load: Load
    depth: float  # cycles of its first block
    closing: float  # of those, from its gate on
    rest: float  # of the others
    opens: bool  # it needs a buffer for C
    drain: float  # from its end until its tile of C is on the bus
    store: float  # cycles on the bus; 0 unless it finishes that tile
    hold: float  # the fewest that the tile keeps its buffer, from the start of its store
    queued: float  # of the store's cycles, those that follow the buffer's release


@formula
def _steady(now: _Times, then: _Times) -> bool:
    stride = now.computed - then.computed
    drift = abs(now.loaded - then.loaded - stride) + abs(now.asked - then.asked - stride)
    return drift + max(now.stored - then.stored - stride, 0.0) <= 0.002 * stride


@formula
def _leap(
    index: int, count: int, now: _Times, history: tuple[_Times, _Times], settled: int
) -> tuple[int, _Times, tuple[_Times, _Times]]:
    """Moves on from a tile. `history` has the times after the last one, and after tile `settled`.

    The buffers can make the pace repeat only every few tiles, which the second of those shows.
    """
    left, span = count - 2 - index, index - settled
    then, times, skipped = history[0], 0, 0
    if left > 0 and span >= 0:
        if _steady(now, then):
            times = skipped = left
        elif 1 < span <= _PATIENCE and (span == _PATIENCE or _steady(now, history[1])):
            then, times, skipped = history[1], left // span, left // span * span
    if not skipped:
        return index + 1, now, (now, history[1] if span else now)
    ahead = _Times(
        now[0] + (now[0] - then[0]) * times,
        now[1] + (now[1] - then[1]) * times,
        now[2] + (now[2] - then[2]) * times,
        now[3] + (now[3] - then[3]) * times,
        now[4] + (now[4] - then[4]) * times,
        now[5] + (now[5] - then[5]) * times,
        now[6] + (now[6] - then[6]) * times,
        now[7] + (now[7] - then[7]) * times,
        now[8] + (now[8] - then[8]) * times,
    )
    return index + 1 + skipped, ahead, (ahead, ahead)


@formula
def _slowed(finish: float, start: float, end: float, share: float) -> float:
    """When a write finishes, if a load takes `share` of its speed from `start` to `end`."""
    return finish + max(min(end - start, (finish - start) / (1 - share)), 0.0) * share


@formula
def _slow_newest(now: _Times, start: float, end: float, share: float) -> _Times:
    start = max(start, now.fresh, now.older_stored)
    released = _slowed(now.released, start, end, share)
    stored = _slowed(now.stored, start, end, share)
    return _Times(now[0], now[1], now[2], now[3], released, stored, now[6], now[7], now[8])


@formula
def _slow_stores(now: _Times, start: float, end: float, share: float) -> _Times:
    if share == 0 or now.stored <= start:
        return now
    begun = max(start, now.older_begun)
    released = _slowed(now.older_released, begun, end, share)
    stored = _slowed(now.older_stored, begun, end, share)
    pushed = max(stored, now.fresh) - max(now.older_stored, now.fresh)
    newest = now.released + pushed, now.stored + pushed
    now = _Times(now[0], now[1], now[2], now[3], newest[0], newest[1], now[6], released, stored)
    return _slow_newest(now, start, end, share)


@formula
def _with_work(now: _Times, work: _Work, engine: _Engine) -> _Times:
    computed = max(max(now.loaded, now.computed) + work.depth, now.computed + engine.block_gap)
    if work.opens:
        free = now.older_released if engine.buffers == 2 else now.released
        computed = max(computed, free + work.closing)
    computed += work.rest
    if not work.store:
        return _Times(now[0], now[1], computed, now[3], now[4], now[5], now[6], now[7], now[8])
    fresh = computed + work.drain
    stored = max(now.stored, fresh) + work.store
    released = max(stored - work.queued, fresh + work.hold)
    begun = now.fresh if now.fresh > now.older_stored else now.older_begun
    return _Times(now[0], now[1], computed, fresh, released, stored, begun, now[4], now[5])


@formula
def _stores(
    tiles: int, words: tuple[float, float], row_times: tuple[float, float], word_time: float
) -> tuple[_Store, _Store]:
    """A row of C in the tiles before the last across, and in the last, each `words` long."""
    inner_word = row_times[0] / words[0]
    mean_word = ((tiles - 1) * row_times[0] + row_times[1]) / ((tiles - 1) * words[0] + words[1])
    return (
        _Store(words[0], row_times[0], mean_word, word_time),
        _Store(words[1], row_times[1], inner_word if tiles > 1 else mean_word, word_time),
    )


@formula
def _store_times(rows: float, row: _Store, lag: float) -> tuple[float, float, float]:
    """`_Work`'s store, hold and queued."""
    words = rows * row.words
    own = min(words, STORE_QUEUE)  # earlier tiles fill the rest of the queue
    queued = (
        own * row.cycles / row.words + (STORE_QUEUE - own) * row.earlier_word + 2 * row.bus_word
    )
    return max(rows * row.cycles, words + 1), words - _FRESH_TO_BUS - lag, queued


@formula
def _step(now: _Times, before: _Work, load: Load, engine: _Engine) -> _Times:
    """Loads a step, and settles the work of the step before.

    That work waits until now because this load can slow the store that it needs. With one buffer it
    is the load that has to wait.
    """
    if engine.buffers == 1:
        now = _with_work(now, before, engine)
    asked, last = now.computed + engine.end_to_bus, now.loaded - _BUS_TO_START
    start = max(asked, last)
    end = max(asked + load.alone, last + load.streaming, now.asked + two_loads(before.load, load))
    share = min(load.steal / (end - start), 0.999999)
    now = _slow_stores(now, start, end, share)
    if engine.buffers == 2:
        now = _with_work(now, before, engine)
        if before.store and share:
            now = _slow_newest(now, start, end, share)
    loaded = end + _BUS_TO_START
    return _Times(loaded, asked, now[2], now[3], now[4], now[5], now[6], now[7], now[8])


def _cycles(
    m: float, k: float, n: float, tile_m: float, tile_k: float, tile_n: float,
    flow: float, rows: float, cols: float, group: float, block_gap: float, drain: float,
    free_lead: float, buffers: float, lag: float, latency: float, rate: float,
    a_words: float, a_cycles: float, a_linger: float,
    a_end_words: float, a_end_cycles: float, a_end_linger: float,
    b_words: float, b_cycles: float, b_linger: float,
    b_end_words: float, b_end_cycles: float, b_end_linger: float,
    c_words: float, c_cycles: float, c_end_words: float, c_end_cycles: float,
    bias_words: float, bias_cycles: float, bias_end_words: float, bias_end_cycles: float,
) -> float:  # fmt: skip
    m_tiles, k_tiles = int(np.ceil(m / tile_m)), int(np.ceil(k / tile_k))
    n_tiles = int(np.ceil(n / tile_n))
    end_k, end_n = k - (k_tiles - 1) * tile_k, n - (n_tiles - 1) * tile_n
    array = Array(flow, rows, cols, group, block_gap, drain)
    a, a_end = (a_words, a_cycles, a_linger), (a_end_words, a_end_cycles, a_end_linger)
    b_inner, b_end = (b_words, b_cycles, b_linger), (b_end_words, b_end_cycles, b_end_linger)
    word_time = max(1 / rate, 1.0)
    c_times = max(c_words * word_time, c_cycles), max(c_end_words * word_time, c_end_cycles)
    c_blocks = np.ceil(tile_n / cols), np.ceil(end_n / cols)
    c_inner, c_end = _stores(n_tiles, c_blocks, c_times, word_time)
    store_rate = c_words / c_times[0] if n_tiles > 1 else c_end_words / c_times[1]
    engine = _Engine(buffers, block_gap, _ASK_TO_BUS + latency - free_lead)

    now = _Times(0.0, 0.0, FIRST_STEP + free_lead, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    nothing = Load(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    work = _Work(nothing, 0.0, 0.0, -block_gap, False, 0.0, 0.0, 0.0, 0.0)  # before the first step
    i, m_history = 0, (now, now)
    while i < m_tiles:
        height = min(tile_m, m - i * tile_m)
        j, n_history = 0, (now, now)
        while j < n_tiles:
            b, c, width, bias = b_end, c_end, end_n, (bias_end_words, bias_end_cycles)
            if j < n_tiles - 1:
                b, c, width, bias = b_inner, c_inner, tile_n, (bias_words, bias_cycles)
            store, hold, queued = _store_times(height, c, lag)
            full_pace = end_pace = pace(array, height, end_k, width)
            a_rows = height if k_tiles > 1 or j == 0 else 0.0
            b_rows = end_k if k_tiles > 1 or n_tiles > 1 or i == 0 else 0.0
            full_load = end_load = step_load(a_rows, a_end, b_rows, b, latency, rate, store_rate)
            if k_tiles > 1:
                full_load = step_load(height, a, tile_k, b, latency, rate, store_rate)
                full_pace = pace(array, height, tile_k, width)
            p, k_history = 0, (now, now)
            while p < k_tiles:
                closes = p == k_tiles - 1
                load, own = (end_load, end_pace) if closes else (full_load, full_pace)
                if lag and p == 0:
                    load = with_row(load, bias[0], bias[1], rate, store_rate)
                now = _step(now, work, load, engine)
                depth, rest = own.opening + own.closing, (own.blocks - 1) * own.period
                to_bus = own.tail + _FRESH_TO_BUS + lag
                work = _Work(
                    load, depth, own.closing, rest, p == 0, to_bus, store * closes, hold, queued
                )
                p, now, k_history = _leap(p, k_tiles, now, k_history, 2)
            j, now, n_history = _leap(j, n_tiles, now, n_history, 3)
        i, now, m_history = _leap(i, m_tiles, now, m_history, 2 if n_tiles > 2 else 3)
    now = _with_work(now, work, engine)
    # Memory that has been idle takes its first two words at once.
    head_start = min(2 * (word_time - 1), work.store - 1) if now.fresh >= now.older_stored else 0.0
    return float(np.rint(now.stored - head_start + latency - 1))


cycles = over_columns(_cycles)
