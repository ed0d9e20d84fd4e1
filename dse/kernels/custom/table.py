"""A table of measured designs."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from dse.core.errors import SpecError, unknown
from dse.core.metrics import AREA, FMAX, TIMING
from dse.core.space import Value
from dse.core.text_table import ERROR_CELL, Row, TextTable, readings
from dse.kernels.custom.metrics import VERDICTS, Names
from dse.kernels.custom.parameters import RESERVED

MAX_CELLS = 2_000_000

_USUAL = {metric.name for metric in (*TIMING, *AREA, FMAX)} | set(VERDICTS)
_UNKNOWN = {"", "-", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf"}
_NO_VALUE = re.compile(rf"|nan|{ERROR_CELL}", re.IGNORECASE)
_FAILED = {"fail", "failed", "error", "timeout", "infeasible"}
_TRUTH = {"true": True, "false": False}
_VERDICT = _TRUTH | {"yes": True, "no": False, "1": True, "0": False, "": False}


class Table:
    """`rows` holds each design's metrics by its parameters' values, or why it has none."""

    def __init__(self, path: Path, parameters: list[str], names: Names) -> None:
        self._names = names
        self._text = text = _opened(path, [*parameters, *names.needed])
        self._body = list(text.rows())
        if not self._body:
            raise SpecError("has no rows below its header", place=str(path))
        if len(self._body) * len(text.header.cells) > MAX_CELLS:
            raise SpecError(f"has more than {MAX_CELLS:,} cells", place=str(path))
        self._headings = headings = [names.spelled(cell) for cell in text.header.cells]
        columns = {name: self._column(name) for name in parameters} or self._leading_columns()
        self.parameters = {name: self._settings(column) for name, column in columns.items()}
        others = [i for i, name in enumerate(headings) if name and i not in columns.values()]
        for name in names.needed:
            self._column(name)
        verdicts = [i for i in others if headings[i].lower() in VERDICTS]
        metrics = {
            headings[i]: self._figures(self._column(headings[i]))
            for i in others
            if i not in verdicts and headings[i] not in RESERVED
        }
        self.rows: dict[tuple[Any, ...], dict[str, Any] | str] = {}
        first: dict[tuple[Any, ...], int] = {}
        for i, design in enumerate(zip(*self.parameters.values(), strict=True)):
            row = self._body[i]
            figures = {name: column[i] for name, column in metrics.items() if column[i] is not None}
            lacks = [name for name in names.judged if name in metrics and name not in figures]
            entry: dict[str, Any] | str = figures
            if not all(self._verdict(row, column) for column in verdicts):
                entry = f"{path.name} says that it is not feasible"
            elif lacks:
                entry = f"{path.name} has no {lacks[0]} for it"
            line = first.setdefault(design, row.line)
            if self.rows.setdefault(design, entry) != entry:
                cause = f"has the same {', '.join(columns)} as row {line}, but other figures"
                raise text.error(f"{cause}; delete one, or name every parameter in `space`", row)

    def _column(self, name: str) -> int:
        header = self._text.header
        found = [i for i, cell in enumerate(header.cells) if cell.lower() == name.lower()]
        if len(found) > 1:
            found = [i for i in found if header[i] == name] or found
        if len(found) != 1:
            cause = f"has two columns {name!r}" if found else unknown("column", name, header.cells)
            raise self._text.error(cause, header)
        return found[0]

    def _leading_columns(self) -> dict[str, int]:
        """Those before the first metric that the spec names, or that dse's own kernels have."""
        columns = {}
        for name in self._headings:
            if name in self._names.judged or name.lower() in _USUAL:
                break
            if name and name not in RESERVED:
                columns[name] = self._column(name)
        if not columns:
            cause = "starts with a metric; name the parameters' columns in `space`"
            raise self._text.error(cause, self._text.header)
        return columns

    def _settings(self, column: int) -> list[Value]:
        cells = [row[column] for row in self._body]
        for row, cell in zip(self._body, cells, strict=True):
            if _NO_VALUE.fullmatch(cell):
                cause = f"a parameter needs a value, not {repr(cell) if cell else 'an empty cell'}"
                raise self._text.error(cause, row, column)
        if {cell.lower() for cell in cells} <= _TRUTH.keys():
            return [_TRUTH[cell.lower()] for cell in cells]
        rows = dict(zip(cells, self._body, strict=True))
        values = {c: self._number(row, column) if readings(c) else c for c, row in rows.items()}
        return [values[cell] for cell in cells]

    def _figures(self, column: int) -> list[Any]:
        """Text is kept only for a metric that nothing is judged on."""
        judged = self._headings[column] in self._names.judged
        figures: list[Any] = []
        for row in self._body:
            word = row[column].lower()
            if word in _UNKNOWN or (word in _FAILED if judged else _NO_VALUE.fullmatch(word)):
                figures.append(None)
            elif word in _TRUTH:
                figures.append(_TRUTH[word])
            else:
                figures.append(
                    self._number(row, column) if judged or readings(word) else row[column]
                )
        return figures

    def _number(self, row: Row, column: int) -> int | float:
        if (cell := row[column]).isascii() and cell.isdigit() and len(cell) < 19:
            return int(cell)
        number = self._text.number(row, column)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    def _verdict(self, row: Row, column: int) -> bool:
        with suppress(KeyError):
            return _VERDICT[row[column].lower()]
        raise self._text.error(f"must be true or false, not {row[column]!r:.60}", row, column)


def _opened(path: Path, named: list[str]) -> TextTable:
    """The header has all of the spec's names; failing that, one with any shows what is amiss."""
    wanted = {name.lower() for name in named}

    def read(least: int) -> TextTable:
        def is_header(row: Row) -> bool:
            return len(row.cells) > 1 and len(wanted & {c.lower() for c in row.cells}) >= least

        return TextTable.read(path, is_header, f"the columns {', '.join(named)}")

    with suppress(SpecError):
        return read(len(wanted))
    return read(1)
