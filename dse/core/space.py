"""Parameters, and the grid of designs that their values span."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under, unknown
from dse.core.schema import Count, Section, Whole, whole_number
from dse.core.yaml_file import parse_value

Value = int | float | bool | str
Params = dict[str, Any]
# Many designs at once: one array for each name. The arrays broadcast against each other, so a
# formula that reads few parameters costs little on a large grid.
Columns = dict[str, NDArray[Any]]

MAX_VALUES = 100_000

_NUMBER = r"\s*([-+]?\.?\d[\d._]*(?:[eE][-+]?\d+)?)\s*"
_SPATIAL = re.compile(rf"(?:{_NUMBER})?\({_NUMBER}->(?:{_NUMBER}->)?{_NUMBER}\)")


def spatial_range(given: Any) -> tuple[Any, Any]:
    """Spatial's `16 (1 -> 1 -> 16)` as (default, `{min, max, step}`); else (None, `given`)."""
    if not isinstance(given, str) or "->" not in given or "(" not in given:
        return None, given
    if not (match := _SPATIAL.fullmatch(given.strip())):
        raise SpecError(
            f"{given!r:.60} is not like '16 (1 -> 1 -> 16)': default (min -> step -> max)"
        )
    default, low, step, high = (text and parse_value(text) for text in match.groups())
    return default, {"min": low, "max": high} | ({} if step is None else {"step": step})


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
            raise SpecError(f"must be from {self.legal}, not {value!s:.60}")
        for choice in self.choices:
            if str(value).lower() == str(choice).lower() or (
                np.isscalar(value) and value == choice
            ):
                return choice
        raise SpecError(f"must be one of {self.legal}, not {value!r:.60}")

    def values(self, given: Any) -> list[Value]:
        """The values of a `space` entry: one value, a list, or a range."""
        given = spatial_range(given)[1]
        if isinstance(given, Mapping):
            span = _Range.parse(given)
            if span.min > span.max:
                raise SpecError(f"the range is empty: min {span.min} is above max {span.max}")
            given = range(span.min, span.max + 1, span.step)
            if self.choices and "step" not in span.model_fields_set:
                # A range would compare any other choice with each of its values.
                given = [c for c in self.choices if isinstance(c, int) and int(c) in given]
        elif isinstance(given, np.ndarray):
            given = np.atleast_1d(given)
        elif isinstance(given, str | bytes) or not isinstance(given, Iterable):
            given = [given]
        values = [self.check(value) for value in itertools.islice(given, MAX_VALUES + 1)]
        if not values:
            raise SpecError(f"the range is empty; legal values are {self.legal}")
        if len(values) > MAX_VALUES:
            raise SpecError(f"has over {MAX_VALUES:,} values")
        return sorted(set(values), key=self.choices.index if self.choices else None)


def spelled(key: Any, names: Iterable[str]) -> str:
    """The parameter that `key` names. Letter case matters only if it tells names apart."""
    known = list(names)
    alike = [name for name in known if name.lower() == str(key).lower()]
    if key not in known and len(alike) != 1:
        raise SpecError(unknown("parameter", key, known), (str(key),))
    return str(key) if key in known else alike[0]


def read_defaults(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> Params:
    """The defaults that a spec's `space` states."""
    by_name = {parameter.name: parameter for parameter in parameters}
    defaults = {}
    for key, entry in given.items():
        name = spelled(key, by_name)
        with under(str(key)):
            if (default := spatial_range(entry)[0]) is not None:
                defaults[name] = by_name[name].check(default)
    return defaults


def read_values(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Checks `name: values` entries, as in a spec's `space` or the arguments of a sweep."""
    by_name = {parameter.name: parameter for parameter in parameters}
    values: dict[str, list[Any]] = {}
    for key, entry in given.items():
        name = spelled(key, by_name)
        with under(str(key)):
            if name in values:
                raise SpecError(f"duplicate key {name!r}")
            if entry is not None:
                values[name] = by_name[name].values(entry)
    return values


class Space:
    """Every combination of some values for each parameter. A point is a row of value indices."""

    def __init__(self, values: Mapping[str, list[Any]]) -> None:
        self.values = dict(values)
        self.axes: Columns = {name: as_column(axis) for name, axis in values.items()}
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


class ListedSpace(Space):
    """Only the `listed` points of a grid, which may be far too large to walk."""

    def __init__(self, values: Mapping[str, list[Any]], listed: NDArray[np.int64]) -> None:
        super().__init__(values)
        self.listed, self.size = listed, len(listed)

    def random(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        return self.listed[rng.choice(self.size, min(count, self.size), replace=False)]

    def neighbours(self, points: NDArray[np.int64]) -> NDArray[np.int64]:
        """All of them, since a step along the grid may reach none."""
        return self.listed

    def blocks(self, limit: int, *, in_order: bool = False) -> Iterator[Block]:
        for start in range(0, self.size, limit):
            points = self.listed[start : start + limit]
            yield _ListedBlock(self.columns(points), points[0], np.zeros_like(points[0]), points)


@dataclass(frozen=True)
class _ListedBlock(Block):
    listed: NDArray[np.int64]

    def points(self, where: tuple[NDArray[np.int64], ...]) -> NDArray[np.int64]:
        return self.listed[where]


def distinct(points: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorted, without repeats; several times faster than `np.unique(axis=0)`."""
    ordered = points[np.lexsort(points.T[::-1])]
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    return ordered[is_new]


def shape_of(columns: Columns) -> tuple[int, ...]:
    return np.broadcast_shapes(*(np.shape(column) for column in columns.values()))


def as_column(values: list[Any]) -> NDArray[Any]:
    """Each value keeps its type: NumPy alone would make text of the 4 in `[auto, 4]`."""
    return np.array(values, object if len(set(map(type, values))) > 1 else None)


def as_columns(params: Params) -> Columns:
    return {name: np.array([value]) for name, value in params.items()}


def even_step(values: list[Any]) -> int | None:
    """The step between whole numbers that are evenly spaced."""
    if any(type(value) is not int for value in values):
        return None
    steps = set(np.diff(values).tolist())
    return steps.pop() if len(steps) == 1 else None
