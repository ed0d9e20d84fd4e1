"""The steps that a search takes from one design to the next."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.space import Space, distinct
from dse.kernels.aie.workload import AieWorkload
from dse.kernels.shared.arithmetic import ceil_div

_MAX_MOVES = 1 << 14  # along one axis


class TiledSpace(Space):
    """A grid is good only with a tile that pads it little, so the two also move together."""

    def __init__(self, values: dict[str, list[Any]], workload: AieWorkload) -> None:
        super().__init__(values)
        self._workload = workload

    def neighbours(self, points: NDArray[np.int64]) -> NDArray[np.int64]:
        regridded = (self._regridded(points, axis) for axis in "mkn")
        return distinct(np.vstack([super().neighbours(points), *regridded]))

    def _regridded(self, points: NDArray[np.int64], axis: str) -> NDArray[np.int64]:
        """Every grid along `axis`, with the least tile that takes no more passes than a point's."""
        names = f"grid_{axis}", f"tile_{axis}"
        grid, tile = map(list(self.axes).index, names)
        grids, tiles = (self.axes[name] for name in names)
        points = points[:: ceil_div(len(points) * len(grids) + 1, _MAX_MOVES)]
        shares = ceil_div(getattr(self._workload, axis), grids)
        passes = ceil_div(shares, tiles[points[:, [tile]]])
        moved = np.repeat(points[:, None], len(grids), axis=1)
        moved[..., grid] = np.arange(len(grids))
        moved[..., tile] = np.searchsorted(tiles, ceil_div(shares, passes))
        return moved.reshape(-1, len(self.axes))
