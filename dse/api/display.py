"""Problems, designs and results as HTML, for a cell's last line, the explorer and the report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from dse.core import html
from dse.core.devices import NO_DEVICE
from dse.core.html import tag
from dse.core.metrics import Metric, Metrics, settings, show
from dse.core.resolved import brief_workload
from dse.core.space import Params, even_step
from dse.core.task import Task

if TYPE_CHECKING:
    import pandas as pd

    from dse.api import Design, Problem, Result


def heading(task: Task) -> str:
    device = task.platform.device
    return task.kernel.name + f" on {device.name}" * (device is not NO_DEVICE)


def workload(task: Task) -> str:
    if "memory" in task.unset:
        return brief_workload(task)
    memory = task.platform.memory if task.interface == "memory" else f"{task.interface} interface"
    return f"{brief_workload(task)}; {task.platform.clock_mhz:g} MHz; {memory}"


def goals(task: Task) -> str:
    wishes = [f"{'least' if sign > 0 else 'most'} {name}" for name, sign in task.objectives.items()]
    limits = [limit.text for limit in (*task.constraints, *task.implied)]
    limits += ["fits the device"] * (task.platform.device is not NO_DEVICE)
    return f"Objectives: {', '.join(wishes)}. Constraints: {', '.join(limits) or 'none'}."


def sources(table: "pd.DataFrame") -> str:
    """Which fidelity each column came from."""
    names: dict[str, list[str]] = {}
    for name, fidelity in table.attrs["fidelity"].items():
        if name in table:
            names.setdefault(fidelity, []).append(name)
    return "; ".join(f"from {fidelity}: {', '.join(found)}" for fidelity, found in names.items())


def _tile(metric: Metric, metrics: Metrics, capacity: int | None) -> Markup:
    value, source, bar = metrics[metric.name], metrics.fidelity[metric.name], Markup()
    if capacity is not None:
        share = value / capacity if capacity else float(value > 0)
        fill = tag("div", kind="over" if share > 1 else "fill", style=f"width: {share:.1%}")
        bar, source = tag("div", fill, kind="track"), f"{share:.0%} of {capacity:,} · {source}"
    parts = tag("small", metric.title), tag("b", show(value)), bar, tag("small", source)
    return tag("div", *parts, kind="tile", title=f"{metric.name}: {metric.doc}")


def tiles(design: "Design") -> Markup:
    """Its figures, and its resources as bars against the device."""
    metrics, task = design.metrics, design.task
    rows: list[list[Markup]] = [[], [], []]
    timing, errors, resources = rows
    for name, metric in task.metrics_among(metrics).items():
        if name not in task.objectives and (
            name == "macs" or (name == "uram" and not metrics[name])
        ):
            continue
        if metrics.fidelity[name] == "synth":  # which no calibration touches
            metric = task.kernel.described(replace(metric, remark=""))
        if name in task.platform.device.capacities:
            resources.append(_tile(metric, metrics, task.platform.device.capacities[name]))
        else:
            (errors if metric.numeric else timing).append(_tile(metric, metrics, None))
    shown = Markup().join(tag("div", *row, kind="tiles") for row in rows if row)
    return shown + caveats(task, design.params)


def caveats(task: Task, params: Params | None = None) -> Markup:
    return Markup().join(map(html.note, task.caveats(params)))


def fit(design: "Design", remark: str = "") -> Markup:
    if misses := design.task.misses(design.metrics):
        return html.verdict(False, f"It misses {'; '.join(misses)}.")
    task, metrics = design.task, design.metrics
    if not metrics["feasible"]:
        return html.verdict(False, "The estimate says that it cannot be built.")
    named = [*task.objectives, *(limit.metric for limit in task.constraints)]
    if unknown := [name for name in dict.fromkeys(named) if name not in metrics]:
        return html.note(f"Not measured yet: {', '.join(unknown)}.")
    return html.verdict(True, f"It fits and meets the constraints. {remark}".strip())


def front_table(result: "Result", rows: int | None = None) -> Markup:
    summary = result.summary(rows)
    titled = summary.reset_index().rename(columns=summary.attrs["titles"])
    records: list[Mapping[Any, Any]] = list(titled.to_dict("records"))
    caption = f"{len(summary)} of {len(result.front)} designs on the front, with the pick marked"
    marked = list(summary.index).index(result.picked())
    return html.table(records, marked) + html.note(f"{caption}; {sources(summary)}.")


def layer_table(design: "Design") -> Markup:
    table = design.layers()
    titled = table.reset_index().rename(columns=table.attrs["titles"])
    records: list[Mapping[Any, Any]] = list(titled.to_dict("records"))
    return html.table(records) + html.note(f"Each row covers all of its runs; {sources(table)}.")


def _values(values: list[Any]) -> str:
    if len(values) > 4 and (step := even_step(values)):
        return f"{values[0]} to {values[-1]}" + f" in steps of {step}" * (step > 1)
    shown = values if len(values) <= 8 else [*values[:4], "…", *values[-2:]]
    return ", ".join(map(show, shown))


def problem_card(problem: "Problem") -> str:
    task = problem.task
    rows = (
        {"parameter": p.name, "meaning": p.doc, "values": _values(task.space.values[p.name])}
        for p in task.kernel.parameters
    )
    title = f"{heading(task)}: {problem.size:,} designs"
    return html.card(
        title, html.note(workload(task)), html.table(rows), tag("p", goals(task)), caveats(task)
    )


def design_card(design: "Design") -> str:
    parts = tag("p", settings(design.params)), tiles(design), fit(design)
    modelled = "model" in design.metrics.fidelity.values()
    estimate = html.note("Figures from the model are estimates.") if modelled else Markup()
    return html.card(f"A design for {heading(design.task)}", *parts, estimate)


def result_card(result: "Result") -> str:
    task = result.problem.task
    title = f"{heading(task)}: {len(result.trials)} trials"
    none = html.verdict(False, "No trial is feasible.")
    return html.card(
        title, tag("p", goals(task)), none if result.front.empty else front_table(result, 10)
    )
