"""The `model` fidelity's cycles, traffic and bound."""

from functools import cached_property
from typing import Any

import numpy as np

from dse.core.devices import WORD, Platform
from dse.kernels.gemm.geometry import IS, OS, STORE_QUEUE, WS, Geometry
from dse.kernels.gemm.loading import WORDS_QUEUED
from dse.kernels.gemm.workload import GemmWorkload
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div, narrowed, round_up
from dse.kernels.shared.traffic import Flow, RowCost, longest, read_cost, tile_rows, write_cost

# The bounds, in the order of `Estimate.busy`.
ADVICE = {
    "compute": "The array takes longest. Enlarge it, and make the tiles multiples of it.",
    "read": "Reading A and B takes longest. Larger tiles read them fewer times.",
    "write": "Writing C takes longest. Only a wider bus, more columns or faster memory helps.",
    "latency": "Waiting for memory takes longest. Larger tiles and double buffers hide that.",
}


def _over_tiles(extent: int, tile: Any, inner: Any, last: Any) -> Any:
    return (ceil_div(extent, tile) - 1.0) * inner + last


def _last_tile(extent: int, tile: Any) -> Any:
    return (extent - 1) % tile + 1


def _across(extent: int, tile: Any, rows: tuple[RowCost, RowCost]) -> RowCost:
    """The cost of a whole row of the matrix."""
    return RowCost(*(_over_tiles(extent, tile, *costs) for costs in zip(*rows, strict=True)))


class Estimate(Flow):
    """Of one design, or of columns of designs."""

    def __init__(self, workload: GemmWorkload, geometry: Geometry, platform: Platform) -> None:
        self.workload, self.geometry, self.latency = workload, geometry, platform.latency
        g, m, k, n = geometry, workload.m, workload.k, workload.n
        self.rate = platform.rate(8 * g.bus_bytes) / WORD
        self.a = tile_rows(read_cost, k, g.tile_k, g.a_word, g.in_bytes, g.bus_bytes)
        self.b = tile_rows(read_cost, n, g.tile_n, g.b_word, g.in_bytes, g.bus_bytes)
        self.c = tile_rows(write_cost, n, g.tile_n, g.cols, g.out_bytes, g.bus_bytes)

        self._a, self._b = _across(k, g.tile_k, self.a), _across(n, g.tile_n, self.b)
        self._c = _across(n, g.tile_n, self.c)

        # A is read once if K fits a tile, and B once if all of it does.
        self._tiles = ceil_div(m, g.tile_m), ceil_div(k, g.tile_k), ceil_div(n, g.tile_n)
        m_tiles, k_tiles, n_tiles = self._tiles
        self._steps, self._word_time = m_tiles * k_tiles * n_tiles, np.maximum(1 / self.rate, 1.0)
        self._a_rows = np.where(k_tiles > 1, n_tiles, 1.0) * m
        self._b_rows = np.where(k_tiles * n_tiles > 1, m_tiles, 1.0) * k
        read, self.bias = self._a_rows * self._a.words + self._b_rows * self._b.words, [0, 0, 0, 0]
        if g.stage:
            inner, last = tile_rows(read_cost, n, g.tile_n, g.cols, g.bias_bytes, g.bus_bytes)
            read = read + m_tiles * _over_tiles(n, g.tile_n, inner.words, last.words)
            self.bias = [x for row in (inner, last) for x in (row.words, row.cycles - row.linger)]
        self._read, self._written = narrowed(np.rint(read)), narrowed(np.rint(m * self._c.words))
        self.least_bytes = (self._read + self._written) * g.bus_bytes
        self._shared = (self._read + self._written) / self.rate
        self._computing, self._writing = self._compute(), m * self._c.cycles
        alone = np.rint(longest(self._computing, self._writing, self._shared)) + self.latency
        self.least_cycles = np.maximum(alone, np.floor(self._in_turn()))

    @cached_property
    def busy(self) -> tuple[Any, ...]:  # type: ignore[override]
        (m_tiles, k_tiles, n_tiles), reads_more = self._tiles, self._read >= self._written
        reading = self._a_rows * self._a.cycles + self._b_rows * self._b.cycles
        bursts = self._a_rows * k_tiles + self._b_rows * n_tiles
        steps = m_tiles / self.geometry.buffers * n_tiles * k_tiles
        return (
            self._computing,
            np.maximum(reading, self._shared * reads_more),
            np.maximum(self._writing, self._shared * ~reads_more),
            (np.maximum(bursts / OUTSTANDING, steps) + 1) * self.latency,
        )

    def _time(self, row: RowCost) -> Any:
        return np.maximum(row.words * self._word_time, row.cycles)

    def _in_turn(self) -> Any:
        """The cycles of work that cannot overlap. It is never more than `pipeline` finds."""
        g, w, word = self.geometry, self.workload, self._word_time
        a, b = self._a_rows * self._time(self._a), self._b_rows * self._time(self._b)
        first_lines = np.minimum(g.tile_m, w.m) + np.minimum(g.tile_n, w.n)
        first_bytes = first_lines * np.minimum(g.tile_k, w.k) * g.in_bytes
        first_load = (first_bytes / g.bus_bytes - 1) * word
        # Memory that has been idle takes its first two words at once.
        last_store = _last_tile(w.m, g.tile_m) * self._time(self.c[1]) - 2 * word
        stores = w.m * self._time(self._c) - 2 * word
        ends = np.maximum(self._computing + last_store, stores) + first_load
        loads = np.maximum(a, b) - self._steps * (word - 1) + last_store
        if np.all(g.buffers == 2):
            return np.maximum(ends, loads)
        waits = np.maximum(self._load_waits(a, b) + last_store, stores - self._hidden_stores())
        # The gap after a step's last block can pass while the array waits.
        gap = g.by_flow(np.maximum(g.block_gap - _last_tile(w.k, g.tile_k), 0), 0, 0)
        single = self._computing - self._steps * gap + waits
        return longest(ends, loads, single * (g.buffers == 1))

    def _load_waits(self, a: Any, b: Any) -> Any:
        """With one buffer, the array waits for each load. A's last words overlap B's first."""
        (m_tiles, k_tiles, n_tiles), word = self._tiles, self._word_time
        overlap = m_tiles * n_tiles * (self._a.linger + k_tiles * WORDS_QUEUED * word)
        a_first = np.maximum(a - overlap, self._a_rows * self._a.words * word)
        return a_first + (b + self._steps * (self.latency - word))

    def _hidden_stores(self) -> Any:
        """With one buffer, it also waits for each store, but for its queue and a block's start."""
        g, w, (m_tiles, _, n_tiles) = self.geometry, self.workload, self._tiles
        inner = self._time(self.c[0]) / ceil_div(g.tile_n, g.cols)
        last = self._time(self.c[1]) / ceil_div(_last_tile(w.n, g.tile_n), g.cols)
        queued = STORE_QUEUE * np.maximum(inner, last) + 2 * self._word_time
        return m_tiles * n_tiles * (queued + g.by_flow(np.minimum(g.tile_k, w.k), 0, 0))

    def _compute(self) -> Any:
        g, w = self.geometry, self.workload

        def blocks(size: Any, side: Any, streams: int) -> Any:
            """Along one axis: the count of blocks, or their period if it streams past them."""
            if not np.any(g.flow == streams):
                return ceil_div(size, side)
            padded = np.maximum(round_up(size, g.group), round_up(size, g.by_flow(1, 1, g.cols)))
            period = np.maximum(padded, g.block_gap)
            return g.by_flow(*(period if f == streams else ceil_div(size, side) for f in range(3)))

        m, k, n = (
            _over_tiles(extent, tile, blocks(tile, *how), blocks(_last_tile(extent, tile), *how))
            for extent, tile, *how in zip(
                (w.m, w.k, w.n), (g.tile_m, g.tile_k, g.tile_n), g.block, (WS, OS, IS), strict=True
            )
        )
        return m * k * n - g.block_gap  # less one gap, which the last block need not wait out

    @property
    def cycles(self) -> Any:
        from dse.kernels.gemm import pipeline

        g, w, (c, c_end) = self.geometry, self.workload, self.c
        cycles = pipeline.cycles(
            *(w.m, w.k, w.n, g.tile_m, g.tile_k, g.tile_n),
            *(g.flow, g.rows, g.cols, g.group, g.block_gap, g.drain),
            *(g.free_lead, g.buffers, g.store_lag, self.latency, self.rate),
            *(*self.a[0], *self.a[1], *self.b[0], *self.b[1]),
            *(c.words, c.cycles, c_end.words, c_end.cycles, *self.bias),
        )
        return np.maximum(cycles, self.least_cycles)
