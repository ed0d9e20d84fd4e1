"""How figures look. The colours are Okabe and Ito's and Viridis, which colour-blind readers can
tell apart, and the background is clear, so that figures suit light and dark pages alike.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dse.core.metrics import show

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE = (
    *("#0072b2", "#e69f00", "#009e73"),
    *("#cc79a7", "#56b4e9", "#d55e00"),
)
INK, FAINT, CLEAR = "#7a7a7a", "rgba(128,128,128,0.2)", "rgba(0,0,0,0)"
# Viridis without its ends, which vanish on a dark and on a light page.
SCALE = ["#5b4ba0", "#33688e", "#25868e", "#1fa386", "#45bf70", "#8ed645", "#dcd71f"]
SIGNED_SCALE = [BLUE, SKY, "#d8d8d8", ORANGE, RED]

_AXIS = {"gridcolor": FAINT, "zeroline": False, "automargin": True, "title": {"standoff": 8}}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"color": INK, "size": 12, "family": "system-ui, sans-serif"},
        "title": {"x": 0, "xref": "paper", "font": {"size": 13}},
        "colorway": PALETTE,
        "margin": {"l": 56, "r": 16, "t": 36, "b": 44},
        "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom"},
        "modebar": {"bgcolor": CLEAR, "color": INK, "remove": ["select", "lasso"]},
        "hovermode": "closest",
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def figure(traces: Iterable[dict[str, Any]], height: int = 400, **layout: Any) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(list(traces), {"template": _TEMPLATE, "height": height, **layout})


def wants_log(values: ArrayLike) -> bool:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.isfinite(array).any():
        return False
    return bool(0 < 8 * np.nanmin(array) < np.nanmax(array))


def log_ticks(values: ArrayLike) -> NDArray[Any]:
    """At 1, 2 and 5, to be written in full: plotly's own label 20 and 200 alike as 2."""
    low, high = np.log10([np.nanmin(values), np.nanmax(values)])
    steps = [1, 2, 5] if high - low < 3.2 else [1]
    return np.outer(10.0 ** np.arange(np.floor(low) - 1, high + 2), steps).ravel()


def axis(title: str, values: ArrayLike) -> dict[str, Any]:
    """Logarithmic where the values span about a decade or more."""
    if wants_log(values):
        ticks = log_ticks(values)
        labels = [show(tick) for tick in ticks]
        return {"title": title, "type": "log", "tickvals": ticks, "ticktext": labels}
    return {
        "title": title,
        "type": "linear" if np.asarray(values).dtype.kind in "iuf" else "category",
    }


def shades(colour: str) -> list[str]:
    """A colour scale from clear to `colour`."""
    red, green, blue = bytes.fromhex(colour[1:])
    return [f"rgba({red},{green},{blue},{opacity})" for opacity in (0, 1)]
