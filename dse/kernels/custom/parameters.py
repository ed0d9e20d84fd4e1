"""The user's own parameters, whose types follow from their values."""

import itertools
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from dse.core.errors import SpecError
from dse.core.schema import Section, whole_number
from dse.core.space import MAX_VALUES, Parameter, Value, spatial_range

RESERVED = ("feasible", "legal", "trial")  # columns of our own tables


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _value(given: Any) -> Value:
    value = given.item() if isinstance(given, np.generic) else given
    if not isinstance(value, int | float | str):
        raise SpecError(f"must be a number, true, false or text, not {value!r:.60}")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise SpecError("must be of a size below 2^63")
    if isinstance(value, float) and not math.isfinite(value):
        raise SpecError(f"must be finite, not {value}")
    return value


def _number(given: Any) -> Any:
    if isinstance(given, str):
        with suppress(ValueError):
            given = float(given)  # a number in quotes
    if not is_number(value := _value(given)):
        raise SpecError(f"must be a number, not {given!r:.60}")
    return value


class _Range(Section):
    min: Annotated[Any, BeforeValidator(_number)]
    max: Annotated[Any, BeforeValidator(_number)]
    step: Annotated[Any, BeforeValidator(_number)] = 1

    def values(self) -> Iterable[Value]:
        given = (self.min, self.max, self.step)
        kind = float if float in map(type, given) else int
        if kind is float and "step" not in self.model_fields_set:
            raise SpecError("a range of fractions needs a step")
        if self.step <= 0:
            raise SpecError(f"must be above 0, not {self.step}", ("step",))
        if self.min > self.max:
            raise SpecError(f"the range is empty: min {self.min} is above max {self.max}")
        low, high, step = (Fraction(str(number)) for number in given)  # so 0.1 + 0.2 is 0.3
        if (count := (high - low) // step + 1) > MAX_VALUES:
            raise SpecError(f"has over {MAX_VALUES:,} values")
        if kind is int:
            return range(self.min, self.max + 1, self.step)
        return (float(low + i * step) for i in range(count))


def listed(given: Any) -> list[Value]:
    """The values of a `space` entry, as they were typed."""
    given = spatial_range(given)[1]
    if isinstance(given, Mapping):
        given = _Range.parse(given).values()
    elif isinstance(given, np.ndarray):
        given = np.atleast_1d(given)
    elif isinstance(given, str | bytes) or not isinstance(given, Iterable):
        given = [given]
    elif isinstance(given, set | frozenset):
        given = sorted(given, key=str)
    values = list(map(_value, itertools.islice(given, MAX_VALUES + 1)))
    if not 0 < len(values) <= MAX_VALUES:
        raise SpecError(f"has over {MAX_VALUES:,} values" if values else "has no values")
    return values


@dataclass(frozen=True)
class OwnParameter(Parameter):
    """One of `choices`, or else any number of its `kind`."""

    kind: type = int

    @classmethod
    def of(cls, name: Any, values: list[Value]) -> "OwnParameter":
        if not isinstance(name, str) or not name:
            raise SpecError(f"a parameter's name must be text, not {name!r}; put it in quotes")
        if name in RESERVED:
            raise SpecError(f"{name!r} is a column of the results; choose another name")
        kinds = set(map(type, values))
        if kinds <= {int, float}:
            return cls(name, "", kind=float if float in kinds else int)
        return cls(name, "", (False, True) if kinds == {bool} else tuple(dict.fromkeys(values)))

    def check(self, value: Any) -> Value:
        if not self.choices:
            number = _number(value)
            return whole_number(number) if self.kind is int else float(number)
        return value if isinstance(value, str) and value in self.choices else super().check(value)

    def values(self, given: Any) -> list[Value]:
        values = set(map(self.check, listed(given)))
        return [choice for choice in self.choices if choice in values] or sorted(values)
