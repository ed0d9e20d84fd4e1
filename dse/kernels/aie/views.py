"""A picture of a design on the array."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from dse.core import theme
from dse.core.graph import Node, Plio, Tile
from dse.core.kernel import View
from dse.kernels.aie import sim
from dse.kernels.aie.costs import Costs
from dse.kernels.aie.geometry import Geometry
from dse.kernels.aie.placement import place

Point = tuple[float, float]
_BY_LOAD = {"coloraxis": "coloraxis"}
_HALF = 0.42  # of a tile's side


def array(g: Geometry, costs: Costs) -> View:
    (nodes, plios), device = place(g), g.platform.device
    period = sim.measure(g, costs).period
    cascades = [(node.upstream.tile, node.tile) for node in nodes if node.upstream]
    borrowed = [(n.tile, b.tile) for n in nodes for b in n.inputs if b.tile != n.tile]
    used = [place.column for pair in borrowed for place in pair]
    used += [*(node.tile.column for node in nodes), *(plio.column for plio in plios)]
    left, right = max(min(used) - 2, 0), min(max(used) + 2, device.columns - 1)
    outlines = (
        [
            (x + dx * _HALF, y + dy * _HALF)
            for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))
        ]
        for x, y in np.ndindex(device.columns, device.rows)
    )
    size = float(np.clip(330 / (right - left + 1), 6, 15))
    arrows = {"symbol": "arrow", "angleref": "previous", "standoff": size / 2, "color": theme.RED}
    traces = [
        _lines(outlines, "tiles", color=theme.FAINT, width=1) | {"showlegend": False},
        _lines(borrowed, "a neighbour's buffer", color=theme.INK, dash="dot", width=1),
        _lines(cascades, "cascade", color=theme.RED, width=1.5)
        | {"mode": "lines+markers", "marker": arrows | {"size": [0, size / 2, 0] * len(cascades)}},
        *_memories(g, nodes),
        _kernels(g, costs, nodes, period, size),
        *(_plios(g, costs, plios, period, size, is_input) for is_input in (True, False)),
    ]
    rows = {"tickvals": [-1.9, -1.1, *range(device.rows)], "showgrid": False}
    bar = {"title": {"text": "Busy", "side": "right"}, "tickformat": ".0%", "thickness": 12}
    figure = theme.figure(
        traces,
        430,
        xaxis={"title": "Column", "range": [left - 0.6, right + 0.6], "showgrid": False},
        yaxis=rows | {"title": "Row", "ticktext": ["out", "in", *range(device.rows)]},
        coloraxis={"colorscale": theme.SCALE, "cmin": 0, "cmax": 1, "colorbar": bar},
    )
    return View(lambda _: figure)


def _lines(paths: Iterable[Iterable[Point]], name: str, **line: Any) -> dict[str, Any]:
    x, y = np.reshape([point for path in paths for point in (*path, (np.nan,) * 2)], (-1, 2)).T
    return {"x": x, "y": y, "mode": "lines", "line": line, "name": name, "hoverinfo": "skip"}


def _marks(points: list[Point], texts: list[str], name: str, **marker: Any) -> dict[str, Any]:
    x, y = np.reshape(points, (-1, 2)).T
    hover = {"hovertext": texts, "hoverinfo": "text"}
    return {"x": x, "y": y, "mode": "markers", "marker": marker, "name": name, **hover}


def _kernels(
    g: Geometry, c: Costs, nodes: list[Node], period: float, size: float
) -> dict[str, Any]:
    loads = []
    for node in nodes:
        ends = c.store - c.give if node.outputs else 0
        in_a_round = g.passes_k * (c.take + c.body + c.give) + ends - (not node.upstream) * c.take
        loads.append(float(c.call + g.groups * in_a_round / g.passes_k) / period)
    texts = [f"{n.name}, {n.tile}: {load:.0%} busy" for n, load in zip(nodes, loads, strict=True)]
    points = [(node.tile.column + 0.0, node.tile.row + 0.0) for node in nodes]
    return _marks(points, texts, "kernel", symbol="square", size=size, color=loads, **_BY_LOAD)


def _memories(g: Geometry, nodes: list[Node]) -> list[dict[str, Any]]:
    held: dict[Tile, dict[str, int]] = defaultdict(dict)
    for node in nodes:
        held[node.tile]["stack and heap"] = int(g.private_bytes)
        for matrix, buffer in zip("abc", (*node.inputs, *node.outputs), strict=False):
            held[buffer.tile][buffer.plio] = int(g.buffer_bytes[matrix]) * g.copies
    capacity, bars, texts = g.platform.device.capacities["tile_bytes"], [], []
    for (x, y), contents in held.items():
        length = 2 * _HALF * sum(contents.values()) / capacity
        bars.append([(x - _HALF, y - 0.35), (x - _HALF + length, y - 0.35)])
        texts.append("<br>".join(f"{name}: {size:,} bytes" for name, size in contents.items()))
    hovers = _marks([(x, y - 0.35) for x, y in held], texts, "buffers", opacity=0)
    return [_lines(bars, "buffers", color=theme.ORANGE, width=3), hovers | {"showlegend": False}]


def _plios(
    g: Geometry, costs: Costs, plios: list[Plio], period: float, size: float, is_input: bool
) -> dict[str, Any]:
    cycles = {"a": costs.load_a, "b": costs.load_b, "c": costs.unload / g.passes_k}
    taken: Counter[int] = Counter()
    points, loads, texts = [], [], []
    for plio in (plio for plio in plios if plio.is_input == is_input):
        down, across = divmod(taken[plio.column], 3)
        taken[plio.column] += 1
        points.append(
            (plio.column + 0.28 * (across - 1), (-0.85 if is_input else -1.75) - down / 4)
        )
        loads.append(float(cycles[plio.name[0]]) / period)
        texts.append(f"{plio.name}, column {plio.column}: {loads[-1]:.0%} busy")
    name, symbol = ("PLIO in", "triangle-up") if is_input else ("PLIO out", "triangle-down")
    return _marks(points, texts, name, symbol=symbol, size=0.75 * size, color=loads, **_BY_LOAD)
