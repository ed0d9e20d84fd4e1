"""The model's cycles on the memory shell.

A run of like lines goes at the pace of its slowest part. The queues carry slack from one run to the
next: words that were read early, and words that are still to be written.
"""

import math
from typing import Any, NamedTuple

from dse.core.devices import WORD
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, formula
from dse.kernels.shared.traffic import read_cost, write_cost

_SAMPLED = 8  # strips, or passes over a grid that shrinks, that stand for the others
_OVERHEAD = 18  # cycles of a pass that fill the movers' registers


class _Line(NamedTuple):
    """What one engine's line of a strip costs: cycles in each part, and words on the bus."""

    raster: int
    inlet: int
    reader: float
    outlet: int
    writer: int
    read: int
    written: int
    beats: int  # that hold results


class _Flow(NamedTuple):
    cycles: float
    words: float
    reading: float  # cycles of the reader's work so far
    writing: float
    ahead: float
    behind: float
    pace: float  # the writer's cycles for each word that it is behind


@formula
def _line(p: Any, left: int, source: int, result: int) -> _Line:
    start = left - p.x_lead if p.x_wraps else max(left - p.x_lead, 0)
    right = min(left + p.tile_cols, result)
    beats = ceil_div(right + p.x_trail - start, p.par)
    at, cells = start % source, right + p.x_trail - start
    if not p.x_wraps:
        cells = min(cells, source - start)
    inlet = spans = read = 0
    while cells > 0:
        size = min(cells, source - at) * p.in_bytes
        cost = read_cost(at * p.in_bytes % p.bus_bytes, size, p.bus_bytes, p.par * p.in_bytes)
        inlet, read, spans = inlet + cost.cycles, read + cost.words, spans + 1
        at, cells = 0, cells - (source - at)
    bursts = spans + (read - spans) * p.bus_bytes / min(4096, 256 * p.bus_bytes)
    reader = max(read, spans + 1, bursts * (p.latency + 1 + read / bursts) / OUTSTANDING)
    size, skip = (right - left) * p.out_bytes, (left - start + p.x_trail) % p.par * p.out_bytes
    outlet = read_cost(skip, size, p.par * p.out_bytes, p.bus_bytes).cycles
    cost = write_cost(left * p.out_bytes % p.bus_bytes, size, p.bus_bytes, p.bus_bytes)
    kept = ceil_div(skip + size, p.par * p.out_bytes)
    raster = (beats - 1) * p.fold + max(p.fold, 4 - beats, 1)
    return _Line(raster, inlet, reader, outlet, max(cost.cycles, 2), read, cost.words, kept)


@formula
def _lines(p: Any, flow: _Flow, line: _Line, count: int, loads: float, stores: float) -> _Flow:
    """`count` lines, in each of which that many engines load, and that many store."""
    rate, engines = p.rate / WORD, max(stores if stores else loads, 1.0)
    to_read, to_write = count * loads * line.read, count * stores * line.written
    read_pace, write_pace = line.reader / line.read, line.writer / line.written
    in_beats = p.par * p.in_bytes / p.bus_bytes
    alone = max(line.raster, min(loads, 1.0) * line.inlet)
    deep = 4 * (p.row_par > 1)
    most_ahead = (
        engines * (p.in_words + deep + min(2 * in_beats, line.read)) + 2 - (engines - 1) * line.read
    )
    # The writer's clock runs `depth` late, so what is still in the engines is not yet its to write.
    in_fifo = (p.depth + 2) * engines * line.written / line.beats
    in_fifo = max(in_fifo - p.depth / max(write_pace, 1 / rate), 0.0)
    most_behind = engines * (p.out_words + deep) - (engines - 1) * line.written / 2 + in_fifo + 3

    owed = max(to_read - flow.ahead, 0.0)
    due = max(flow.behind + to_write - most_behind, 0.0) if stores else 0.0
    cycles = max(count * alone, owed * read_pace, (owed + due) / rate)
    idle = crowding = 0.0
    if stores:
        first = max(alone, min(owed * max(read_pace, 1 / rate) / count, loads * line.reader))
        idle = max((first - line.writer) * (engines > 1) - flow.behind * flow.pace, 0.0)
        # Reads go first, so a run of them holds the writes back unless memory can carry both.
        run = min(max(in_beats, 1.0), line.read)
        in_runs = 1 - 1 / (run * engines**3)  # engines' rows come one after another; by fit
        crowding = (2 - rate) * in_runs * (rate > 1)
        if due:
            cycles = max(cycles, idle + due * write_pace + crowding * owed)
        cycles = max(
            cycles, (count * min(stores, 1.0) - (in_fifo + 1) / line.written) * line.outlet
        )

    spare = cycles * rate - owed - due
    early = max(
        min(cycles / read_pace - owed, spare, most_ahead - max(flow.ahead - to_read, 0.0)), 0.0
    )
    pace = write_pace if stores else flow.pace
    written = min((cycles - idle) / pace, due + spare - early)
    least_behind = max(stores - 1, 0.0) * line.written
    behind = max(flow.behind + to_write - written, least_behind)
    ahead = max(flow.ahead - to_read, 0.0) + early
    reading = flow.reading + to_read * read_pace
    writing = flow.writing + to_write * write_pace + crowding * to_read
    words = flow.words + to_read + to_write
    return _Flow(flow.cycles + cycles, words, reading, writing, ahead, behind, pace)


@formula
def _repeated(p: Any, before: _Flow, after: _Flow, times: float) -> _Flow:
    """As if the work between these had been done that many times. Slack helps only the first."""
    words, more = after.words - before.words, times - 1
    reading, writing = after.reading - before.reading, after.writing - before.writing
    each = max(after.cycles - before.cycles, words * WORD / p.rate, reading, writing)
    return _Flow(
        after.cycles + more * each,
        after.words + more * words,
        after.reading + more * reading,
        after.writing + more * writing,
        after.ahead,
        after.behind,
        after.pace,
    )


@formula
def _engines(p: Any, top: int, first: int, stop: int, low: int, high: int) -> float:
    """The mean number of engines on rows from `low` up to `high`, in these rows of a group."""
    count = 0
    for engine in range(p.row_par):
        origin = top + engine * p.tile_rows
        count += max(0, min(origin + stop, high) - max(origin + first, low))
    return count / (stop - first)


@formula
def _plane(
    p: Any, flow: _Flow, line: _Line, top: int, source: int, result: int, loads: bool, stores: bool
) -> _Flow:
    first, stop = -p.y_lead, min(p.tile_rows, result - top) + p.y_trail
    low, high = (-p.y_lead, result + p.y_trail) if p.y_wraps else (0, source)
    marks = (0, p.y_trail, (high - top) % p.tile_rows, (result - top) % p.tile_rows + p.y_trail)
    while first < stop:
        end = stop  # or the next row where an engine starts or stops loading or storing
        for mark in marks:
            if first < mark < end:
                end = mark
        loading = _engines(p, top, first, end, low, high) if loads else 0.0
        keeps = stores and first >= p.y_trail
        storing = _engines(p, top, first, end, 0, result + p.y_trail) if keeps else 0.0
        flow, first = _lines(p, flow, line, end - first, loading, storing), end
    return flow


@formula
def _strip(p: Any, flow: _Flow, line: _Line, top: int, done: int, steps: int) -> _Flow:
    rows, planes = p.y_size - done * p.y_loss, p.z_size - done * p.z_loss
    warming = p.z_lead + p.z_trail  # planes that give no results
    stop = warming + planes - steps * p.z_loss
    loaded, first = stop if p.z_wraps else planes, 0
    while first < stop:
        end = min(warming if first < warming else stop, loaded if first < loaded else stop)
        for again in range(min(end - first, 2)):
            after = _plane(
                p, flow, line, top, rows, rows - steps * p.y_loss, first < loaded, first >= warming
            )
            flow = _repeated(p, flow, after, end - first - 1 if again else 1)
        first = end
    return flow


@formula
def _sample(index: int, count: int, ends: int, most: int) -> tuple[int, float]:
    """Which of `count` things to work out, and how many it stands for: those at both `ends` one by
    one, and `most` for all between them."""
    visited = min(count, 2 * ends + most)
    if index >= visited - ends:
        return count - visited + index, 1.0
    return index, (count - 2 * ends) / (visited - 2 * ends) if index >= ends else 1.0


@formula
def _pass(p: Any, done: int, steps: int) -> tuple[float, float]:
    source = p.x_size - done * p.x_loss
    result, rows = source - steps * p.x_loss, p.y_size - (done + steps) * p.y_loss
    height, rate = p.row_par * p.tile_rows, p.rate / WORD
    strips, groups = ceil_div(result, p.tile_cols), ceil_div(rows, height)
    # The engines start when the last of them has a beat.
    line = _line(p, 0, source, result)
    waiting = _engines(p, 0, -p.y_lead, 1 - p.y_lead, -p.y_lead * p.y_wraps, p.y_size)
    flow = _Flow(
        max(waiting - 1, 0.0) * max(line.reader, line.read / rate), 0.0, 0.0, 0.0, 0.0, 0.0, 1.0
    )
    # Tiles differ where their halo meets the grid's edge, and strips by where they start in a word.
    y_ends = min(1 + max(p.y_lead, p.y_trail + height - 1) // height, _SAMPLED)
    x_ends = min(1 + max(p.x_lead, p.x_trail + p.tile_cols - 1) // p.tile_cols, _SAMPLED)
    period = min(
        p.bus_bytes // math.gcd(p.tile_cols * min(p.in_bytes, p.out_bytes), p.bus_bytes), _SAMPLED
    )
    for index in range(min(groups, 2 * y_ends + 1)):
        (group, alike), before = _sample(index, groups, y_ends, 1), flow
        for place in range(min(strips, 2 * x_ends + period)):
            strip, times = _sample(place, strips, x_ends, period)
            line = _line(p, strip * p.tile_cols, source, result)
            flow = _repeated(p, flow, _strip(p, flow, line, group * height, done, steps), times)
        flow = _repeated(p, before, flow, alike)
    drain = max(flow.behind / rate, flow.behind * flow.pace + p.depth)
    deep = 6 * (p.row_par > 1)
    return flow.cycles + drain + 2 * p.latency + _OVERHEAD + deep, flow.words


@formula
def _run(p: Any) -> tuple[float, float]:
    first, rest = p.chain - p.skipped, p.passes - 1
    cycles, words = _pass(p, 0, first)
    if p.z_loss + p.y_loss + p.x_loss == 0:
        return round(cycles * p.passes), round(words * p.passes) * p.bus_bytes
    for sample in range(min(rest, _SAMPLED)):
        number = (2 * sample + 1) * rest // (2 * min(rest, _SAMPLED))
        more, moved = _pass(p, first + number * p.chain, p.chain)
        alike = rest / min(rest, _SAMPLED)
        cycles, words = cycles + alike * more, words + alike * moved
    return round(cycles), round(words) * p.bus_bytes


@compiled
def estimate(plans: Any, results: Any) -> None:
    """Sets each plan's cycles and bytes."""
    for i in range(len(plans)):
        results[i, 0], results[i, 1] = _run(plans[i])
