"""The user's own metrics."""

import math
import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.constraints import constrained
from dse.core.errors import Infeasible, SpecError
from dse.core.metrics import Metric
from dse.core.space import Columns, Params
from dse.core.spec import Spec
from dse.kernels.custom.parameters import RESERVED

VERDICTS = ("feasible", "valid")  # the second is HyperMapper's word


def plain(found: Any, source: str) -> dict[str, Any]:
    """What a function returned, as values that JSON can hold."""
    if not hasattr(found, "items"):
        cause = "must return a mapping of metrics, such as {'cycles': 100}"
        raise SpecError(f"{source} {cause}, not {found!r:.60}")
    return {str(name): _plain(value) for name, value in found.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.size == 1:
        value = value.item()
    if value is None or isinstance(value, int | float):
        return value
    return float(value) if isinstance(value, numbers.Real | Decimal) else str(value)


class Names:
    """The metrics that a spec names, or its device limits. They match in any letter case."""

    def __init__(self, spec: Spec) -> None:
        if not (spec.minimize or spec.maximize):
            raise SpecError("is required, or `maximize`: the metrics to search on", ("minimize",))
        if spec.calibration:
            raise SpecError("corrects dse's own models, not yours", ("calibration",))
        limited = [*spec.device.capacities, *["fmax_mhz"] * (spec.clock_mhz is not None)]
        named = [*spec.minimize, *spec.maximize, *filter(None, map(constrained, spec.constraints))]
        self._spelling = {n.strip().lower(): n.strip() for n in reversed([*limited, *named])}
        self.needed = list(dict.fromkeys(map(self.spelled, named)))
        self.judged = list(dict.fromkeys([*self.needed, *limited]))
        self._signs = {self.spelled(name): 1 for name in [*spec.device.capacities, *spec.minimize]}
        self._signs |= {self.spelled(name): -1 for name in spec.maximize}

    def spelled(self, name: Any) -> str:
        return self._spelling.get(str(name).strip().lower(), str(name))

    def metrics(self) -> tuple[Metric, ...]:
        return tuple(
            Metric(name, name, "your own", whole=False, sign=self._signs.get(name, 0))
            for name in self.judged
        )

    def check(self, parameters: Iterable[str]) -> None:
        for name in self.needed:
            if name in (*parameters, *RESERVED) or name.lower() in VERDICTS:
                cause = "a parameter" if name in parameters else "a column of the results"
                raise SpecError(f"{name} is {cause}; objectives and constraints take metrics")

    def returned(self, found: Mapping[str, Any], parameters: Iterable[str]) -> dict[str, Any]:
        """A function's mapping, under our spellings and without any parameters that it repeats."""
        named = {self.spelled(name): value for name, value in found.items()}
        return {n: value for n, value in named.items() if n not in (*parameters, "legal", "trial")}

    def figures(self, found: dict[str, Any], params: Params, source: str) -> dict[str, Any]:
        """One design's metrics, from `plain` values. What is None or not finite is unknown."""
        figures = {}
        for name, value in self.returned(found, params).items():
            if name.lower() in VERDICTS:
                if not value:
                    raise Infeasible(f"{source} says that it is not {name}")
            elif value is None or (isinstance(value, float) and not math.isfinite(value)):
                if name in self.judged:
                    raise Infeasible(f"{source} gave {value} for {name}")
            elif isinstance(value, str) and name in self.judged:
                raise SpecError(f"{source} must give a number for {name}, not {value!r:.60}")
            else:
                figures[name] = value
        return figures

    def with_legal(self, columns: Columns, legal: NDArray[np.bool_]) -> Columns:
        """A design that cannot be judged is not legal, and has zeros that a front can compare."""
        judged = columns.keys() & set(self.judged)
        for name in judged:
            legal = legal & np.isfinite(columns[name])
        return columns | {n: np.where(legal, columns[n], 0) for n in judged} | {"legal": legal}
