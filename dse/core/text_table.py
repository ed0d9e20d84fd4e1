"""Delimited tables as people save them, with every row and column kept for error messages."""

import csv
import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, product
from pathlib import Path

from dse.core.errors import SpecError
from dse.core.reading import read_lines

MAX_BYTES = 4 << 20
MAX_LINES = 200_000
MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 100
MAX_HEAD = 1 << 16  # characters, up to the end of the header

ERROR_CELL = r"#(?:N/A|[A-Z/0]+[!?])"  # a spreadsheet's, such as #REF!

_SEPARATORS = ",;\t| "
_COMMENT = re.compile(rf"\s*(```|(?!#\d+\W|{ERROR_CELL})#)")  # but not #12
_END = "\ud800"  # never in UTF-8; it follows the last line, unless an open quote swallows it


def _number_form(point: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?P<mark>(?!\{point})[,. '\u2019_])\d{{3}}((?P=mark)\d{{3}})*"
    return re.compile(rf"[-+]?({groups}|\d+|(?=\{point}\d))(\{point}\d*)?(e[-+]?\d+)?")


_NUMBER_FORMS = {point: _number_form(point) for point in ".,"}


def reading(cell: str, point: str) -> float | None:
    """The finite number that a cell spells if `point` is its decimal mark."""
    try:
        value = float(cell if point == "." else "")  # most cells are plain, and this is quick
    except ValueError:
        text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-").removeprefix("'")
        if not (spelled := _NUMBER_FORMS[point].fullmatch(text)):
            return None
        value = float(text.replace(spelled["mark"] or "_", "").replace(point, "."))
    return value if math.isfinite(value) else None


def readings(cell: str) -> set[float]:
    """The numbers that a cell may mean: none for a word, and two for `1,024`."""
    return {value for point in ".," if (value := reading(cell, point)) is not None}


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def split_rows(lines: Iterable[str], separator: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty, without their padding."""
    lines = (line.replace("\ufeff", "").replace("\u200b", "") for line in lines)
    if separator == " ":
        lines = (line.replace("\t", " ").removeprefix("#") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = start + 1
    for raw in reader:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line, tuple(cells))
        line = start + reader.line_num + 1


def uncommented(lines: list[str]) -> list[str]:
    return ["\n" if _COMMENT.match(line) else line for line in lines]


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
        lines = read_lines(path, MAX_BYTES)
        if len(lines) > MAX_LINES:
            raise SpecError(f"has more than {MAX_LINES:,} lines", place=str(path))
        head = lines[: bisect(list(accumulate(map(len, lines))), MAX_HEAD)]
        # A comment is the header only if nothing else is.
        for source, separator in product((uncommented(head), head), _SEPARATORS):
            top = islice(split_rows(source, separator), MAX_TITLE_ROWS + 1)
            if header := next(filter(is_header, top), None):
                if len(header.cells) > MAX_COLUMNS:
                    raise SpecError(f"has more than {MAX_COLUMNS:,} columns", place=str(path))
                return cls(path, separator, header, lines)
        raise SpecError(f"has no header row; expected {wanted}", place=str(path))

    def rows(self) -> Iterator[Row]:
        """Those below the header, without comments and repeats of the header."""
        heading, *rest = self.lines[self.header.line - 1 :]
        body = uncommented(rest)
        row = self.header
        try:
            for row in split_rows([heading, *body, _END], self.separator, self.header.line - 1):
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
        for column in range(1, min(len(row.cells), MAX_COLUMNS + 1)):
            if self.header[column - 1] and not self.header[column] and readings(row[column]):
                cause = f"{row[column]!r:.60} has no heading; name its column, or look for a stray"
                raise self.error(f"{cause} {self.separator!r} in this row", row, column)
