"""Parameters, and the grid of designs that their values span."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, unknown
from dse.core.schema import Count, Section, Whole, whole_number

Value = int | float | bool | str
Params = dict[str, Any]
# Many designs at once: one array for each name. The arrays broadcast against each other, so a
# formula that reads few parameters costs little on a large grid.
Columns = dict[str, NDArray[Any]]

MAX_VALUES = 100_000


class _Range(Section):
    min: Whole
    max: Whole
    step: Count = 1


@dataclass(frozen=True)
class Parameter:
    """A design choice: one of `choices`, or else a whole number from `low` to `high`."""

    name: str
    doc: str
    choices: tuple[Value, ...] = ()
    low: int = 1
    high: int = 65_535

    @property
    def legal(self) -> str:
        words = ", ".join(str(choice).lower() for choice in self.choices)
        return words or f"{self.low} to {self.high:,}"

    def check(self, value: Any) -> Value:
        """The legal value that `value` spells."""
        if not self.choices:
            if self.low <= (number := whole_number(value)) <= self.high:
                return number
            raise SpecError(f"must be from {self.legal}, not {value}")
        for choice in self.choices:
            if str(value).lower() == str(choice).lower() or (
                np.isscalar(value) and value == choice
            ):
                return choice
        raise SpecError(f"must be one of {self.legal}, not {value!r}")

    def values(self, given: Any) -> list[Value]:
        """The values of a `space` entry: one value, a list, or `{min, max, step}`."""
        if isinstance(given, Mapping):
            span = _Range.parse(given)
            if span.min > span.max:
                raise SpecError(f"the range is empty: min {span.min} is above max {span.max}")
            given = range(span.min, span.max + 1, span.step)
            if self.choices and "step" not in span.model_fields_set:
                given = [choice for choice in self.choices if choice in given]
        elif isinstance(given, str) or not isinstance(given, Iterable):
            given = [given]
        values = [self.check(value) for value in itertools.islice(given, MAX_VALUES + 1)]
        if not values:
            raise SpecError(f"the range is empty; legal values are {self.legal}")
        if len(values) > MAX_VALUES:
            raise SpecError(f"has over {MAX_VALUES:,} values")
        return sorted(set(values), key=self.choices.index if self.choices else None)


def read_values(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Checks `name: values` entries, as in a spec's `space` or the arguments of a sweep."""
    by_name = {parameter.name: parameter for parameter in parameters}
    values: dict[str, list[Any]] = {}
    for key, entry in given.items():
        name = str(key).lower()
        try:
            if name not in by_name:
                raise SpecError(unknown("parameter", key, by_name))
            if name in values:
                raise SpecError(f"duplicate key {name!r}")
            if entry is not None:
                values[name] = by_name[name].values(entry)
        except SpecError as error:
            raise SpecError(error.cause, (str(key), *error.key)) from None
    return values


class Space:
    """Every combination of some values for each parameter. A point is a row of value indices."""

    def __init__(self, values: Mapping[str, list[Any]]) -> None:
        self.values = dict(values)
        self.axes: Columns = {name: np.array(axis) for name, axis in values.items()}
        self.shape = tuple(map(len, values.values()))
        self.size = math.prod(self.shape)

    @property
    def fixed(self) -> Params:
        return {name: axis[0] for name, axis in self.values.items() if len(axis) == 1}

    def columns(self, points: NDArray[np.int64]) -> Columns:
        return {name: axis[points[:, i]] for i, (name, axis) in enumerate(self.axes.items())}

    def params(self, point: Iterable[int]) -> Params:
        return {name: axis[i] for (name, axis), i in zip(self.values.items(), point, strict=True)}

    def point(self, params: Params) -> tuple[int, ...]:
        return tuple(axis.index(params[name]) for name, axis in self.values.items())

    def random(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Distinct points in random order: `count` of them, or all that there are."""
        if self.size >= 2**63:
            return rng.integers(self.shape, size=(count, len(self.shape)))
        flat = rng.choice(self.size, min(count, self.size), replace=False)
        return np.stack(np.unravel_index(flat, self.shape), axis=1)

    def neighbours(self, points: NDArray[np.int64]) -> NDArray[np.int64]:
        """The points, and all that are one step from them in one parameter."""
        unit = np.eye(len(self.shape), dtype=np.int64)
        moved = points[:, None] + np.vstack([unit[:1] * 0, unit, -unit])
        inside = np.clip(moved.reshape(-1, len(self.shape)), 0, np.array(self.shape) - 1)
        return distinct(inside)

    def blocks(self, limit: int, *, in_order: bool = False) -> Iterator["Block"]:
        """Covers the space with sub-grids of at most `limit` designs.

        Unless they must be `in_order`, the longest axes lie innermost, where NumPy is fastest.
        """
        order = sorted(range(len(self.shape)), key=None if in_order else self.shape.__getitem__)
        steps = list(self.shape)
        for axis in order:
            others = math.prod(steps) // steps[axis]
            steps[axis] = min(steps[axis], max(1, limit // others))
        starts = [range(0, length, step) for length, step in zip(self.shape, steps, strict=True)]
        for corner in itertools.product(*starts):
            columns = {}
            for i, (name, values) in enumerate(self.axes.items()):
                shape = [-1 if axis == i else 1 for axis in order]
                columns[name] = values[corner[i] : corner[i] + steps[i]].reshape(shape)
            yield Block(columns, np.array(corner), np.argsort(order))


@dataclass(frozen=True)
class Block:
    columns: Columns
    corner: NDArray[np.int64]
    dimension_of: NDArray[np.int64]  # for each parameter

    def points(self, where: tuple[NDArray[np.int64], ...]) -> NDArray[np.int64]:
        """The points of the space at these indices into the block's arrays."""
        return np.stack(where, axis=1)[:, self.dimension_of] + self.corner


def distinct(points: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorted, without repeats; several times faster than `np.unique(axis=0)`."""
    ordered = points[np.lexsort(points.T[::-1])]
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    return ordered[is_new]


def shape_of(columns: Columns) -> tuple[int, ...]:
    return np.broadcast_shapes(*(np.shape(column) for column in columns.values()))


def as_columns(params: Params) -> Columns:
    return {name: np.array([value]) for name, value in params.items()}
