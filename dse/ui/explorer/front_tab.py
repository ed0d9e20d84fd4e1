"""The front over the cloud. A click loads a design."""

from typing import Any

import ipywidgets as widgets

from dse.core import html
from dse.ui.explorer.parts import Canvas, Tab, text
from dse.ui.explorer.state import State
from dse.ui.plot import fronts


class FrontTab(Tab):
    def __init__(self, state: State) -> None:
        self._state = state
        self._drawn: tuple[object, ...] = ()
        look = {"style": {"description_width": "auto"}, "layout": {"flex": "1", "width": "auto"}}
        self._axes = [widgets.Dropdown(description=name, **look) for name in ("x", "y", "colour")]
        self._canvas, self._note = Canvas(self._load), text()
        super().__init__([widgets.HBox(self._axes), self._canvas, self._note])

    def refresh(self, _: Any = None) -> None:
        with self._state.lock:
            self._refresh()

    def _refresh(self) -> None:
        state = self._state
        if state.front is None or state.cloud is None:
            self._canvas.show(None)
            waiting = html.note(f"Screening {state.problem.size:,} designs…")
            self._note.value = html.verdict(False, state.no_front) if state.no_front else waiting
            return
        names = tuple(name for name in state.front if name != "feasible")
        defaults = fronts.default_axes(state.task, state.front)
        for axis, default in zip(self._axes, defaults, strict=True):
            if axis.options != names:
                if axis.options:
                    axis.unobserve(self.refresh, "value")
                axis.options, axis.value = names, default
                axis.observe(self.refresh, "value")
        x, y, color = (axis.value for axis in self._axes)
        wanted = (state.front, state.result, x, y, color)
        if list(map(id, wanted)) != list(map(id, self._drawn)):
            self._drawn = wanted
            trials = state.front.iloc[:0]
            if state.result and state.result.front is not state.front and len(state.result.trials):
                trials = state.result.trials.query("feasible")
            self._canvas.show(fronts.scatter(state.front, state.cloud, trials, x, y, color))
        figure, arrows = self._canvas.figure, []
        for number, pinned in state.pinned.items():
            arrows += fronts.pointer(figure, state.figures(pinned), x, y, str(number), pin=True)
        if state.design:
            arrows += fronts.pointer(figure, state.figures(state.design), x, y, "this design")
        figure.layout.annotations = arrows
        exact = "" if state.front.attrs.get("exact", True) else " The front is approximate."
        self._note.value = html.note(
            f"Click a point to load it. The front: {len(state.front):,} designs, best in "
            f"{', '.join(state.task.objectives)}.{exact}"
        )

    def _load(self, trace: Any, points: Any, _: Any) -> None:
        if points.point_inds:
            values = trace.customdata[points.point_inds[0]]
            self._state.set(dict(zip(self._state.params, values, strict=False)))
