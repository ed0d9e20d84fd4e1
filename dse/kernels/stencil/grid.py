"""A grid's axes, and a rule's graph applied to a whole grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dse.kernels.shared.circuit.graph import Node, evaluator

_BLOCK = 1 << 16  # cells worked on at once, which keeps the rule's values in the cache
_PAD_MODES: dict[str, Any] = {"periodic": "wrap", "reflect": "symmetric", "edge": "edge"}


@dataclass(frozen=True)
class Axis:
    extent: int = 1
    window: int = 1
    anchor: int = 0
    mode: str = "open"  # nothing beyond the grid is read; or periodic, reflect, edge or constant
    fill: float = 0

    @classmethod
    def of(cls, extent: int, window: int, anchor: int, boundary: Any) -> "Axis":
        if window == 1 or boundary == "valid":
            return cls(extent, window)
        if isinstance(boundary, dict):
            return cls(extent, window, anchor, "constant", boundary["constant"])
        return cls(extent, window, anchor, "constant" if boundary == "causal" else boundary)

    @property
    def sides(self) -> tuple[int, int]:
        return self.anchor, self.window - 1 - self.anchor

    @property
    def reach(self) -> tuple[int, int]:
        """What hardware holds before and after a cell. A reflection can come from either side."""
        return (max(self.sides),) * 2 if self.mode == "reflect" else self.sides

    @property
    def wraps(self) -> bool:
        return self.mode == "periodic"

    @property
    def loss(self) -> int:
        """Cells that each step takes off the axis."""
        return self.window - 1 if self.mode == "open" else 0


def padded(grid: NDArray[Any], axes: Sequence[Axis], fills: Sequence[Any]) -> NDArray[Any]:
    for number, (axis, fill) in enumerate(zip(axes, fills, strict=True)):
        if axis.mode != "open":
            widths = [axis.sides if other == number else (0, 0) for other in range(len(axes))]
            if axis.mode == "constant":
                grid = np.pad(grid, widths, constant_values=fill)
            else:
                grid = np.pad(grid, widths, _PAD_MODES[axis.mode])
    return grid


class Sweep:
    """Applies a graph to each window of a grid: in float64 if `dtype` is that, and else exactly."""

    def __init__(
        self, root: Node, axes: Sequence[Axis], fills: Sequence[Any], dtype: DTypeLike
    ) -> None:
        self._axes, self._fills, self._dtype = axes, fills, np.dtype(dtype)
        self._evaluate = evaluator(root, len(axes), real=self._dtype.kind == "f")

    def __call__(self, grid: NDArray[Any]) -> NDArray[Any]:
        source = padded(grid, self._axes, self._fills)
        shape = [
            size - axis.window + 1 for size, axis in zip(source.shape, self._axes, strict=True)
        ]
        result = np.empty(shape, self._dtype)
        step = max(1, _BLOCK // math.prod(shape[1:]))
        for first in range(0, len(result), step):
            block = result[first : first + step]
            block[...] = self._block(
                source[first : first + step + self._axes[0].window], block.shape, first
            )
        return result

    def _block(self, source: NDArray[Any], shape: tuple[int, ...], first: int) -> Any:
        if source.itemsize == 1:
            source = source.astype(np.int16)  # once, rather than for each tap

        def leaf(node: Node) -> Any:
            if node.op == "tap":
                return source[*(slice(at, at + n) for at, n in zip(node.data, shape, strict=True))]
            places: NDArray[Any] = np.indices(shape, sparse=True)[node.data]
            return places + first * (node.data == 0)

        return self._evaluate(leaf)
