"""Why a design is not faster."""

from typing import Any

from markupsafe import Markup

from dse.api import Design
from dse.core import html
from dse.core.kernel import LayeredKernel
from dse.core.metrics import show
from dse.ui import plot
from dse.ui.explorer.parts import Canvas, SlowTab, text
from dse.ui.explorer.state import State
from dse.ui.plot.design import has_roofline


class WhyTab(SlowTab):
    def __init__(self, state: State) -> None:
        self._bound, self._steps = text(), text()
        self._roofline, self._timeline = Canvas(), Canvas()
        super().__init__(state, self._bound, self._timeline, self._roofline, self._steps)

    def draw(self, design: Design) -> None:
        kernel, bound = design.task.kernel, design.metrics.get("bound", "")
        if bound in kernel.advice:
            verdict = html.tag("b", f"Bound: {bound}. ")
            self._bound.value = html.tag("p", verdict, kernel.advice[bound])
        self._steps.value = _steps(design)
        self._roofline.show(plot.roofline(design) if has_roofline(design) else None)
        one_run = "sim" in kernel.fidelities and not isinstance(kernel, LayeredKernel)
        self._timeline.show(plot.timeline(design) if one_run else None)


def _steps(design: Design) -> Markup:
    task, now = design.task, design.evaluate("model")
    names = [
        n for n in dict.fromkeys([*task.objectives, *task.kernel.objectives, "lut"]) if n in now
    ]
    if not names:
        return html.note("The model knows none of the objectives.")
    rows = []
    for step in design.steps().to_dict("records"):
        name, legal = step["parameter"], step[names[0]] == step[names[0]]
        row = {"One step": f"{name} {show(design.params[name])} → {show(step['to'])}"}
        for metric in map(task.metrics_among(names).__getitem__, names):
            sign = task.objectives.get(metric.name, metric.sign)
            row[metric.label] = _change(now[metric.name], step[metric.name], sign) if legal else ""
        rows.append(row | {"": "" if step["feasible"] else "not feasible" if legal else "illegal"})
    source = "As measured" if task.exact_model else "By the model"
    return html.table(rows) + html.note(f"{source}. Blue is a gain, and orange a cost.")


def _change(before: Any, after: Any, sign: int) -> str:
    if after == before:
        return "·"
    words = f"{after / before - 1:+.2%}" if before else f"{after:+.3g}"
    kind = "better" if sign * (after - before) < 0 else "worse"
    return html.tag("span", words, kind=kind, title=f"{show(before)} → {show(after)}")
