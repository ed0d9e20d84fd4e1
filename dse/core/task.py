"""A spec checked against its kernel, with every default filled in."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core import yaml_file
from dse.core.constraints import device_limits, parse_constraint
from dse.core.devices import devices, devices_like
from dse.core.errors import Infeasible, SpecError, choose, under
from dse.core.files import digest
from dse.core.kernel import Kernel, LayeredKernel
from dse.core.metrics import FIDELITIES, FMAX, settings, show
from dse.core.space import Columns, Params, Space, as_columns, read_values, shape_of
from dse.core.spec import TARGETS, Spec


class Task:
    def __init__(self, spec: Spec, kernel_type: type[Kernel[Any, Any]], folder: Path) -> None:
        self.spec, self.folder = spec, folder
        kernel_type = kernel_type.for_workload(spec.workload)
        if not isinstance(spec.device, kind := kernel_type.device_type):
            cause = f"{kernel_type.name} needs {kind.kind}, which {spec.device.name} is not"
            raise SpecError(f"{cause}; choose from {', '.join(devices_like(kind))}", ("device",))
        self.platform = spec.platform()
        with under("interface"):
            name = f"{kernel_type.name} interface"
            interfaces = kernel_type.interfaces
            self.interface = choose(name, spec.interface or interfaces[0], interfaces)
        with under("workload"):
            workload = kernel_type.workload_type.parse(spec.workload, folder)
        self.kernel = kernel = kernel_type(workload, self.platform, self.interface)
        self.metrics = {metric.name: kernel.described(metric) for metric in kernel.metrics}
        chosen = spec.search.model_dump(exclude_unset=True)
        self.search = spec.search.model_copy(update=kernel.search_defaults() | chosen)
        with under("search", "fidelity"):
            self.fidelity(self.search.fidelity)
        with under("space"):
            ranges = kernel.ranges() | read_values(kernel.parameters, spec.space)
        self.space = Space({p.name: ranges[p.name] for p in kernel.parameters})
        # +1 to minimise, -1 to maximise
        self.objectives = self._objectives() or dict.fromkeys(kernel.objectives, 1)
        self.constraints = []
        for index, text in enumerate(spec.constraints):
            with under("constraints", index):
                self.constraints.append(parse_constraint(text, self.metrics, self.platform))
                self._check_measured(self.constraints[-1].metric)
        self.implied = [
            replace(
                parse_constraint(text, self.metrics, self.platform), text=f"{text} (by default)"
            )
            for text in kernel.implied({constraint.metric for constraint in self.constraints})
        ]
        self.limits = self.constraints + self.implied + device_limits(self.platform)
        with under("export", "pick"):
            self.pick = choose("pick", spec.export.pick, ["knee", *self.objectives])
        with under("export", "targets"):
            targets = spec.export.targets
            if targets is None:
                targets = [self.target(), "config"] if spec.export.templates else [self.target()]
            self.targets = list(dict.fromkeys(map(self.target, targets)))

    def with_kernel(self, kernel: Kernel[Any, Any]) -> "Task":
        """The same task for a part of the workload."""
        task = copy.copy(self)
        task.kernel = kernel
        vars(task).pop("portable", None)
        return task

    def affordable(self, designs: int) -> int:
        """So many designs for one step of a search, or fewer if the kernel's model is slow."""
        return min(designs, self.kernel.model_budget // 8)

    def _objectives(self) -> dict[str, int]:
        objectives: dict[str, int] = {}
        for key, sign in (("minimize", 1), ("maximize", -1)):
            for index, word in enumerate(getattr(self.spec, key)):
                with under(key, index):
                    name = choose("metric", word, self.metrics)
                    if name in objectives:
                        raise SpecError(f"{name} is already an objective")
                    if self.metrics[name].words:
                        raise SpecError(f"{name} is a word; constrain it with == instead")
                    self._check_measured(name)
                objectives[name] = sign
        return objectives

    def _check_measured(self, metric: str) -> None:
        if self.metrics[metric].text:
            raise SpecError(f"{metric} is text, and cannot be searched on")
        if metric == "dram_bytes" and self.interface != "memory":
            raise SpecError(f"{metric} applies only to `interface: memory`")
        if metric == FMAX.name and self.platform.device.family != "ecp5":
            raise SpecError(
                f"{metric} is known only on ECP5; here the clock is an unverified target"
            )

    def fidelity(self, word: str) -> str:
        return self._offered("fidelity", word, FIDELITIES, self.kernel.fidelities)

    def target(self, word: str | None = None) -> str:
        """The target that `word` names, or else the kernel's first."""
        if (name := str(word).strip().lower()) in set(self.kernel.interfaces) & set(TARGETS) - {
            self.interface
        }:
            raise SpecError(f"the {name} target needs `interface: {name}` in the spec")
        own = tuple(dict.fromkeys([*self.kernel.targets, "config"]))
        return own[0] if word is None else self._offered("target", word, TARGETS, own)

    def _offered(self, kind: str, word: str, known: Iterable[str], own: tuple[str, ...]) -> str:
        if str(word).strip().lower() in set(known) - set(own):
            cause = f"the {word} {kind} does not apply to {self.kernel.name}"
            raise SpecError(f"{cause}, which has {', '.join(own) or 'none'}")
        return choose(f"{self.kernel.name} {kind}", word, own)

    def options(self, name: str, current: Any) -> list[Any]:
        """The values to offer for a parameter: all its choices, or its range in the space."""
        parameter = next(p for p in self.kernel.parameters if p.name == name)
        own = self.kernel.ranges()[name] if name in self.space.fixed else []
        return parameter.values([*parameter.choices, *own, *self.space.values[name], current])

    def complete(self, given: Columns) -> Columns:
        """All parameters: those given, then the spec's fixed values, then the kernel's defaults."""
        columns = self.kernel.complete(as_columns(self.space.fixed) | given)
        return {name: np.asarray(columns[name]) for name in self.space.values}

    def design(self, given: Mapping[str, Any]) -> Params:
        """The parameters of one design, which must be legal but need not lie in the space."""
        values = read_values(self.kernel.parameters, given)
        for name, listed in values.items():
            if len(listed) > 1:
                raise SpecError("a design takes one value; a sweep takes many", (name,))
        columns = self.complete({name: np.array(listed) for name, listed in values.items()})
        for legal, reason in self.kernel.rules(columns):
            if not np.all(legal):
                raise Infeasible(reason)
        return {name: column.item() for name, column in columns.items()}

    def model(self, designs: Columns) -> Columns:
        """The model's metrics, with `legal` and `feasible`."""
        return self._judged(designs, self.kernel.model(designs))

    @property
    def has_best_case(self) -> bool:
        """Whether the kernel's `best_case` errs only in a design's favour."""
        wanted = [*self.objectives.items(), *((c.metric, c.sign) for c in self.limits)]
        flattered = dict(self.kernel.flattered)
        return all(flattered.get(metric, sign) == sign for metric, sign in wanted)

    def best_case(self, designs: Columns) -> Columns:
        """Like `model`, but it may be kinder to a design in every objective and constraint."""
        model = self.kernel.best_case if self.has_best_case else self.kernel.model
        return self._judged(designs, model(designs))

    def _judged(self, designs: Columns, metrics: Columns) -> Columns:
        legal = np.ones(shape_of(designs), bool)
        for holds, _ in self.kernel.rules(designs):
            legal &= holds
        feasible = legal.copy()
        for limit in self.limits:
            if limit.metric in metrics:
                feasible &= limit.holds(metrics[limit.metric])
        return metrics | {"legal": legal, "feasible": feasible}

    def excesses(self, metrics: Mapping[str, Any]) -> dict[str, NDArray[np.float64]]:
        """How far each limit is missed, for the limits whose metric is known."""
        return {
            limit.text: limit.excess(self._as_number(limit.metric, metrics[limit.metric]))
            for limit in self.limits
            if limit.metric in metrics
        }

    def misses(self, metrics: Mapping[str, Any]) -> list[str]:
        """The limits that one design breaks, each with its figure."""
        excesses = self.excesses(metrics)
        broken = (limit for limit in self.limits if excesses.get(limit.text, 0) > 0)
        return [f"{limit.text}, with {show(metrics[limit.metric])}" for limit in broken]

    def _as_number(self, metric: str, value: Any) -> Any:
        return self.metrics[metric].words.index(value) if isinstance(value, str) else value

    def costs(self, metrics: Mapping[str, Any]) -> dict[str, Any]:
        """The objectives that are among `metrics`, signed so that less is better."""
        return {
            name: metrics[name] if sign > 0 else -metrics[name]
            for name, sign in self.objectives.items()
            if name in metrics
        }

    def resolved(self, place: Callable[[Path], str] = str) -> dict[str, Any]:
        """A spec that means the same whatever the defaults become. `place` names its files.

        The storage URL and the scheduler's address are left out, since they are private.
        """
        device, platform = self.platform.device, self.platform
        memory = {"latency": platform.latency, "gb_per_s": platform.gb_per_s}
        export: dict[str, Any] = {"pick": self.pick, "targets": self.targets}
        if templates := self.spec.export.templates:
            export["templates"] = {name: place(path) for name, path in templates.items()}
        spec = {
            "format": self.spec.format,
            "kernel": self.kernel.name,
            "device": device.name if devices().get(device.name) == device else device.model_dump(),
            "clock_mhz": platform.clock_mhz,
            "memory": "ideal" if platform.gb_per_s is None else memory,
            "interface": self.interface,
            "workload": self.kernel.workload.model_dump(
                mode="json", exclude_none=True, context={"place": place}
            ),
            "space": {name: _compact(values) for name, values in self.space.values.items()},
            "minimize": [name for name, sign in self.objectives.items() if sign > 0],
            "maximize": [name for name, sign in self.objectives.items() if sign < 0],
            "constraints": [constraint.text for constraint in self.constraints],
            "search": self.search.model_dump(exclude_none=True, exclude={"storage", "scheduler"}),
            "export": export,
        }
        return {key: value for key, value in spec.items() if value != []}

    def brief_workload(self) -> str:
        """For people to read: files by their names, layers counted, and long values cut short."""
        given = self.resolved(place=lambda path: path.name)["workload"]
        if isinstance(self.kernel, LayeredKernel):
            given["layers"] = len(given["layers"])
        texts = {name: yaml_file.inline(value) for name, value in given.items()}
        return settings({name: t if len(t) <= 40 else f"{t[:39]}…" for name, t in texts.items()})

    @cached_property
    def portable(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The resolved spec with its files named by content, and those files."""
        files: dict[str, bytes] = {}

        def place(path: Path) -> str:
            content = path.read_bytes()
            name = f"inputs/{digest(content)}{path.suffix}"
            files[name] = content
            return name

        return self.resolved(place), files


def even_step(values: list[Any]) -> int | None:
    """The step between whole numbers that are evenly spaced."""
    if any(type(value) is not int for value in values):
        return None
    steps = set(np.diff(values).tolist())
    return steps.pop() if len(steps) == 1 else None


def _compact(values: list[Any]) -> Any:
    if len(values) > 3 and (step := even_step(values)):
        return {"min": values[0], "max": values[-1], "step": step}
    return values[0] if len(values) == 1 else list(values)
