"""A result as one HTML file that opens offline."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

import jinja2
from markupsafe import Markup
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from dse.api import Design, Result, Verification, display
from dse.core import html, yaml_file
from dse.core.errors import SpecError
from dse.core.files import write_whole
from dse.core.kernel import LayeredKernel
from dse.core.metrics import FIDELITIES, settings, show
from dse.ui import plot
from dse.ui.plot.design import has_roofline

_EVIDENCE = {
    "model": "Estimated by formulas",
    "sim": "From the cycle-by-cycle simulation",
    "rtl": "Measured by simulating the RTL",
    "synth": "Measured by open-source synthesis, which the vendor's tools will not match exactly",
    "measured": "Measured by your own function or table, which dse cannot check",
}


def report(
    result: Result,
    path: str | PathLike[str],
    exports: Mapping[str, Verification | str] | None = None,
) -> Path:
    """`exports` holds, for each target, its verification or why that failed."""
    task, design = result.problem.task, result.pick()
    metrics = design.metrics
    sources = {
        _EVIDENCE[fidelity]: names
        for fidelity in FIDELITIES
        if (names := [name for name in metrics if metrics.fidelity[name] == fidelity])
    }
    template = Path(__file__).with_suffix(".html.j2").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        display=display,
        html=html,
        task=task,
        result=result,
        design=design,
        params=settings(design.params),
        reason=_reason(result),
        sources=sources,
        exports=exports or {},
        spec=yaml_file.dump(task.portable[0]),
        plotly=Markup(get_plotlyjs()),
        front=_embedded(plot.front(result)),
        layers=_embedded(plot.layers(design)) if isinstance(task.kernel, LayeredKernel) else "",
        figures=[_embedded(figure) for figure in _explanations(design)],
    )
    write_whole(Path(path), page)
    return Path(path)


def _embedded(figure: Figure) -> Markup:
    return Markup(figure.to_html(include_plotlyjs=False, full_html=False))


def _explanations(design: Design) -> list[Figure]:
    figures = [plot.roofline(design)] if has_roofline(design) else []
    with suppress(SpecError):  # the kernel has no `sim`, or no one run that it can record
        figures.insert(0, plot.timeline(design))
    return figures


def _reason(result: Result) -> str:
    task, front = result.problem.task, result.front
    picked = front.loc[result.picked()]
    rule = f"It has the best {task.pick} on the front."
    if task.pick == "knee":
        rule = (
            "It is the knee: the design on the front that is nearest to being best at everything."
        )
    spans = [
        f"{name} is {show(picked[name])}, on a front from {show(front[name].min())} "
        f"to {show(front[name].max())}"
        for name in task.objectives
    ]
    return f"{rule} Its {'; '.join(spans)}."
