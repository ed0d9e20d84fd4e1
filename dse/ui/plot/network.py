"""The figure of a network on one design."""

from html import escape
from typing import Any

from plotly.graph_objects import Figure

from dse.api import Design, Result
from dse.core import theme
from dse.core.errors import SpecError

_PANELS = {"cycles": (0.62, 1), "utilization": (0.31, 0.57), "dram_bytes": (0, 0.26)}
_MAX_LABELS = 60
_LABEL_LENGTH = 22


def layers(source: Design | Result) -> Figure:
    """Each layer's cycles, utilisation and traffic, coloured by its bound. Of a result's pick."""
    if not isinstance(source, Design | Result):
        raise SpecError(f"layers takes a design or a result, not {source!r:.60}")
    design = source.pick() if isinstance(source, Result) else source
    table, metrics = design.layers(), design.task.metrics
    traces: list[dict[str, Any]] = []
    axes: dict[str, Any] = {}
    for number, (name, domain) in enumerate(_PANELS.items(), start=1):
        title = metrics[name].title.replace(" (", "<br>(")
        axes[f"yaxis{number}"] = {"title": title, "domain": domain}
        for bound, colour in zip(metrics["bound"].words, theme.PALETTE, strict=False):
            rows = table[table["bound"] == bound]
            traces.append(
                {
                    "type": "bar",
                    "x": rows.index,
                    "y": rows[name],
                    "yaxis": f"y{number}",
                    "name": f"{bound}-bound",
                    "legendgroup": bound,
                    "showlegend": number == 1,
                    "marker": {"color": colour, "line": {"width": 0}},
                    # Plotly reads tags in text.
                    "hovertext": [escape(text, quote=False) for text in rows["name"]],
                    "hovertemplate": "%{hovertext}: %{y}",
                }
            )
    axes["yaxis2"] |= {"range": [0, 1], "tickformat": ".0%"}
    xaxis = {"title": f"Layer (figures from {table.attrs['fidelity']['cycles']})", "anchor": "y3"}
    if len(table) <= _MAX_LABELS:
        labels = [escape(_shortened(text), quote=False) for text in table["name"]]
        xaxis |= {"tickvals": table.index, "ticktext": labels}  # type: ignore[dict-item]
    return theme.figure(traces, 540, xaxis=xaxis, barmode="overlay", **axes)


def _shortened(name: str) -> str:
    """The end of a long name is what tells it from the others."""
    return name if len(name) <= _LABEL_LENGTH else f"…{name[1 - _LABEL_LENGTH :]}"
