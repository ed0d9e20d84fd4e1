"""The buttons. Each works in the background, and reports in a line below."""

import itertools
import shlex
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from dse.api import Design, verify
from dse.core import html
from dse.core.errors import SpecError
from dse.core.metrics import settings, show
from dse.ui.explorer.parts import button, text
from dse.ui.explorer.state import State

_REDRAW_S = 0.5
_HINT = "Search works on the whole space, and the other buttons on the design below."


class _Stopped(Exception):
    pass


class Actions(widgets.VBox):  # type: ignore[misc]
    def __init__(self, state: State) -> None:
        self._state, self._status = state, text()
        self._busy: set[Any] = set()
        self._stopping = threading.Event()
        kernel = state.task.kernel
        self._search = button("Search", "search", "Run the spec's study", self._start_search)
        self._stop = button("Stop", "stop", "Stop, and keep the trials", self._stopping.set)
        self._progress = widgets.IntProgress(layout={"display": "none", "width": "auto"})
        self._on_design = [button("Pin", "thumb-tack", "Keep it to compare", state.pin)]
        for offered, label, icon, tooltip, action in (
            ("sim" in kernel.fidelities, "Simulate", "play", "Cycle-accurate", self._simulate),
            ("synth" in kernel.fidelities, "Synthesise", "microchip", "With Yosys", self._synth),
            ("measured" in kernel.fidelities, "Measure", "flask", "Call evaluate", self._measure),
            (kernel.targets, "Export", "download", "Write it to that folder", self._export),
            (kernel.targets, "Verify", "check", "Export it, and check the files", self._verify),
            (True, "Save spec", "save", "Write a spec that dse run reproduces", self._save),
        ):
            if offered:
                self._add(label, icon, tooltip, action)
        self._path = widgets.Text(
            f"results/my_{kernel.name}",
            description="to",
            tooltip="the export's folder, and the spec's name",
            style={"description_width": "auto"},
            layout={"flex": "1 1 140px", "width": "auto"},
        )
        row = [self._search, self._stop, *self._on_design, self._path]
        buttons = widgets.HBox(row, layout={"flex_flow": "row wrap"})
        super().__init__([buttons, self._progress, self._status])
        state.watch(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._status.value = self._state.status or html.note(_HINT)
        self._search.disabled = self._search in self._busy
        self._stop.disabled = not self._search.disabled
        self._progress.layout.display = None if self._search.disabled else "none"
        for control in self._on_design:
            control.disabled = control in self._busy or self._state.design is None

    def _add(self, label: str, icon: str, tooltip: str, action: Callable[[Design], str]) -> None:
        def start() -> None:
            if design := self._state.design:
                self._start(control, lambda: action(design))

        control = button(label, icon, tooltip, start)
        self._on_design.append(control)

    def _start(self, control: Any, work: Callable[[], str]) -> None:
        def job() -> None:
            try:
                self._state.say(html.verdict(True, work()))
            finally:
                with self._state.changing():
                    self._busy.discard(control)

        self._busy.add(control)
        self._state.say(html.note(f"{control.description}: working…"))
        self._state.jobs.start(control.description, job)

    def _start_search(self) -> None:
        self._stopping.clear()
        self._start(self._search, self._run_search)

    def _run_search(self) -> str:
        state, problem, drawn = self._state, self._state.problem, time.monotonic()

        def show_trials() -> None:
            state.show(problem.result)

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal drawn
            if self._stopping.is_set():
                raise _Stopped
            self._progress.max, self._progress.value = total, done
            if time.monotonic() > drawn + _REDRAW_S:
                state.status = html.note(f"Search: {stage}, {done:,} of {total:,}")
                show_trials()
                drawn = time.monotonic()

        try:
            result = problem.search(progress=progress)
        except _Stopped:
            kept = len(problem.result.trials) if problem.result else 0
            return f"Stopped with {kept} trials kept. Search goes on from there."
        finally:
            show_trials()
        return f"Searched: {len(result.trials)} trials, {len(result.front)} on their front."

    def _simulate(self, design: Design) -> str:
        model, sim = (design.evaluate(fidelity)["cycles"] for fidelity in ("model", "sim"))
        return f"Simulated: {sim:,} cycles. The model said {model:,} ({model / sim - 1:+.2%})."

    def _synth(self, design: Design) -> str:
        metrics = design.evaluate("synth")
        found = [f"{n} {show(metrics[n])}" for n, f in metrics.fidelity.items() if f == "synth"]
        return f"Synthesised with Yosys, not the vendor's tools: {', '.join(found)}."

    def _measure(self, design: Design) -> str:
        metrics = design.evaluate("measured")
        found = {name: metrics[name] for name in metrics if metrics.fidelity[name] == "measured"}
        return f"Measured: {settings(found)}."

    def _place(self) -> Path:
        if not (typed := self._path.value.strip()):
            raise SpecError("type a path beside the buttons")
        return Path(typed).expanduser()

    def _export(self, design: Design) -> str:
        return f"Exported to {design.export(self._place())}."

    def _verify(self, design: Design) -> str:
        found = verify(folder := design.export(self._place()))
        cases = ", ".join(check.name for check in found.checks)
        return f"Exported to {folder}, and it passed: {cases}. {found.scope}"

    def _save(self, design: Design) -> str:
        stem = str(self._place()).removesuffix(".yaml")
        names = (Path(f"{stem}{f'_{n}' * (n > 1)}.yaml") for n in itertools.count(1))
        path = design.save(next(name for name in names if not name.exists()))
        return f"Saved {path}. To reproduce this design: dse run {shlex.quote(str(path))}"
