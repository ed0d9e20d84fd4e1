"""Figures of one design."""

import itertools
from typing import Any

import numpy as np
from plotly.graph_objects import Figure

from dse.api import Design
from dse.core import theme
from dse.core.errors import SpecError
from dse.core.kernel import Run

_SLICES = 600  # of a timeline
_STALL = "stall"


def has_roofline(design: Design) -> bool:
    known = all(design.metrics.get(name) for name in ("macs", "utilization", "dram_bytes"))
    return known and design.task.kernel.bandwidth(design.params) is not None


def roofline(design: Design) -> Figure:
    """Its speed under the two roofs: all multipliers busy, and memory at full bandwidth."""
    metrics, bandwidth = design.metrics, design.task.kernel.bandwidth(design.params)
    if bandwidth is None or not has_roofline(design):
        raise SpecError("a roofline needs a design that multiplies and uses memory")
    gb_per_s = bandwidth * design.task.platform.clock_mhz / 1e3
    intensity = metrics["macs"] / metrics["dram_bytes"]
    speed = metrics["macs"] / metrics["latency_us"] / 1e3
    peak = speed / metrics["utilization"]
    ridge = peak / gb_per_s
    left, right = min(ridge, intensity) / 6, max(ridge, intensity) * 6
    floor = min(left * gb_per_s, speed / 2)

    def roof(x: list[float], y: list[float], name: str) -> dict[str, Any]:
        return {"x": x, "y": y, "name": name, "mode": "lines", "hoverinfo": "name"}

    point: dict[str, Any] = {
        "x": [intensity],
        "y": [speed],
        "name": f"this design, {speed:.4g} ({metrics.fidelity['latency_us']})",
        "mode": "markers",
        "marker": {"color": theme.RED, "size": 11},
    }
    traces = [
        roof([left, ridge], [left * gb_per_s, peak], f"memory, {gb_per_s:.3g} GB/s"),
        roof([ridge, right], [peak, peak], f"all multipliers busy, {peak:.4g}"),
        point,
    ]
    xaxis = theme.axis("Intensity (MACs a byte)", [left, right])
    yaxis = theme.axis("Speed (GMAC/s)", [floor, 10 * peak])
    yaxis["range"] = np.log10([floor, 1.6 * peak])
    return theme.figure(traces, 250, xaxis=xaxis, yaxis=yaxis)


def timeline(source: Design | Run, start: int = 0, end: int | None = None) -> Figure:
    """When each stage is busy. A slice of time that is partly busy is paler."""
    spells = source.timeline() if isinstance(source, Design) else source.timeline
    fidelity = "sim" if isinstance(source, Design) else source.fidelity
    end = int(spells["end"].max()) if end is None else end
    if not 0 <= start < end:
        raise SpecError(f"start must be from 0 to {end - 1}, not {start}")
    edges = np.linspace(start, end, min(_SLICES, end - start) + 1)
    colours = itertools.cycle(theme.PALETTE[:-1])
    traces, labels = [], []
    for row, (stage, rows) in enumerate(spells.groupby("stage", sort=False)):
        worked = (rows["end"] - rows["start"]).to_numpy().cumsum()
        times = rows[["start", "end"]].to_numpy().ravel()
        busy = np.diff(np.interp(edges, times, np.r_[0, worked.repeat(2)[:-1]]))
        labels.append(f"{stage} {busy.sum() / (end - start):.0%}")
        traces.append(
            {
                "type": "heatmap",
                "x": edges,
                "y": [row - 0.38, row + 0.38],
                "z": [busy / np.diff(edges)],
                "zmin": 0,
                "zmax": 1,
                "colorscale": theme.shades(theme.RED if stage == _STALL else next(colours)),
                "showscale": False,
                "name": stage,
                "hovertemplate": "near cycle %{x:,.0f}: %{z:.0%} of the time",
            }
        )
    stages = {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False}
    return theme.figure(
        traces,
        70 + 28 * len(labels),
        xaxis={"title": f"Time (cycles, from {fidelity})"},
        yaxis=stages | {"range": [len(labels) - 0.5, -0.5], "ticksuffix": " "},
        margin={"t": 16},
    )


def view(design: Design, name: str, cycle: int | None = None) -> Figure:
    """One of the kernel's own pictures; for one that moves, in that cycle."""
    found = design.view(name)
    if cycle is not None and found.cycles and not 0 <= cycle <= found.cycles:
        raise SpecError(f"cycle must be from 0 to {found.cycles:,}, not {cycle}")
    return found.draw(found.start if cycle is None else cycle)
