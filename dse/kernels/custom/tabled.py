"""A design that the user has measured already: the table is an exact model of its rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import Infeasible, SpecError, under
from dse.core.kernel import ExternalKernel
from dse.core.metrics import Metrics
from dse.core.space import Columns, ListedSpace, Params, Space, as_column, shape_of
from dse.core.spec import Spec
from dse.kernels.custom.metrics import Names
from dse.kernels.custom.parameters import OwnParameter
from dse.kernels.custom.table import Table
from dse.kernels.custom.workload import CustomWorkload


class Tabled(ExternalKernel[CustomWorkload]):
    name = "custom"
    version = 1
    workload_type = CustomWorkload
    fidelities = ("model",)
    model_source = "measured"

    def adopt(self, spec: Spec) -> None:
        assert self.workload.table
        names = Names(spec)
        names.check(spec.space)
        table = Table(self.workload.table, list(map(str, spec.space)), names)
        with under("space"):
            self.parameters = tuple(OwnParameter.of(*item) for item in table.parameters.items())
            self._ranges = {
                p.name: p.values(set(table.parameters[p.name])) for p in self.parameters
            }
        self.metrics = names.metrics()
        self._designs, self._entries = list(table.rows), list(table.rows.values())
        self._row_of = {design: row for row, design in enumerate(self._designs)}
        # The last row stands for every design that the table lacks.
        self._entries.append(f"{self.workload.table.name} has no such row")
        rows = [entry if isinstance(entry, dict) else {} for entry in self._entries]
        texts = {name for row in rows for name, value in row.items() if isinstance(value, str)}
        columns = {
            name: np.array(
                [row.get(name, np.nan) for row in rows], object if name in texts else float
            )
            for name in dict.fromkeys([*names.needed, *(name for row in rows for name in row)])
        }
        self._columns = names.with_legal(columns, np.array([bool(row) for row in rows]))
        self._searched = self._designs

    def meant(self, fidelity: str) -> str:
        return "model"

    def ranges(self) -> dict[str, list[Any]]:
        return self._ranges

    def space(self, values: dict[str, list[Any]]) -> Space:
        places = [{value: i for i, value in enumerate(axis)} for axis in values.values()]
        points = [list(map(dict.get, places, design)) for design in self._designs]
        inside = [row for row, point in enumerate(points) if None not in point]
        if not inside:
            raise SpecError("no row of the table has these values")
        inside.sort(key=lambda row: not self._columns["legal"][row])
        self._searched = [self._designs[row] for row in inside]
        return ListedSpace(values, np.array([points[row] for row in inside]))

    def complete(self, given: Columns) -> Columns:
        """The rest come from the first row that has the given values."""
        names = list(self._ranges)
        known = [i for i, name in enumerate(names) if name in given]
        if len(known) == len(names):
            return given
        rows = reversed([*self._searched, *self._designs])
        first = {tuple(design[i] for i in known): design for design in rows}
        found = [first.get(key, self._searched[0]) for key in self._keys(given)]
        return {
            p.name: as_column([p.check(design[i]) for design in found]).reshape(
                shape_of(given) or 1
            )
            for i, p in enumerate(self.parameters)
        } | given

    def _keys(self, designs: Columns) -> Iterable[tuple[Any, ...]]:
        columns = np.broadcast_arrays(*(designs[name] for name in self._ranges if name in designs))
        return (
            zip(*(column.ravel().tolist() for column in columns), strict=True) if columns else [()]
        )

    def _rows(self, designs: Columns) -> NDArray[np.int64]:
        rows = [self._row_of.get(key, -1) for key in self._keys(designs)]
        return np.array(rows, np.int64).reshape(shape_of(designs))

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        rows = self._rows(designs)
        entries = [self._entries[row] for row in rows.ravel()]
        for reason in dict.fromkeys(entry for entry in entries if isinstance(entry, str)):
            yield np.reshape([entry != reason for entry in entries], rows.shape), reason

    def model(self, designs: Columns) -> Columns:
        rows = self._rows(designs)
        return {name: column[rows] for name, column in self._columns.items()}

    def figures(self, params: Params, fidelity: str) -> Metrics:
        entry = self._entries[self._row_of.get(tuple(params[name] for name in self._ranges), -1)]
        if isinstance(entry, str):
            raise Infeasible(entry)
        return Metrics(entry, dict.fromkeys(entry, "measured"))
