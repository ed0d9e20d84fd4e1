"""How far the fixed-point results are from float64."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.metrics import ERRORS, error_metric
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.stencil.recipe import Recipe

STEP_ERROR = error_metric("step_error", "Error in a step", "the largest, on quantised input")
METRICS = (*ERRORS, STEP_ERROR)

_SAMPLE_CELLS = 1 << 13
_SAMPLE_STEPS = 32


def sample_of(recipe: Recipe) -> tuple[tuple[int, ...], int]:
    """The size of the part of the grid, and the steps, on which the model estimates errors."""
    steps, sizes = min(recipe.steps, _SAMPLE_STEPS), list(recipe.shape)
    least = [axis.loss * steps + 1 for axis in recipe.axes]
    while math.prod(sizes) > _SAMPLE_CELLS and sizes != least:
        longest = max(range(len(sizes)), key=lambda axis: sizes[axis] - least[axis])
        sizes[longest] = (sizes[longest] + least[longest]) // 2
    return tuple(sizes), steps


class Accuracy:
    """On one grid. `graph` gives the arithmetic for a value of `frac_bits`."""

    def __init__(
        self, recipe: Recipe, x: NDArray[Any], steps: int, graph: Callable[[int], Node]
    ) -> None:
        self._recipe, self._x, self._steps, self._graph = recipe, x, steps, graph
        self._cells = recipe.cells(x)
        self.errors = cache(self._errors)

    @cached_property
    def _is_exact(self) -> bool:
        """If so, float64 has nothing to add, and could only lose the low bits of wide values."""
        r, (low, high) = self._recipe, self._recipe.out.span
        holds = r.meaning.places in range(r.out.frac + 1)
        holds = holds and low <= r.meaning.root.low and r.meaning.root.high <= high
        same = np.array_equal(r.cell.decode(self._cells), self._x)
        return holds and same and not r.rounds and self._fills == [a.fill for a in r.axes]

    @cached_property
    def _fills(self) -> list[float]:
        return [fill / 2**self._recipe.cell.frac for fill in self._recipe.fills]

    @cached_property
    def _first_truth(self) -> NDArray[Any]:
        r = self._recipe
        low, high = map(float, r.out.span)
        return np.asarray(r.in_floats(r.cell.decode(self._cells), 1, self._fills).clip(low, high))

    @cached_property
    def _last_truth(self) -> NDArray[Any]:
        last = self._recipe.in_floats(self._x, self._steps, [a.fill for a in self._recipe.axes])
        return np.asarray(np.nan_to_num(last).clip(-1e100, 1e100))

    def _misses(self, frac_bits: int, steps: int, truth: NDArray[Any]) -> NDArray[Any]:
        cells = self._recipe.stepped(self._graph(frac_bits), self._cells, steps)
        misses: NDArray[Any] = np.abs(self._recipe.out.decode(cells) - truth)
        return misses

    def step_error(self, frac_bits: int) -> float:
        # Rounded, so that float64's own noise does not push exactly one place past the bound.
        place = 2.0**-self._recipe.out.frac
        return round(float(self._misses(frac_bits, 1, self._first_truth).max()) / place, 6) * place

    def _errors(self, frac_bits: int) -> list[float]:
        """Those of `METRICS`."""
        if self._is_exact:
            return [0.0] * len(METRICS)
        misses = self._misses(frac_bits, self._steps, self._last_truth)
        rms = np.sqrt(np.square(misses).mean())
        return [float(misses.max()), float(rms), self.step_error(frac_bits)]
