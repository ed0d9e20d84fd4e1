"""One of the kernel's own views, on a cycle slider if it moves."""

import ipywidgets as widgets

from dse.api import Design
from dse.core import html
from dse.core.kernel import View
from dse.ui.explorer.parts import Canvas, SlowTab, text
from dse.ui.explorer.state import State


class ViewTab(SlowTab):
    def __init__(self, state: State, name: str) -> None:
        self._name, self._canvas = name, Canvas()
        self._shown: tuple[Design, View] | None = None
        wide = {"flex": "1", "width": "auto"}
        self._cycle = widgets.IntSlider(description="cycle", readout_format=",d", layout=wide)
        self._play = widgets.Play(interval=250, show_repeat=False)
        widgets.link((self._cycle, "max"), (self._play, "max"))
        widgets.link((self._cycle, "value"), (self._play, "value"))
        self._cycle.observe(lambda _: self.redraw(), "value")
        self._clock = widgets.HBox([self._play, self._cycle], layout={"display": "none"})
        caption = text(html.note(state.task.kernel.views[name]))
        super().__init__(state, self._clock, self._canvas, caption)

    def draw(self, design: Design) -> None:
        if self._shown is None or self._shown[0] is not design:
            view = design.view(self._name)
            self._shown = design, view
            self._clock.layout.display = None if view.cycles else "none"
            self._cycle.max, self._cycle.value = view.cycles, view.start
        self._canvas.show(self._shown[1].draw(self._cycle.value))
