"""Sums over a grid of designs that stay small for as long as they can."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class GridSum:
    """Most terms depend on few parameters. Those of one shape are added up as they come, and only
    `np.asarray` spreads them over the whole grid."""

    __array_ufunc__ = None  # so that NumPy leaves its operators to us

    def __init__(self, terms: Iterable[Any]) -> None:
        self._parts: dict[tuple[int, ...], Any] = {}
        for term in terms:
            shape = getattr(term, "shape", ())
            self._parts[shape] = self._parts[shape] + term if shape in self._parts else term

    def __add__(self, other: Any) -> "GridSum":
        more = other._parts.values() if isinstance(other, GridSum) else [other]
        return GridSum([*self._parts.values(), *more])

    __radd__ = __add__

    def __mul__(self, count: Any) -> "GridSum":
        return GridSum(part * count for part in self._parts.values())

    __rmul__ = __mul__

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        parts = sorted(self._parts.values(), key=np.size, reverse=True)
        hosts: list[Any] = []
        for part in parts:
            shape = np.shape(part)
            fits = [
                i
                for i, host in enumerate(hosts)
                if np.broadcast_shapes(host.shape, shape) == host.shape
            ]
            if fits:
                hosts[fits[-1]] = hosts[fits[-1]] + part  # the smallest that it fits in
            else:
                hosts.append(np.asarray(part))
        return np.asarray(sum(hosts[1:], hosts[0]), dtype)


def grid_sum(terms: Iterable[Any]) -> Any:
    """Plain, for a single design."""
    total: Any = 0
    for term in terms:
        total = total + (
            GridSum([term]) if isinstance(term, np.ndarray) and term.size > 1 else term
        )
    return total
