"""The explorer's page: the controls on the left, and what they lead to on the right."""

from pathlib import Path
from typing import Any

import ipywidgets as widgets

from dse.api import Design, Problem, Result, display
from dse.core import html
from dse.core.errors import SpecError
from dse.core.kernel import LayeredKernel
from dse.ui.explorer.actions import Actions
from dse.ui.explorer.controls import Controls
from dse.ui.explorer.front_tab import FrontTab
from dse.ui.explorer.layers_tab import LayersTab
from dse.ui.explorer.parts import Tab, text
from dse.ui.explorer.pinned_tab import PinnedTab
from dse.ui.explorer.state import State
from dse.ui.explorer.view_tab import ViewTab
from dse.ui.explorer.why_tab import WhyTab


class Explorer(widgets.VBox):  # type: ignore[misc]
    """`problem`, `design`, `pinned` and `result` give later cells what is on the page.

    `controls` holds the widget for the device and for each parameter.
    """

    def __init__(self, source: Problem | Result) -> None:
        self._state = state = State(source)
        self._heading, self._figures = text(), text()
        layered = isinstance(state.task.kernel, LayeredKernel)
        tabs: dict[str, Tab] = {
            "Front": FrontTab(state),
            **({"Why not faster?": WhyTab(state)} if state.task.has_model else {}),
            **({"Layers": LayersTab(state)} if layered else {}),
            "Pinned": PinnedTab(state),
            **{name.capitalize(): ViewTab(state, name) for name in state.task.kernel.views},
        }
        self._tabs = widgets.Tab(list(tabs.values()), titles=list(tabs))
        self._tabs.observe(self._refresh, "selected_index")
        right = widgets.VBox([self._figures, self._tabs], layout={"flex": "1", "min_width": "0"})
        controls = Controls(state)
        self.controls = {"device": controls.device, **controls.parameters}
        body = widgets.HBox([controls, right])
        style = html.style() + html.style(Path(__file__).with_suffix(".css"))
        super().__init__([text(style), self._heading, Actions(state), body])
        self.add_class("dse-card").add_class("dse-explorer")
        state.watch(self._refresh)
        self._refresh()

    @property
    def problem(self) -> Problem:
        return self._state.problem

    @property
    def design(self) -> Design | None:
        """None while the controls hold an illegal combination."""
        return self._state.design

    @property
    def pinned(self) -> list[Design]:
        return list(self._state.pinned.values())

    @property
    def result(self) -> Result | None:
        return self._state.result

    def wait(self) -> None:
        """Returns once all that runs in the background has finished."""
        self._state.jobs.wait()

    def _refresh(self, _: Any = None) -> None:
        state = self._state
        with state.lock:
            title = f"{display.heading(state.task)}: {state.problem.size:,} designs"
            self._heading.value = html.tag("h4", title) + html.note(display.workload(state.task))
            if state.design is None:
                self._figures.value = html.verdict(False, f"It cannot be built: {state.illegal}.")
            else:
                verdict = display.fit(state.design, state.standing())
                self._figures.value = display.tiles(state.design) + verdict
            self._tabs.children[self._tabs.selected_index or 0].refresh()


def explore(source: Problem | Result) -> Explorer:
    """The explorer, for a notebook cell's last line."""
    if not isinstance(source, Problem | Result):
        raise SpecError(f"explore takes a problem or a result, not {source!r:.60}; see dse.load")
    return Explorer(source)
