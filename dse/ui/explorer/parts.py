"""Widgets that the explorer's panels share."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from plotly.graph_objects import Figure, FigureWidget

from dse.core import html
from dse.core.errors import DseError
from dse.ui.explorer.state import State


def text(value: str = "") -> Any:
    return widgets.HTML(str(value))


def button(label: str, icon: str, tooltip: str, action: Callable[[], None]) -> Any:
    layout = {"width": "auto", "flex": "none"}
    made = widgets.Button(description=label, icon=icon, tooltip=tooltip, layout=layout)
    made.on_click(lambda _: action())
    return made


class Canvas(widgets.VBox):  # type: ignore[misc]
    """Shows one figure after another in the same widget, since each new one ships plotly.js."""

    def __init__(self, clicked: Callable[[Any, Any, Any], None] | None = None) -> None:
        super().__init__()
        self._clicked = clicked
        self.figure: Any = None

    def show(self, figure: Figure | None) -> None:
        self.layout.display = "none" if figure is None else None
        if figure is None:
            return
        if self.figure is None:
            self.figure = FigureWidget(figure)
            self.figure._config = self.figure._config | {"responsive": True, "displaylogo": False}
            self.children = [self.figure]
        elif [t.type for t in figure.data] != [t.type for t in self.figure.data]:
            self.figure.data = []
            self.figure.add_traces(figure.data)
        with self.figure.batch_update():
            for shown, new in zip(self.figure.data, figure.data, strict=True):
                shown.update(new.to_plotly_json(), overwrite=True)
                shown.on_click(self._clicked)
            layout = figure.layout.to_plotly_json()
            del layout["template"]
            self.figure.layout.update(layout, overwrite=True)


class Tab(widgets.VBox):  # type: ignore[misc]
    """Only the open tab is refreshed."""

    def refresh(self) -> None:
        raise NotImplementedError


class SlowTab(Tab):
    """Drawn in the background, for each new design and each new measurement of it."""

    def __init__(self, state: State, *content: Any) -> None:
        self.state, self._problem = state, text()
        self._content = widgets.VBox(content)
        self._drawn: Any = None
        super().__init__([self._problem, self._content])

    def refresh(self) -> None:
        design = self.state.design
        self._content.layout.visibility = None if design else "hidden"
        if design and self._drawn != (wanted := (design, design.metrics.fidelity)):
            self._drawn = wanted
            self.redraw()

    def redraw(self) -> None:
        self.state.jobs.start(f"draw {self.model_id}", self._draw)

    def _draw(self) -> None:
        try:
            self.draw(self._drawn[0])
            self._problem.value = ""
        except DseError as error:
            self._problem.value = html.verdict(False, str(error))

    def draw(self, design: Any) -> None:
        raise NotImplementedError
