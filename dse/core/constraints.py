"""Constraints such as `lut <= 70%`."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dse.core.devices import Platform
from dse.core.errors import SpecError, choose
from dse.core.metrics import Metric

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_SPELLINGS = {"≤": "<=", "≥": ">=", "=": "=="}
_FORM = re.compile(rf"(\w+)\s*({'|'.join([*_OPERATORS, *_SPELLINGS])})\s*(\S+?)\s*(%?)")


@dataclass(frozen=True)
class Constraint:
    text: str
    metric: str
    operator: str
    limit: float  # for a metric that is a word, the word's index

    @property
    def sign(self) -> int:
        """1 if less is safer, -1 if more is, and 0 if neither."""
        return {"<": 1, ">": -1}.get(self.operator[0], 0)

    def holds(self, value: Any) -> Any:
        return _OPERATORS[self.operator](value, self.limit)

    def excess(self, value: Any) -> Any:
        """How far `value` misses, as a share of the limit; zero where it holds."""
        miss = np.abs(value - self.limit) / (abs(self.limit) or 1)
        return np.where(self.holds(value), 0.0, np.maximum(miss, 1e-9))


def constrained(text: str) -> str | None:
    """The metric that a constraint names, as it is spelled there."""
    return match[1] if (match := _FORM.fullmatch(text.strip())) else None


def parse_constraint(
    text: str, metrics: Mapping[str, Metric], platform: Platform[Any]
) -> Constraint:
    if not (match := _FORM.fullmatch(text.strip())):
        raise SpecError(f"{text!r:.60} is not like 'lut <= 70%' or 'latency_us < 500'")
    name, sign, limit, percent = match.groups()
    name, sign = choose("metric", name, metrics), _SPELLINGS.get(sign, sign)
    if words := metrics[name].words:
        if sign not in ("==", "!="):
            raise SpecError(f"{name} is a word, so it takes == or !=")
        return Constraint(text, name, sign, words.index(choose(name, limit, words)))
    try:
        number = float(limit)
    except ValueError:
        number = np.nan
    if not abs(number) < 1e200:  # so that a share of a device is finite too
        raise SpecError(f"{limit!r:.60} is not a number; write it like 1500, 1_500 or 1.5e3")
    if percent:
        wholes = platform.device.capacities | {"utilization": 1}
        if name not in wholes and not platform.device.capacities:
            raise SpecError("a percentage is of a device; name one as `device`")
        if name not in wholes:
            raise SpecError(f"{name} cannot be a percentage; only {', '.join(wholes)} can")
        number = number * wholes[name] / 100
    return Constraint(text, name, sign, number)


def device_limits(platform: Platform[Any], *, clocked: bool = True) -> list[Constraint]:
    """A design must fit the device and, where its Fmax is known, meet the clock."""
    device, clock = platform.device, platform.clock_mhz
    capacities = device.capacities
    return [
        *(Constraint(f"{n} <= {c} ({device.name})", n, "<=", c) for n, c in capacities.items()),
        *[Constraint(f"fmax_mhz >= {clock:g} (the clock)", "fmax_mhz", ">=", clock)] * clocked,
    ]
