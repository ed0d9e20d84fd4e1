"""How long the model takes a step's rows of A and B to load."""

from typing import Any, NamedTuple

import numpy as np

from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.jit import formula

WORDS_QUEUED = 3  # between memory and a gearbox


class Load(NamedTuple):
    alone: float  # cycles from the first word to the last, if nothing was under way
    streaming: float  # or straight after another load
    steal: float  # the cycles by which it delays a store that runs all the while
    rows: float
    busy: float  # `alone`, if any number of bursts could be in flight
    trip: float  # from one burst's end to that of the burst that takes its place


@formula
def _window_wait(
    trip: float, fast_rows: float, fast: float, slow: float, round_trips: float
) -> float:
    """Cycles lost to the limit on bursts in flight, by rows that take `fast` or `slow` cycles."""
    whole = min(np.floor(fast_rows / OUTSTANDING), round_trips)
    rest, mixed = fast_rows - whole * OUTSTANDING, min(round_trips - whole, 1.0)
    return float(
        whole * (trip - OUTSTANDING * fast)
        + mixed * max(trip - rest * fast - (OUTSTANDING - rest) * slow, 0.0)
        + (round_trips - whole - mixed) * max(trip - OUTSTANDING * slow, 0.0)
    )


@formula
def step_load(
    a_rows: float, a: Any, b_rows: float, b: Any, latency: float, rate: float, store_rate: float
) -> Load:
    """`a` and `b` are the (words, cycles, linger) of one row, on average over the tiles."""
    more = b[0] - np.floor(b[0])  # the share of tiles whose rows straddle one more word
    if not b_rows or more < 1e-9:
        return _load(a_rows, a, b_rows, b, latency, rate, store_rate)
    short = (b[0] - more, max(b[1] - more, b[0] - more), b[2])
    x = _load(a_rows, a, b_rows, short, latency, rate, store_rate)
    y = _load(a_rows, a, b_rows, (short[0] + 1, short[1] + 1, b[2]), latency, rate, store_rate)
    return Load(
        x.alone + more * (y.alone - x.alone),
        x.streaming + more * (y.streaming - x.streaming),
        x.steal + more * (y.steal - x.steal),
        x.rows,
        x.busy + more * (y.busy - x.busy),
        x.trip + more * (y.trip - x.trip),
    )


@formula
def _load(
    a_rows: float, a: Any, b_rows: float, b: Any, latency: float, rate: float, store_rate: float
) -> Load:
    a, b = (a if a_rows else b), (b if b_rows else a)
    word_time = max(1 / rate, 1.0)
    a_time, b_time = max(a[0] * word_time, a[1]), max(b[0] * word_time, b[1])
    alone = streaming = a_rows * a_time + b_rows * b_time
    if a_rows and b_rows:
        # Each operand has its own gearbox, so one's last words overlap the other's first.
        queued = WORDS_QUEUED * word_time
        a_hidden = a[2] + min(b_rows * (b_time - b[1]), queued)
        b_hidden = b[2] + min(a_rows * (a_time - a[1]), queued)
        alone = max(alone - min(a_rows * (a_time - a[0] * word_time), a_hidden), a_rows * a_time)
        streaming = alone - min(b_rows * (b_time - b[0] * word_time), b_hidden)
        streaming = max(streaming, a_rows * a_time, b_rows * b_time)
    if b_time > b[1]:
        alone += b[2] + 1 - word_time
    rows, fast, slow = a_rows + b_rows, min(a_time, b_time), max(a_time, b_time)
    busy, trip = alone, latency + 2 + fast - word_time
    if trip > OUTSTANDING * fast:
        fast_rows = a_rows if a_time < b_time else b_rows
        alone += _window_wait(trip, fast_rows, fast, slow, np.floor((rows - 1) / OUTSTANDING))
        streaming += _window_wait(trip, fast_rows, fast, slow, rows / OUTSTANDING)
    streaming = max(streaming, rows + 1)
    spare = rate - store_rate  # words a cycle that a store leaves over
    steal = a_rows * max(a[0] - a_time * spare, 0.0) + b_rows * max(b[0] - b_time * spare, 0.0)
    return Load(alone, streaming, steal / store_rate, rows, busy, trip)


@formula
def with_row(load: Load, words: float, cycles: float, rate: float, store_rate: float) -> Load:
    """With one more row ahead of it, which holds the bus for at least `cycles`."""
    time = max(words / rate, cycles)
    steal = load.steal + max(words - time * (rate - store_rate), 0.0) / store_rate
    alone, streaming, busy = load.alone + time, load.streaming + time, load.busy + time
    return Load(alone, streaming, steal, load.rows + 1, busy, load.trip)


@formula
def two_loads(first: Load, second: Load) -> float:
    """The fewest cycles for both. Two short loads can fill the window that neither does alone."""
    rows, busy = first.rows + second.rows, first.busy + second.busy
    wait = second.trip - OUTSTANDING * busy / rows
    return float(busy + np.floor((rows - 1) / OUTSTANDING) * wait) if wait > 0 else 0.0
