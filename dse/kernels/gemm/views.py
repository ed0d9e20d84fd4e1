"""Pictures of a GEMM design: its tiling, and the wavefront in its array."""

from typing import TYPE_CHECKING, Any

import numpy as np

from dse.core import theme
from dse.core.kernel import Inputs, View
from dse.core.space import Params
from dse.kernels.gemm.array import FEED_TO_PE, registers_at
from dse.kernels.gemm.sim import Schedule
from dse.kernels.gemm.workload import GemmWorkload
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.drawing import box, grid, panels

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_HELD = {"os": "C", "ws": "B", "is": "A"}
_PANELS = {
    "os": ("A, moving right", "B, moving down", "Sum so far"),
    "ws": ("A, moving right", "B, held", "Sum, moving down"),
    "is": ("A, held", "B, moving right", "Sum, moving down"),
}


def tiling(workload: GemmWorkload, params: Params) -> View:
    size = {axis: getattr(workload, axis) for axis in "mkn"}
    tile = {axis: min(params[f"tile_{axis}"], size[axis]) for axis in "mkn"}
    traces = []
    for name, down, across, colour, axes in (
        ("A", "m", "k", theme.BLUE, {"xaxis": "x", "yaxis": "y"}),
        ("B", "k", "n", theme.ORANGE, {"xaxis": "x2", "yaxis": "y2"}),
        ("C", "m", "n", theme.GREEN, {"xaxis": "x2", "yaxis": "y"}),
    ):
        first = (tile[down], tile[across])
        traces.append(box(first, colour, f"a tile of {name}, {first[0]}×{first[1]}") | axes)
        traces.append(grid((size[down], size[across]), first, colour) | axes)
        if name == _HELD[params["dataflow"]]:
            block = (params["rows"], params["cols"])[:: -1 if name == "A" else 1]
            label = f"the array, {params['rows']}×{params['cols']}"
            array = [
                grid(first, block, colour, width=0.5) | axes,
                box(block, theme.RED, label) | axes,
            ]
    traces += array

    left, low = (np.clip(size["k"] / (size["k"] + size[axis]), 0.2, 0.6) for axis in "nm")

    def ruler(axis: str, domain: tuple[float, float], way: int, anchor: str) -> dict[str, Any]:
        return {
            "title": f"{axis.upper()} (elements)",
            "range": [-0.01 * size[axis], 1.01 * size[axis]][::way],
            "domain": domain,
            "anchor": anchor,
            "showgrid": False,
        }

    counts = " × ".join(str(ceil_div(size[axis], tile[axis])) for axis in "mkn")
    figure = theme.figure(
        traces,
        title=f"{counts} tiles along M, K and N",
        xaxis=ruler("k", (0, left - 0.02), 1, "y"),
        xaxis2=ruler("n", (left + 0.02, 1), 1, "y"),
        yaxis=ruler("m", (0, 0.98 - low), -1, "x"),
        yaxis2=ruler("k", (1.02 - low, 1), -1, "x2"),
        legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
    )
    return View(lambda _: figure)


def wavefront(schedule: Schedule, inputs: Inputs, params: Params) -> View:
    def draw(cycle: int) -> "Figure":
        now = registers_at(schedule, inputs["a"], inputs["b"], cycle, params["pack"])
        busy = now.block > 0
        shown = dict(zip(_PANELS[params["dataflow"]], now[:3], strict=True))
        blocks = np.where(busy, now.block, np.nan)
        maps: dict[str, dict[str, Any]] = {
            f"Block of {_HELD[params['dataflow']]}": {
                "z": blocks % 2,
                "text": now.block,
                "zmin": 0,
                "zmax": 1,
                "colorscale": [theme.PINK, theme.GREEN],
                "hovertemplate": "PE %{y}, %{x}: block %{text}<extra></extra>",
            }
        }
        for name, values in shown.items():
            maps[name] = {
                "z": np.where(busy, values, np.nan),
                "zmid": 0,
                "colorscale": theme.SIGNED_SCALE,
                "hovertemplate": "PE %{y}, %{x}: %{z}<extra></extra>",
            }
        title = f"Cycle {cycle:,}: {busy.sum()} of {busy.size} PEs hold operands"
        return panels(maps, title, "PE column", "PE row")

    start = schedule.steps[0]["started"] + FEED_TO_PE + (params["rows"] + params["cols"]) // 2
    return View(draw, schedule.cycles, int(start))
