"""The columns of a table of designs, as figures use them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dse.core import theme
from dse.core.errors import choose
from dse.core.metrics import show


def named(table: pd.DataFrame, name: str) -> str:
    return choose("column", name, table.columns)


def title(table: pd.DataFrame, name: str) -> str:
    return str(table.attrs.get("titles", {}).get(name, name))


def values(column: "pd.Series[Any]") -> NDArray[Any]:
    """Numbers, or else words."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float)
    return np.array([show(value) for value in column], object)


def positions(column: "pd.Series[Any]") -> tuple[NDArray[Any], dict[str, Any]]:
    """A column as places along a linear scale, with the ticks that name them."""
    found = values(column)
    if found.dtype == object:
        words, codes = np.unique(found, return_inverse=True)
        return codes, {"tickvals": list(range(len(words))), "ticktext": list(words)}
    if theme.wants_log(found):
        ticks = theme.log_ticks(found)
        ticks = ticks[(np.nanmin(found) <= ticks) & (ticks <= np.nanmax(found))]
        return np.log10(found), {"tickvals": np.log10(ticks), "ticktext": list(map(show, ticks))}
    return found, {}


def colour_bar(text: str, ticks: dict[str, Any]) -> dict[str, Any]:
    return {"title": {"text": text, "side": "right"}, "thickness": 12, "outlinewidth": 0, **ticks}
