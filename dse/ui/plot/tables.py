"""Figures of a table of designs: a sweep, a front or a study's trials."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from dse.api import Problem, Result
from dse.core import theme
from dse.core.errors import SpecError
from dse.core.metrics import show
from dse.ui.plot import columns

_MAX_LINES = 20_000
_MAX_LABELS = 150
_USUAL = ("latency_us", "max_error", "dsp", "bram", "lut")


def _varied(table: pd.DataFrame) -> list[str]:
    """The parameters that vary, with those that were swept ahead of their defaults."""
    known = [*table.attrs.get("swept", []), *table.attrs.get("parameters", table.columns)]
    return [name for name in dict.fromkeys(known) if name in table and table[name].nunique() > 1]


def parallel(
    source: Problem | Result | pd.DataFrame,
    names: Sequence[str] | None = None,
    color: str | None = None,
) -> Figure:
    """Parallel coordinates of a front or a table: by default, what varies and the main metrics."""
    table, metrics = source, list(_USUAL)
    if isinstance(source, Result):
        table, metrics = source.front, list(source.problem.task.objectives)
    elif isinstance(source, Problem):
        table, metrics = source.screen(), list(source.task.objectives)
    assert isinstance(table, pd.DataFrame)
    metrics = [name for name in metrics if name in table]
    names = [columns.named(table, name) for name in names or [*_varied(table), *metrics]]
    color = columns.named(table, color or [*metrics, *names][0])
    table = table.dropna(subset=[*names, color])
    if len(table) > _MAX_LINES:
        raise SpecError(f"{len(table):,} lines are too many to draw; filter to {_MAX_LINES:,}")
    axes = []
    for name in dict.fromkeys(names):
        places, ticks = columns.positions(table[name])
        axes.append({"label": columns.title(table, name), "values": places, **ticks})
    shades, ticks = columns.positions(table[color])
    bar = columns.colour_bar(columns.title(table, color), ticks)
    line = {"color": shades, "colorscale": theme.SCALE, "colorbar": bar}
    trace = {"type": "parcoords", "dimensions": axes, "line": line, "labelangle": -20}
    return theme.figure([trace], margin={"t": 84, "b": 24})


def heatmap(
    sweep: pd.DataFrame, x: str | None = None, y: str | None = None, value: str = "latency_us"
) -> Figure:
    """A metric over two parameters. Where the sweep varies others too, a cell shows its least.

    A cell with no feasible design is blank.
    """
    given = [columns.named(sweep, name) for name in (y, x) if name]
    spare = [name for name in _varied(sweep) if name not in given]
    if len(given) + len(spare) < 2:
        raise SpecError("a heat map needs a sweep of two parameters")
    y, x = (columns.named(sweep, name) if name else spare.pop(0) for name in (y, x))
    value = columns.named(sweep, value)
    if sweep[value].dtype.kind not in "iuf":
        raise SpecError(f"{value} is not a number")
    shown = sweep[value].where(sweep["feasible"]) if "feasible" in sweep else sweep[value]
    cells = shown.groupby([sweep[y], sweep[x]]).min().unstack()
    shades, ticks = columns.positions(pd.Series(cells.to_numpy().ravel()))
    trace = {
        "type": "heatmap",
        "x": [show(place) for place in cells.columns],
        "y": [show(place) for place in cells.index],
        "z": np.reshape(shades, cells.shape),
        "text": cells.map(show).where(cells.notna(), "").to_numpy(),
        "texttemplate": "%{text}" if cells.size <= _MAX_LABELS else "",
        "hovertemplate": f"{x}: %{{x}}<br>{y}: %{{y}}<br>{value}: %{{text}}<extra></extra>",
        "hoverongaps": False,
        "colorscale": theme.SCALE,
        "colorbar": columns.colour_bar(columns.title(sweep, value), ticks),
    }
    xaxis, yaxis = ({"title": name, "type": "category", "showgrid": False} for name in (x, y))
    title = "Blank cells are not feasible" if cells.isna().any(axis=None) else None
    return theme.figure([trace], xaxis=xaxis, yaxis=yaxis, title=title)
