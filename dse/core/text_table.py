"""Delimited tables as people save them, with every row and column kept for error messages."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from dse.core.errors import SpecError

MAX_BYTES = 4 << 20
MAX_TITLE_ROWS = 100

_SEPARATORS = ",;\t| "
_COMMENT = re.compile(r"\s*#(?!\d+\W|N/A|[A-Z/0]+[!?])")  # but not #12 or a spreadsheet's #REF!
_END = "\ud800"  # never in UTF-8; it follows the last line, unless an open quote swallows it


def _reading(text: str, point: str) -> float | None:
    """The number that `text` spells if `point` is its decimal mark."""
    groups = rf"[1-9]\d{{0,2}}(?P<mark>(?!\{point})[,. '\u2019_])\d{{3}}((?P=mark)\d{{3}})*"
    spelled = re.fullmatch(rf"[-+]?({groups}|\d+|(?=\{point}\d))(\{point}\d*)?(e[-+]?\d+)?", text)
    if not spelled:
        return None
    value = float(text.replace(spelled["mark"] or "_", "").replace(point, "."))
    return value if math.isfinite(value) else None


def readings(cell: str) -> set[float]:
    """The numbers that a cell may mean: none for a word, and two for `1,024`."""
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").removeprefix("'")
    return {value for point in ".," if (value := _reading(text, point)) is not None}


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def _rows(lines: list[str], separator: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty, without their padding."""
    if separator == " ":
        lines = [line.replace("\t", " ").removeprefix("#") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = start + 1
    for raw in reader:
        cells = [cell.replace("\ufeff", "").replace("\u200b", "").strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, tuple(cells))
        line = start + reader.line_num + 1


def _uncommented(lines: list[str]) -> list[str]:
    return ["\n" if _COMMENT.match(line) else line for line in lines]


def _lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
        if len(source) > MAX_BYTES:
            raise SpecError(f"larger than {MAX_BYTES >> 20} MiB", place=str(path))
        return list(io.StringIO(source.decode("utf-8-sig"), newline=None))
    except OSError as error:
        raise SpecError(f"cannot be read: {error.strerror}", place=str(path)) from None
    except UnicodeDecodeError:
        raise SpecError("not UTF-8 text; save it as CSV UTF-8", place=str(path)) from None


@dataclass(frozen=True)
class TextTable:
    """Columns count from 0 in code, and from 1 in messages."""

    path: Path
    separator: str
    header: Row
    lines: list[str]

    @classmethod
    def read(cls, path: Path, is_header: Callable[[Row], bool], wanted: str) -> "TextTable":
        """The separator is the one that yields a header; `wanted` describes that to the user."""
        lines = _lines(path)
        # A comment is the header only if nothing else is.
        for source, separator in product((_uncommented(lines), lines), _SEPARATORS):
            try:
                top = islice(_rows(source, separator), MAX_TITLE_ROWS + 1)
                if header := next(filter(is_header, top), None):
                    return cls(path, separator, header, lines)
            except csv.Error as error:
                raise SpecError(f"not a table: {error}", place=str(path)) from None
        raise SpecError(f"has no header row; expected {wanted}", place=str(path))

    def rows(self) -> Iterator[Row]:
        """Those below the header, without comments and repeats of the header."""
        heading, *rest = self.lines[self.header.line - 1 :]
        body = _uncommented(rest)
        row = self.header
        try:
            for row in _rows([heading, *body, _END], self.separator, self.header.line - 1):
                if row[0] == _END:
                    return
                if row.cells[-1].endswith(_END):
                    break
                if row.cells != self.header.cells:
                    self._check_width(row)
                    yield row
        except csv.Error as error:
            raise self.error(f"what follows is not a table: {error}", row) from None
        raise self.error("a quote is never closed", row)

    def number(self, row: Row, column: int, *, whole: bool = False) -> float:
        cell = row[column]
        values = readings(cell)
        if len(values) > 1 and self.separator == ",":  # the comma is taken, so `.` is the point
            values = {max(values) if "," in cell else min(values)}
        values = {value for value in values if value.is_integer() or not whole}
        if len(values) > 1:
            cause = f"{cell!r} may be {min(values):g} or {max(values):g}; write the one you mean"
            raise self.error(cause, row, column)
        if not values:
            found = f"{cell!r:.60}" if cell else "an empty cell"
            raise self.error(f"must be a {'whole ' * whole}number, not {found}", row, column)
        return values.pop()

    def error(self, cause: str, row: Row, column: int | None = None) -> SpecError:
        where = f"row {row.line}"
        if column is not None:
            title = self.header[column] if row is not self.header else ""
            where += f", column {column + 1}" + (f" ({title:.40})" if title else "")
        return SpecError(f"{where}: {cause}", place=str(self.path))

    def _check_width(self, row: Row) -> None:
        """A number that spills past the headings means that the cells before it have moved."""
        for column in range(1, len(row.cells)):
            if self.header[column - 1] and not self.header[column] and readings(row[column]):
                cause = f"{row[column]!r:.60} has no heading; name its column, or look for a stray"
                raise self.error(f"{cause} {self.separator!r} in this row", row, column)
