"""A few promising tilings of a run, out of about a thousand, ranked by a rough cycle count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.kernels.gemm.geometry import IS, OS, STORE_QUEUE, WS
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, inlined, record

_WHOLE = record(
    *("m", "k", "n", "tile_m", "tile_k", "tile_n", "block_m", "block_k", "block_n"),
    *("flow", "cols", "group", "block_gap", "drain", "buffers", "a_word", "b_word"),
    *("bus_bytes", "in_bytes", "out_bytes", "latency"),
)
PAIR = np.dtype([*_WHOLE.descr, ("rate", np.float64)])  # a run on a design; see `Geometry`
# One axis, cut into tiles. The words and cycles are those of a whole row along it.
_CUT_FIELDS = "tile tiles last passes read_words read_cycles write_words write_cycles"
_CUT = np.dtype([(name, np.float64) for name in _CUT_FIELDS.split()])
_MAX_TILES = 48  # along one axis
_PLACES = 8  # on the shortlist, for each axis


@inlined
def _add(cuts: Any, count: int, tile: int, limit: int) -> int:
    for index in range(count):
        if cuts[index].tile == tile:
            return count
    if tile > limit:
        return count
    cuts[count].tile = tile
    return count + 1


@inlined
def _choose(cuts: Any, extent: int, capacity: int, unit: int, word: int) -> int:
    """The largest tile, the largest of whole units and whole words, even splits, and a ladder."""
    limit = min(extent, capacity)
    count = _add(cuts, 0, limit, limit)
    for step in (1, unit, word, np.lcm(unit, word)):
        largest = max(limit // step, 1) * step
        even = ceil_div(extent, ceil_div(extent, largest) * step) * step
        count = _add(cuts, _add(cuts, count, largest, limit), even, limit)
    # Where memory is the bound, a part of a block can be best: its stores start sooner.
    for part in (ceil_div(min(unit, limit), 2), ceil_div(min(unit, limit), 4), word):
        count = _add(cuts, count, part, limit)
    tile = unit
    while tile < limit:
        count = _add(cuts, _add(cuts, count, tile, limit), 3 * tile, limit)
        tile *= 2
    return count


@inlined
def _padded(size: float, multiple: int) -> float:
    return float(np.ceil(size / multiple) * multiple)


@inlined
def _row(cut: Any, pair: Any, element_bytes: int, lanes: int) -> tuple[float, float]:
    """The words and cycles of one row of the matrix, tile by tile."""
    size, inner, bus = int(cut.tile) * element_bytes, cut.tiles - 1, pair.bus_bytes
    words = inner * (size + bus - np.gcd(size, bus)) / bus
    words += np.ceil((inner * size % bus + cut.last * element_bytes) / bus)
    beats = inner * np.ceil(cut.tile / lanes) + np.ceil(cut.last / lanes)
    straddles = size % bus != 0
    return words, max(words / min(pair.rate, 1.0), beats + 0.5 * inner * straddles)


@inlined
def _cut(
    cuts: Any, pair: Any, extent: int, capacity: int, block: int, streamed: bool, lanes: int
) -> int:
    """Fills `cuts` with the ways to cut an axis, and counts them. `lanes` is 0 along M."""
    word = max(pair.bus_bytes // pair.in_bytes, 1) if lanes else 1
    padding = pair.cols if pair.flow == IS else pair.group  # of the streamed axis
    unit = (pair.block_gap if pair.flow == WS else padding) if streamed else block
    count = _choose(cuts, extent, capacity, unit, word)
    for index in range(count):
        cut = cuts[index]
        cut.tiles = np.ceil(extent / cut.tile)
        cut.last = extent - (cut.tiles - 1) * cut.tile
        inner, last = np.ceil(cut.tile / block), np.ceil(cut.last / block)
        if streamed:
            inner = max(_padded(inner, padding), _padded(inner, pair.group), pair.block_gap)
            last = max(_padded(last, padding), _padded(last, pair.group), pair.block_gap)
        cut.passes = (cut.tiles - 1) * inner + last
        if lanes:
            cut.read_words, cut.read_cycles = _row(cut, pair, pair.in_bytes, lanes)
            cut.write_words, cut.write_cycles = _row(cut, pair, pair.out_bytes, pair.cols)
    return count


@inlined
def _rough_cycles(pair: Any, m: Any, k: Any, n: Any) -> float:
    a_rows = pair.m * (n.tiles if k.tiles > 1 else 1.0)
    b_rows = pair.k * (m.tiles if k.tiles * n.tiles > 1 else 1.0)
    trip = (pair.latency + 3) / OUTSTANDING
    read = a_rows * k.read_cycles + b_rows * n.read_cycles
    read = max(read, (a_rows * k.tiles + b_rows * n.tiles) * trip)
    compute, write = m.passes * k.passes * n.passes, pair.m * n.write_cycles
    shared = (a_rows * k.read_words + b_rows * n.read_words + pair.m * n.write_words) / pair.rate
    steps = m.tiles * k.tiles * n.tiles
    in_turn = read + compute + steps * (pair.latency + 3)
    first_load = m.tile * k.read_cycles / k.tiles + k.tile * n.read_cycles / n.tiles
    last_store = write * m.last * n.last / (pair.m * pair.n)
    if pair.buffers == 1:
        # The next tile of C starts once this one's last words are in the store's queue.
        queued = min(STORE_QUEUE * n.write_cycles * pair.cols / pair.n, write / (m.tiles * n.tiles))
        drains = m.tiles * n.tiles * (pair.block_m + pair.drain - queued)
        depth = k.tile if pair.flow == OS else 0.0  # what a step can do before it needs that buffer
        hidden = (read + steps * pair.latency) / k.tiles + m.tiles * n.tiles * depth
        overlapped = shared + compute - m.tiles * n.tiles * (queued + depth)
        return float(max(in_turn + max(write + drains - hidden, last_store), overlapped))
    step = compute / steps
    busy = max(
        first_load + compute + last_store,
        read + step + last_store,
        first_load + step * k.tiles + write,
        shared + step,
        (in_turn + first_load + step) / 2 + last_store,
    )
    # Stages that are nearly as slow as the slowest hold it up now and then.
    return float(busy + 0.02 * (read + shared + compute))


@compiled
def shortlist(pairs: NDArray[Any]) -> NDArray[np.int64]:
    """For each pair, tilings as rows of (m, k, n): the best for each tile along each axis.

    Those differ more than the best few overall, which would share the rough count's mistakes. The
    last row fills the buffers, as do any spare ones.
    """
    tilings = np.empty((len(pairs), 3 * _PLACES + 1, 3), np.int64)
    ms, ks, ns = np.empty(_MAX_TILES, _CUT), np.empty(_MAX_TILES, _CUT), np.empty(_MAX_TILES, _CUT)
    scores = np.empty(3 * _PLACES)
    for index, pair in enumerate(pairs):
        m_count = _cut(ms, pair, pair.m, pair.tile_m, pair.block_m, pair.flow == WS, 0)
        k_count = _cut(ks, pair, pair.k, pair.tile_k, pair.block_k, pair.flow == OS, pair.a_word)
        n_count = _cut(ns, pair, pair.n, pair.tile_n, pair.block_n, pair.flow == IS, pair.b_word)
        best = tilings[index]
        scores[:] = np.inf
        best[:, 0], best[:, 1], best[:, 2] = ms[0].tile, ks[0].tile, ns[0].tile
        for i in range(m_count):
            for p in range(k_count):
                for j in range(n_count):
                    score = _rough_cycles(pair, ms[i], ks[p], ns[j])
                    for place in (i % _PLACES, _PLACES + p % _PLACES, 2 * _PLACES + j % _PLACES):
                        if score < scores[place]:
                            scores[place], best[place, 0] = score, ms[i].tile
                            best[place, 1], best[place, 2] = ks[p].tile, ns[j].tile
    return tilings
