"""Pinned designs side by side."""

from typing import Any

from dse.api import Design
from dse.core import html
from dse.core.metrics import Metric, show
from dse.ui.explorer.parts import Tab, button, text
from dse.ui.explorer.state import State


class PinnedTab(Tab):
    def __init__(self, state: State) -> None:
        self._state, self._table = state, text()
        self._clear = button("Clear pins", "times", "Forget the pinned designs", state.clear_pins)
        self._clear.layout.align_self = "flex-start"
        super().__init__([self._table, self._clear])

    def refresh(self) -> None:
        state = self._state
        self._clear.disabled = not state.pinned
        designs = {f"Pin {number}": design for number, design in state.pinned.items()}
        if not designs:
            self._table.value = html.note("Press Pin to keep a design here, and compare.")
            return
        if state.design and state.design not in designs.values():
            designs["This design"] = state.design
        named = state.task.metrics_among(name for d in designs.values() for name in d.metrics)
        rows: list[dict[str, Any]] = [
            {"": "device"} | {k: d.task.platform.device.name for k, d in designs.items()},
            *(
                {"": name} | {k: d.params[name] for k, d in designs.items()}
                for name in state.params
            ),
            *filter(None, (_row(metric, designs) for metric in named.values())),
            {"": "feasible"} | {k: d.metrics.get("feasible", "") for k, d in designs.items()},
        ]
        caption = "Blue is the best in its row. A figure with no label is from the model."
        self._table.value = html.table(rows) + html.note(caption)


def _row(metric: Metric, designs: dict[str, Design]) -> dict[str, Any]:
    known = {label: d.metrics for label, d in designs.items() if metric.name in d.metrics}
    values = {metrics[metric.name] for metrics in known.values()}
    best = min(values, key=lambda v: metric.sign * v) if metric.sign and len(values) > 1 else None
    cells = {}
    for label, metrics in known.items():
        value, source = metrics[metric.name], metrics.fidelity[metric.name]
        words = show(value) + f" ({source})" * (source != "model")
        cells[label] = html.tag("span", words, kind="better" * (value == best))
    return {"": metric.title} | cells if cells else {}
