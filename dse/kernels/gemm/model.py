"""The `model` fidelity's cycles, traffic and bound."""

from typing import Any

import numpy as np

from dse.core.devices import WORD, Platform
from dse.kernels.gemm.geometry import IS, OS, WS, Geometry
from dse.kernels.gemm.workload import GemmWorkload
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div, round_up
from dse.kernels.shared.traffic import longest, read_cost, tile_rows, write_cost

# The bounds, in the order of `Estimate.bound`.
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


class Estimate:
    """Of one design, or of columns of designs."""

    def __init__(self, workload: GemmWorkload, geometry: Geometry, platform: Platform) -> None:
        self.workload, self.geometry, self.latency = workload, geometry, platform.latency
        g, m, k, n = geometry, workload.m, workload.k, workload.n
        self.rate = platform.rate(8 * g.bus_bytes) / WORD
        self.a = tile_rows(read_cost, k, g.tile_k, g.a_word, g.in_bytes, g.bus_bytes)
        self.b = tile_rows(read_cost, n, g.tile_n, g.b_word, g.in_bytes, g.bus_bytes)
        self.c = tile_rows(write_cost, n, g.tile_n, g.cols, g.out_bytes, g.bus_bytes)

        # A is read once if K fits a tile, and B once if all of it does.
        m_tiles = ceil_div(m, g.tile_m)
        k_tiles = ceil_div(k, g.tile_k)
        n_tiles = ceil_div(n, g.tile_n)
        a_rows = np.where(k_tiles > 1, n_tiles, 1.0) * m
        b_rows = np.where(k_tiles * n_tiles > 1, m_tiles, 1.0) * k
        (a_words, a_cycles, _), (b_words, b_cycles, _), (c_words, c_cycles, _) = (
            [_over_tiles(extent, tile, *costs) for costs in zip(*rows, strict=True)]
            for extent, tile, rows in (
                (k, g.tile_k, self.a),
                (n, g.tile_n, self.b),
                (n, g.tile_n, self.c),
            )
        )
        read, self.bias = a_rows * a_words + b_rows * b_words, [0, 0, 0, 0]
        if g.stage:
            inner, last = tile_rows(read_cost, n, g.tile_n, g.cols, g.bias_bytes, g.bus_bytes)
            read = read + m_tiles * _over_tiles(n, g.tile_n, inner.words, last.words)
            self.bias = [x for row in (inner, last) for x in (row.words, row.cycles - row.linger)]
        read, written = np.rint(read), np.rint(m * c_words)
        self.dram_bytes = (read + written) * g.bus_bytes

        # What each part would take if it never waited for another.
        shared = (read + written) / self.rate
        compute, write = self._compute(), m * c_cycles
        bursts = a_rows * k_tiles + b_rows * n_tiles
        round_trips = np.maximum(bursts / OUTSTANDING, m_tiles / g.buffers * n_tiles * k_tiles) + 1
        busy = (
            compute,
            np.maximum(a_rows * a_cycles + b_rows * b_cycles, shared * (read >= written)),
            np.maximum(write, shared * (read < written)),
            round_trips * self.latency,
        )
        self.bound, _ = longest(busy)
        self.least_cycles = np.rint(np.maximum(compute, np.maximum(write, shared))) + self.latency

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
