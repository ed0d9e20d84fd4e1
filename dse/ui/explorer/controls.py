"""A control for the device, each parameter and each constraint."""

from typing import Any

import ipywidgets as widgets

from dse.core import html
from dse.core.devices import devices_like
from dse.core.errors import SpecError
from dse.core.metrics import show
from dse.core.space import Parameter
from dse.ui.explorer.parts import text
from dse.ui.explorer.state import State

_LOOK = {"style": {"description_width": "88px"}, "layout": {"width": "auto"}}


class Controls(widgets.VBox):  # type: ignore[misc]
    def __init__(self, state: State) -> None:
        self._state, self._following = state, False
        own = state.task.platform.device.name
        names = list(dict.fromkeys([*devices_like(state.task.kernel.device_type), own]))
        tooltip = "another device brings its own clock and memory"
        self.device = widgets.Dropdown(
            options=names, value=own, description="device", tooltip=tooltip, **_LOOK
        )
        self.device.observe(self._move, "value")
        self.parameters = {p.name: self._control(p) for p in state.task.kernel.parameters}
        self._constraints, self._mistake = widgets.VBox(), text()
        for constraint in [*(c.text for c in state.task.constraints), ""]:
            self._add_constraint(constraint)
        children = [
            self.device,
            text(html.tag("h4", "Parameters")),
            *self.parameters.values(),
            text(html.tag("h4", "Constraints")),
            self._constraints,
            self._mistake,
        ]
        super().__init__(children, layout={"flex": "0 0 256px", "margin": "0 10px 0 0"})
        state.watch(self._follow)

    def _options(self, name: str) -> tuple[tuple[str, Any], ...]:
        values = self._state.task.options(name, self._state.params[name])
        # Rounded, two fractions might read alike.
        return tuple((str(v) if isinstance(v, float) else show(v), v) for v in values)

    def _control(self, parameter: Parameter) -> Any:
        name, value = parameter.name, self._state.params[parameter.name]
        look = {"value": value, "description": name, "tooltip": parameter.doc, **_LOOK}
        kinds = set(map(type, parameter.choices))
        if isinstance(value, bool) and len(kinds) == 1:
            control = widgets.Checkbox(**look)
        elif kinds & {str, bool} or len(parameter.choices) == 1:
            control = widgets.Dropdown(options=self._options(name), **look)
        else:
            control = widgets.SelectionSlider(options=self._options(name), **look)
        control.observe(lambda change: self._set(name, change.new), "value")
        return control

    def _set(self, name: str, value: Any) -> None:
        with self._state.lock:
            if not self._following:
                self._state.set({name: value})

    def _follow(self) -> None:
        """Shows a design that was loaded in some other way."""
        self._following = True
        for name, control in self.parameters.items():
            value = self._state.params[name]
            if hasattr(control, "options"):
                # Options are only added, so that a slider does not shift under the pointer.
                options = self._options(name)
                if not set(options) <= set(control.options):
                    control.options = options
            control.value = value
        self._following = False

    def _add_constraint(self, constraint: str) -> None:
        hint = "add one, such as dsp <= 50%"
        box = widgets.Text(constraint, placeholder=hint, continuous_update=False, **_LOOK)
        box.observe(self._move, "value")
        self._constraints.children += (box,)

    def _move(self, _: Any) -> None:
        boxes = self._constraints.children
        try:
            self._state.move(self.device.value, [b.value for b in boxes if b.value.strip()])
        except SpecError as error:
            self._mistake.value = html.verdict(False, f"Not applied: {error.cause}")
            return
        self._mistake.value = ""
        if boxes[-1].value.strip():
            self._add_constraint("")
