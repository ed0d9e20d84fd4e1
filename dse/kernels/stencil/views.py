"""A picture of a stencil design: its line buffers and its window, cycle by cycle."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dse.core import theme
from dse.core.kernel import View
from dse.core.metrics import show
from dse.kernels.shared.activity import MAX_CYCLES
from dse.kernels.stencil import sim
from dse.kernels.stencil.geometry import Geometry

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_ROWS, _COLS = 9, 24  # shown at least, around the window
_MAX_LABELS = 400
_PLACES = {
    "done with": "rgba(128,128,128,0.22)",
    "in a line buffer": theme.SKY,
    "in the window": theme.ORANGE,
    "just arrived": theme.RED,
}


def window(g: Geometry, x: NDArray[Any]) -> View:
    plan, grid = g.plans()[()], x.reshape([axis.extent for axis in g.recipe.zyx])
    lines, kept = sum(g.y.reach), sum(g.x.reach)

    def near(axis_size: int, lead: int, trail: int, newest: int, count: int) -> NDArray[Any]:
        first = np.clip(newest + 3 - count, -lead, max(axis_size + trail - count, -lead))
        return np.arange(first, min(first + count, axis_size + trail))

    def draw(cycle: int) -> "Figure":
        _, r = sim.raster_at(plan, g.streams, cycle)
        z, y, ahead, start, stop = (
            int(r[f"seen_{name}"]) for name in ("z", "y", "x", "start", "stop")
        )
        rows = near(g.y.extent, g.y_lead * g.y.wraps, g.y_trail, y, max(_ROWS, lines + 4))[:, None]
        cols = near(
            g.x.extent, g.x_lead * g.x.wraps, g.x_trail, ahead, max(_COLS, g.par + kept + 6)
        )
        age = y - rows - (cols >= ahead)  # in rows, behind the last cell to arrive in that column
        seen = (age >= 0) & (rows >= r["seen_top"]) & (cols >= start) & (cols < stop)
        held = (age <= lines) & (cols < ahead) & (cols >= ahead - g.par - kept)
        arrived = (rows == y) & (cols >= ahead - g.par)
        place = np.select([~seen, arrived, held, age < lines], [np.nan, 3, 2, 1], 0)

        real = (g.y.wraps | (rows < g.y.extent)) & (g.x.wraps | (cols < g.x.extent))
        values = grid[z % g.z.extent][rows % g.y.extent, cols % g.x.extent]
        words = np.vectorize(lambda value: show(value + 0).replace(",", ""))(values)
        colours = list(_PLACES.values())
        cells = {
            "type": "heatmap",
            "x": cols,
            "y": rows[:, 0],
            "z": place,
            "zmin": -0.5,
            "zmax": len(colours) - 0.5,
            "text": np.where(real & seen & (g.z.wraps | (z < g.z.extent)), words, ""),
            "texttemplate": "%{text}" if place.size <= _MAX_LABELS else "",
            "hovertemplate": "row %{y}, column %{x}: %{text}<extra></extra>",
            "hoverongaps": False,
            "xgap": 1,
            "ygap": 1,
            "showscale": False,
            "colorscale": [[(i + end) / 4, c] for i, c in enumerate(colours) for end in (0, 1)],
        }
        key = [
            {"x": [None], "y": [None], "mode": "markers", "name": name}
            | {"marker": {"color": colour, "symbol": "square", "size": 11}}
            for name, colour in _PLACES.items()
        ]
        plane = f"plane {z}, " * (len(x.shape) == 3)
        where = f"{plane}row {y}, up to column {ahead - 1}" if stop else "nothing yet"
        return theme.figure(
            [cells, *key],
            340,
            title=f"Cycle {cycle:,}: {where}",
            margin={"t": 64},
            xaxis={"title": "Column", "showgrid": False, "range": [cols[0] - 0.5, cols[-1] + 0.5]},
            yaxis={
                "title": "Row",
                "showgrid": False,
                "range": [rows.max() + 0.5, rows.min() - 0.5],
                "dtick": 1,
            },
        )

    end, _ = sim.raster_at(plan, g.streams, MAX_CYCLES)
    raster_lines = (g.y_lead + g.y.extent + g.y_trail) * (g.z_lead + g.z.extent + g.z_trail)
    return View(draw, end, int(end * min((lines + 1.5) / raster_lines, 0.5)))
