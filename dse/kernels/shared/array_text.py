"""A matrix of numbers, saved as delimited text."""

import csv
import re
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError
from dse.core.text_table import (
    ERROR_CELL,
    MAX_TITLE_ROWS,
    Row,
    reading,
    split_rows,
    uncommented,
)

_WORDS = {"true": 1.0, "false": 0.0, "nan": np.nan, "inf": np.inf, "-inf": -np.inf}
_WORDS["-infinity"] = -np.inf  # an attention mask, as JavaScript and Java print it
_GAP = re.compile(rf"(?i:n/?a|null|none)|{ERROR_CELL}")


def parse_matrix(lines: list[str]) -> NDArray[Any]:
    """One decimal mark serves the whole table, so any cell may settle what `1.024` means."""
    lines = uncommented(lines)
    wordy = (line.rstrip() for line in reversed(lines) if re.search(r"\w", line))
    last = next(wordy, "")
    separator = next((mark for mark in ";\t|," if mark in last), " ")
    try:
        start = _first_line(split_rows(lines, separator)) - 1
        return _certain(lambda: split_rows(islice(lines, start, None), separator, start), separator)
    except csv.Error as error:
        raise SpecError(f"not a table: {error}") from None


def _cell(row: Row, column: int) -> str:
    return f"line {row.line}, column {column + 1}: {row[column]!r:.60}"


def _value(cell: str, point: str) -> float | None:
    value = reading(cell, point)
    return _WORDS.get(cell.lower()) if value is None else value


def _is_heading(row: Row) -> bool:
    """It starts with a word, and at least half of it is words."""
    is_word = [
        _value(cell, ".") is None and _value(cell, ",") is None and not _GAP.fullmatch(cell)
        for cell in row.cells[:100]
    ]
    return is_word[0] and 2 * sum(is_word) >= len(is_word)


def _first_line(rows: Iterator[Row]) -> int:
    """Of the numbers. pandas numbers its rows and columns, and those must not pass for data."""
    above = None
    for row in islice(rows, MAX_TITLE_ROWS + 1):
        if _is_heading(row):
            above = row
            continue
        below, width = next(rows, row), len(row.cells)
        has_index = above and not above[0] and len(above.cells) == width
        counting = tuple(map(str, range(width)))
        has_header = row.cells == counting and all("." in cell for cell in below.cells)
        if has_index or (width > 1 and (has_header or row.cells == ("", *counting[:-1]))):
            raise SpecError(
                f"line {row.line} seems to hold the labels of rows or columns; "
                "save only the values, as with to_csv(index=False, header=False)"
            )
        return row.line
    raise SpecError(f"it is empty: it has no numbers in its first {MAX_TITLE_ROWS} rows")


def _certain(rows: Callable[[], Iterator[Row]], separator: str) -> NDArray[Any]:
    """The matrix that every decimal mark which suits the table agrees on."""
    has_commas = separator == ";" or any("," in "".join(row.cells) for row in rows())
    attempts = [_attempt(rows(), point) for point in (".," if has_commas else ".")]
    matrices = [found for found in attempts if isinstance(found, np.ndarray)]
    if not matrices:
        furthest = max(attempts, key=lambda found: (found[0].line, found[1]))
        raise SpecError(
            f"{_cell(*furthest)} is not a number{', as the others spell them' * has_commas}"
        )
    one, other = matrices[0], matrices[-1]
    if (differs := (one != other) & ~np.isnan(one)).any():
        index, column = divmod(int(differs.argmax()), one.shape[1])
        row = next(islice(rows(), index, None))
        raise SpecError(f"{_cell(row, column)} may be thousands or a decimal; respell it")
    return one


def _attempt(rows: Iterator[Row], point: str) -> NDArray[Any] | tuple[Row, int]:
    """The matrix, or else the row and column of the first cell that is not a number."""
    matrix, width = array("d"), 0
    for row in rows:
        values: list[Any] = [_value(cell, point) for cell in row.cells]
        if None in values:
            return row, values.index(None)
        if len(values) != (width := width or len(values)):
            raise SpecError(f"it is ragged: line {row.line} has {len(values)} values, not {width}")
        matrix.extend(values)
    return np.frombuffer(matrix).reshape(-1, width)
