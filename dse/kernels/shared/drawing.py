"""Shapes for the kernels' views. Sizes are (rows, columns)."""

from typing import TYPE_CHECKING, Any

import numpy as np

from dse.core import theme

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MAX_LINES = 100  # more would merge into a blur


def box(size: tuple[int, int], colour: str, name: str) -> dict[str, Any]:
    height, width = size
    return {
        "x": [0, width, width, 0, 0],
        "y": [0, 0, height, height, 0],
        "mode": "lines",
        "fill": "toself",
        "line": {"color": colour},
        "name": name,
    }


def grid(
    size: tuple[int, int], cell: tuple[int, int], colour: str, width: float = 1.2
) -> dict[str, Any]:
    down, across = (
        [*range(0, min(extent, step * _MAX_LINES), step), extent]
        for extent, step in zip(size, cell, strict=True)
    )
    lines = [[(0, y), (size[1], y), (np.nan, np.nan)] for y in down]
    lines += [[(x, 0), (x, size[0]), (np.nan, np.nan)] for x in across]
    x, y = np.reshape(lines, (-1, 2)).T
    line = {"color": colour, "width": width}
    return {"x": x, "y": y, "mode": "lines", "line": line, "showlegend": False, "hoverinfo": "skip"}


def panels(maps: dict[str, dict[str, Any]], title: str, across: str, down: str) -> "Figure":
    """Heat maps of one height side by side, by their headings. Unset cells stay empty."""
    traces, layout, share = [], {}, 1 / len(maps)
    for index, heatmap in enumerate(maps.values()):
        axis = str(index + 1 if index else "")
        look = {"xgap": 1, "ygap": 1, "showscale": False, "hoverongaps": False}
        traces.append({"type": "heatmap", "xaxis": f"x{axis}", **look, **heatmap})
        domain = (index * share, (index + 1) * share - 0.03)
        layout[f"xaxis{axis}"] = _frame(across, heatmap["z"].shape[1]) | {"domain": domain}
    place = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "bottom", "xanchor": "left"}
    headings = [
        {"text": text, "x": index * share, "showarrow": False, **place}
        for index, text in enumerate(maps)
    ]
    rows = _frame(down, len(traces[0]["z"]))
    rows["range"] = rows["range"][::-1]
    return theme.figure(
        traces, 340, title=title, annotations=headings, yaxis=rows, margin={"t": 56}, **layout
    )


def _frame(title: str, cells: int) -> dict[str, Any]:
    ticks = {"dtick": max(1, cells // 4), "range": [-0.5, cells - 0.5], "showgrid": False}
    return {"title": title, "showline": True, "mirror": True, "linecolor": theme.FAINT, **ticks}
