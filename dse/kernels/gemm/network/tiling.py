"""The best tiling of each run on each design, by the model, and a quick bound on its cost."""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import WORD, Platform
from dse.core.space import Columns, shape_of
from dse.kernels.gemm.geometry import Geometry
from dse.kernels.gemm.model import Estimate
from dse.kernels.gemm.network.workload import Sizes
from dse.kernels.gemm.workload import Arithmetic, GemmWorkload
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import records

TILES = ("tile_m", "tile_k", "tile_n")
_FEWEST = 9  # pairs in a call: with fewer, the model would run as plain Python
_MOST = 1024  # so that the model's arrays stay in the cache


class Tiled(NamedTuple):
    """One run of each size on each design, as arrays of designs × sizes."""

    tile_m: NDArray[Any]
    tile_k: NDArray[Any]
    tile_n: NDArray[Any]
    cycles: NDArray[Any]
    dram_bytes: NDArray[Any]
    bound: NDArray[Any]


class Tiler:
    def __init__(self, arithmetic: Arithmetic, platform: Platform, sizes: list[Sizes]) -> None:
        self._arithmetic, self._platform = arithmetic, platform
        self._sizes = np.array(sizes)

    def _geometry(self, designs: Columns) -> Geometry:
        return Geometry(self._arithmetic, self._platform.device, designs)

    def best(self, designs: Columns) -> Tiled:
        """`designs` are flat columns of one length."""
        shape = (*shape_of(designs), len(self._sizes))
        count = shape[0] * shape[1]
        parts = []
        for pairs in np.array_split(np.arange(max(count, _FEWEST)) % count, ceil_div(count, _MOST)):
            design, size = np.divmod(pairs[:, None], len(self._sizes))
            columns = {name: column[design] for name, column in designs.items()}
            parts.append(self._best(columns, Sizes(*self._sizes.T[:, size])))
        return Tiled(*(np.hstack(part)[:count].reshape(shape) for part in zip(*parts, strict=True)))

    def _best(self, designs: Columns, sizes: Sizes) -> list[NDArray[Any]]:
        from dse.kernels.gemm.network.shortlist import PAIR, shortlist

        g, platform = self._geometry(designs), self._platform
        known = (
            vars(g)
            | sizes._asdict()
            | {f"block_{a}": b for a, b in zip("mkn", g.block, strict=True)}
        )
        known |= {"latency": platform.latency, "rate": platform.rate(designs["bus_bits"]) / WORD}
        tiles = shortlist(records(PAIR, known).ravel()).transpose(2, 0, 1).copy()
        tiled = self._geometry(designs | dict(zip(TILES, tiles, strict=True)))
        estimate = Estimate(cast(GemmWorkload, sizes), tiled, platform)
        cycles = np.maximum(estimate.cycles, self._least(g, sizes)[0])
        chosen = np.arange(len(cycles)), np.lexsort([estimate.dram_bytes, cycles])[:, 0]
        return [column[chosen] for column in (*tiles, cycles, estimate.dram_bytes, estimate.bound)]

    def least(self, designs: Columns) -> Iterator[tuple[Any, Any]]:
        """For each size, the cycles and bytes that no tiling beats. `designs` may be a grid."""
        geometry = self._geometry(designs)
        return (self._least(geometry, Sizes(*sizes)) for sizes in self._sizes)

    def _least(self, g: Geometry, sizes: Sizes) -> tuple[Any, Any]:
        m, k, n = (1.0 * size for size in sizes)
        compute = 1.0
        for size, block, tile in zip(sizes, g.block, (g.tile_m, g.tile_k, g.tile_n), strict=True):
            compute = compute * ceil_div(size, np.minimum(block, tile))
        # No tiles read A and B less often than the largest.
        a = m * k * np.where(k > g.tile_k, np.ceil(n / g.tile_n), 1)
        b = k * n * np.where((k > g.tile_k) | (n > g.tile_n), np.ceil(m / g.tile_m), 1)
        read, written = (a + b) * g.in_bytes, m * n * g.out_bytes
        bandwidth = self._platform.rate(8 * g.bus_bytes) / WORD * g.bus_bytes
        loading = read / np.minimum(bandwidth, g.bus_bytes)
        memory = np.maximum(
            (read + written) / bandwidth, np.maximum(loading, written / g.bus_bytes)
        )
        # With one buffer, loading and computing take turns.
        return np.floor(np.maximum(compute + loading * (g.buffers == 1), memory)), read + written
