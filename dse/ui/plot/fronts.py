"""The Pareto front over the cloud of other designs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from dse.api import Problem, Result
from dse.api.tables import picked_row
from dse.core import theme
from dse.core.metrics import show
from dse.core.task import Task
from dse.ui.plot import columns

_CLOUD_CELLS = 56  # along each axis; the cloud keeps one design in each
_WEBGL_ABOVE = 4000  # points
_ON_AXIS: dict[str, Any] = {"linear": float, "log": np.log10, "category": show}


def front(
    source: Problem | Result, x: str | None = None, y: str | None = None, color: str | None = None
) -> Figure:
    """A problem's front by the model, or a result's. The objectives are the default axes."""
    problem = source.problem if isinstance(source, Result) else source
    best = source.front if isinstance(source, Result) else source.screen()
    if isinstance(source, Result):
        source.picked()  # says why, if the front is empty
    wanted = zip((x, y, color), default_axes(problem.task, best), strict=True)
    x, y, color = (columns.named(best, name or default) for name, default in wanted)
    figure = scatter(best, cloud(source), best.iloc[:0], x, y, color)
    place = best.iloc[picked_row(problem.task, best, None)].to_dict()
    figure.layout.annotations = pointer(figure, place, x, y, f"pick: {problem.task.pick}")
    return figure


def cloud(source: Problem | Result) -> pd.DataFrame:
    """Feasible designs to show behind the front: the model's, or else the trials."""
    if isinstance(source, Problem):
        return source.cloud()
    if source.problem.task.kernel.rough_model:
        return source.trials.query("feasible")
    return source.problem.cloud()


def default_axes(task: Task, table: pd.DataFrame) -> list[str]:
    """Cost runs across, the first objective up, and the third objective is the colour."""
    names = [*task.objectives, *task.kernel.objectives, "lut", *table.columns]
    first, second, third, *_ = [name for name in dict.fromkeys(names) if name in table] * 3
    return [second, first, third]


def scatter(
    best: pd.DataFrame, cloud: pd.DataFrame, trials: pd.DataFrame, x: str, y: str, color: str
) -> Figure:
    """Each point's `customdata` is its parameters."""
    cloud = _thinned(cloud, x, y)
    shades, ticks = columns.positions(best[color])
    bar = columns.colour_bar(columns.title(best, color), ticks)
    layers = (
        (cloud, "a sample of the rest", {"color": "rgba(128,128,128,0.3)", "size": 4}),
        (best, "front", {"color": shades, "colorscale": theme.SCALE, "colorbar": bar, "size": 7}),
        (trials, "trials", {"color": theme.RED, "symbol": "circle-open", "size": 10}),
    )
    traces = [_points(table, x, y, color, name) | {"marker": look} for table, name, look in layers]
    xaxis, yaxis = (
        theme.axis(columns.title(best, name), np.concatenate([trace[key] for trace in traces]))
        for name, key in ((x, "x"), (y, "y"))
    )
    return theme.figure(traces, 370, xaxis=xaxis, yaxis=yaxis, legend={"itemsizing": "constant"})


def _thinned(cloud: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    if x not in cloud or y not in cloud or (cloud := cloud.dropna(subset=[x, y])).empty:
        return cloud.iloc[:0]
    cells = {}
    for name in (x, y):
        places = columns.positions(cloud[name])[0]
        cells[name] = np.rint((places - places.min()) / (np.ptp(places) or 1) * _CLOUD_CELLS)
    return cloud[~pd.DataFrame(cells).duplicated().to_numpy()]


def _points(table: pd.DataFrame, x: str, y: str, color: str, name: str) -> dict[str, Any]:
    parameters, fidelity = table.attrs["parameters"], table.attrs["fidelity"]
    table = table.reindex(columns=list(dict.fromkeys([*parameters, x, y, color])))
    lines = [f"{column}: %{{customdata[{i}]}}" for i, column in enumerate(table.columns)]
    data = table.astype(object)
    for metric in table.columns[len(parameters) :]:
        data[metric] = table[metric].map(show)
    sources = sorted({fidelity[axis] for axis in (x, y) if axis in fidelity})
    return {
        "type": "scattergl" if len(table) > _WEBGL_ABOVE else "scatter",
        "mode": "markers",
        "name": f"{name} ({', '.join(sources)})" if sources else name,
        "x": columns.values(table[x]),
        "y": columns.values(table[y]),
        "customdata": data.to_numpy(),
        "hovertemplate": "<br>".join(lines) + "<extra></extra>",
    }


def pointer(
    figure: Figure, design: Mapping[Any, Any], x: str, y: str, text: str, *, pin: bool = False
) -> list[dict[str, Any]]:
    """A labelled arrow to a design; none if the design has no place on these axes."""
    place = {}
    for key, name, kind in (("x", x, figure.layout.xaxis.type), ("y", y, figure.layout.yaxis.type)):
        if pd.isna(design.get(name)) or (kind == "log" and design[name] <= 0):
            return []
        place[key] = _ON_AXIS[kind](design[name])
    colour, reach = (theme.BLUE, -22) if pin else (theme.RED, 40)
    label = {"text": text, "bgcolor": colour, "font": {"color": "white"}, "borderpad": 3}
    arrow = {"arrowcolor": colour, "arrowwidth": 2, "arrowhead": 2, "standoff": 3}
    return [place | label | arrow | {"ax": reach, "ay": -reach}]
