"""The user's `estimate` as a model: on whole columns if it works on them, or design by design."""

import math
import sys
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from dse.core.errors import DseError, Infeasible, SpecError
from dse.core.metrics import settings
from dse.core.space import Columns, Params, Space, shape_of
from dse.kernels.custom.function import Function
from dse.kernels.custom.metrics import VERDICTS, Names, plain

_PROBES = 16
_PROBE_S = 1
_BUDGET_S = 20
_LEAST_BUDGET = 100
_MOST_BUDGET = 10**6  # each of these designs is remembered


class Estimate:
    def __init__(self, function: Function, names: Names, space: Space) -> None:
        self._names, self._space = names, space
        self._call = function.caller(list(space.values))
        self._known: dict[tuple[Any, ...], dict[str, Any] | None] = {}

    def one(self, params: Params) -> dict[str, Any]:
        try:
            found = self._call(params)
        except DseError:
            raise
        except Exception as error:
            raise SpecError(f"estimate raised {error!r} for {settings(params)}") from error
        return self._names.figures(plain(found, "estimate"), params, "estimate")

    def many(self, designs: Columns) -> Columns:
        """With `legal`, which is false where it refuses a design."""
        shape = shape_of(designs)
        flat = {name: np.broadcast_to(designs[name], shape).ravel() for name in self._space.values}
        found = self._by_columns(flat) if self._probed[0] else None
        return {name: c.reshape(shape) for name, c in (found or self._by_design(flat)).items()}

    @property
    def budget(self) -> int:
        """A power of ten, so that a busier machine seldom searches differently."""
        by_columns, seconds, _ = self._probed
        budget = int(10 ** max(math.floor(math.log10(_BUDGET_S / max(seconds, 1e-9))), 0))
        return sys.maxsize if by_columns else min(max(budget, _LEAST_BUDGET), _MOST_BUDGET)

    @cached_property
    def _probed(self) -> tuple[bool, float, list[str]]:
        """Whether columns give what single designs do, a design's seconds, and the metrics."""
        space = self._space
        ends = np.array([np.array(space.shape) - 1, np.zeros(len(space.shape), int)])
        points = np.vstack([ends, space.random(_PROBES, np.random.default_rng(0))])
        rows: list[dict[str, Any] | None] = []
        times: list[float] = []
        while len(rows) < len(points) and (len(rows) < 4 or sum(times) < _PROBE_S):
            start = time.perf_counter()
            rows.append(self._remembered(space.params(points[len(rows)])))
            times.append(time.perf_counter() - start)
        single = self._stacked(rows, [])
        whole = self._by_columns(space.columns(points[: len(rows)])) or {}
        legal = single["legal"]
        agree = (
            whole.keys() == single.keys()
            and np.array_equal(whole["legal"], legal)
            and all(np.allclose(whole[n][legal], single[n][legal], 1e-9, 0) for n in single)
        )
        return agree, float(np.median(times)), [name for name in single if name != "legal"]

    def _by_columns(self, flat: Columns) -> Columns | None:
        """None if it fails on them, as a function with an `if` does."""
        with suppress(Exception), np.errstate(all="ignore"):
            found = self._call({name: column.copy() for name, column in flat.items()})
            shape, legal = shape_of(flat), np.ones(shape_of(flat), bool)
            columns = {}
            for name, value in self._names.returned(found, flat).items():
                if (column := np.broadcast_to(value, shape)).dtype.kind not in "biuf":
                    continue
                if name.lower() in VERDICTS:
                    legal &= column.astype(bool)
                else:
                    columns[name] = column.astype(float)
            return self._names.with_legal(columns, legal)
        return None

    def _by_design(self, flat: Columns) -> Columns:
        designs = zip(*(column.tolist() for column in flat.values()), strict=True)
        rows = [self._remembered(dict(zip(flat, values, strict=True))) for values in designs]
        return self._stacked(rows, self._probed[2] or self._names.needed * (not any(rows)))

    def _remembered(self, params: Params) -> dict[str, Any] | None:
        if (key := tuple(params.values())) not in self._known:
            try:
                self._known[key] = self.one(params)
            except Infeasible:
                self._known[key] = None
        return self._known[key]

    def _stacked(self, rows: list[dict[str, Any] | None], expected: list[str]) -> Columns:
        numbers = [{n: v for n, v in (row or {}).items() if not isinstance(v, str)} for row in rows]
        names = dict.fromkeys([*expected, *(name for row in numbers for name in row)])
        columns = {n: np.array([row.get(n, np.nan) for row in numbers], float) for n in names}
        return self._names.with_legal(columns, np.array([row is not None for row in rows], bool))
