"""A spec checked against its kernel, with every default filled in."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.calibration import Calibration, corrected
from dse.core.constraints import device_limits, parse_constraint
from dse.core.devices import NO_DEVICE, devices_like
from dse.core.errors import Infeasible, SpecError, choose, under
from dse.core.files import digest
from dse.core.kernel import Kernel
from dse.core.metrics import FIDELITIES, Metric, show
from dse.core.resolved import resolved
from dse.core.space import (
    Columns,
    Params,
    as_column,
    as_columns,
    read_defaults,
    read_values,
    shape_of,
)
from dse.core.spec import TARGETS, Spec


class Task:
    def __init__(self, spec: Spec, kernel_type: type[Kernel[Any, Any]], folder: Path) -> None:
        self.spec, self.folder = spec, folder
        kernel_type = kernel_type.for_workload(spec.workload)
        if not isinstance(spec.device, kind := kernel_type.device_type):
            if spec.device is NO_DEVICE:
                raise SpecError("is required", ("device",))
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
        kernel.adopt(spec)
        self.unset = set(filter(spec.leaves_out, kernel.optional_keys))
        self.metrics = {metric.name: kernel.described(metric) for metric in kernel.metrics}
        chosen = spec.search.model_dump(exclude_unset=True)
        self.search = spec.search.model_copy(update=kernel.search_defaults() | chosen)
        self.search = self.search.model_copy(
            update={"fidelity": kernel.meant(self.search.fidelity)}
        )
        with under("search", "fidelity"):  # a stored result may lack the functions for some
            self._offered("fidelity", self.search.fidelity, FIDELITIES, kernel_type.fidelities)
        self.calibration: Calibration | None = None
        self._as_read: dict[Path, bytes] = {}
        if spec.calibration:
            self._calibrate(spec.calibration)
        with under("space"):
            ranges = kernel.ranges() | read_values(kernel.parameters, spec.space)
            self.defaults = read_defaults(kernel.parameters, spec.space)
            self.space = kernel.space({p.name: ranges[p.name] for p in kernel.parameters})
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
        clocked = "clock_mhz" not in self.unset
        self.limits = (
            self.constraints + self.implied + device_limits(self.platform, clocked=clocked)
        )
        with under("export", "pick"):
            self.pick = choose("pick", spec.export.pick, ["knee", *self.objectives])
        with under("export", "targets"):
            targets = spec.export.targets
            if targets is None:
                targets = [self.target(), "config"] if spec.export.templates else [self.target()]
            self.targets = list(dict.fromkeys(map(self.target, targets)))

    def _calibrate(self, path: Path) -> None:
        with under("calibration"):
            self.calibration = calibration = Calibration.read(path)
            if calibration.family != (device := self.platform.device).family:
                cause = f"{path.name} is for another family: {calibration.family}"
                raise SpecError(f"{cause}, where {device.name} is {device.family}")
        self._as_read[path] = path.read_bytes()  # a refit may replace it while this task lives
        remark = "calibrated" + " unless from synth" * (self.search.fidelity == "synth")
        for name in calibration.weights.keys() & self.metrics.keys():
            self.metrics[name] = replace(self.metrics[name], remark=remark)

    def caveats(self, params: Params | None = None) -> list[str]:
        """What to know before trusting the figures, of all designs or of one."""
        kernel, calibration = self.kernel, self.calibration
        added = calibration.caveats(kernel.name, kernel.version) if calibration else []
        return kernel.caveats(params) + added

    def calibrated(self, metrics: Columns) -> Columns:
        """The figures of the kernel's model, as the `model` fidelity shows them."""
        return (
            metrics | corrected(self.calibration.weights, metrics) if self.calibration else metrics
        )

    def with_kernel(self, kernel: Kernel[Any, Any]) -> "Task":
        """The same task for a part of the workload."""
        task = copy.copy(self)
        task.kernel = kernel
        vars(task).pop("portable", None)
        return task

    @property
    def has_model(self) -> bool:
        return "model" in self.kernel.fidelities

    @cached_property
    def models_objectives(self) -> bool:
        """Whether the model knows every objective."""
        rough = self.kernel.rough_model
        return not rough or self.objectives.keys() <= self.model(self.complete({})).keys()

    def need_model(self, user: str) -> None:
        if not self.has_model:
            raise SpecError(
                f"{user} needs an `estimate` in the workload, and there is none to call"
            )

    @property
    def exact_model(self) -> bool:
        """Whether the model's figures are measurements."""
        return self.kernel.model_source == "measured"

    def metrics_among(self, names: Iterable[str]) -> dict[str, Metric]:
        """The metrics that have these names, with any that only the user's own figures name."""
        found = list(names)
        taken = {*self.metrics, *self.space.values, "legal", "feasible"}
        extra = [name for name in found if name not in taken]
        known = {name: metric for name, metric in self.metrics.items() if name in found}
        return known | {name: Metric(name, name, "", whole=False, sign=0) for name in extra}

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
        self.kernel.check_searchable(metric)

    def fidelity(self, word: str | None = None) -> str:
        """The fidelity that `word` names, or else the kernel's first."""
        if word is None:
            return self.kernel.fidelities[0]
        if (name := str(word).strip().lower()) in FIDELITIES:
            word = self.kernel.meant(name)
        if word == "model":
            self.need_model("the model fidelity")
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
        """All parameters: those given, then the spec's own defaults, then the kernel's."""
        columns = self.kernel.complete(as_columns(self.space.fixed | self.defaults) | given)
        return {name: np.asarray(columns[name]) for name in self.space.values}

    def design(self, given: Mapping[str, Any]) -> Params:
        """The parameters of one design, which must be legal but need not lie in the space."""
        values = read_values(self.kernel.parameters, given)
        for name, listed in values.items():
            if len(listed) > 1:
                raise SpecError("a design takes one value; a sweep takes many", (name,))
        columns = self.complete({name: as_column(listed) for name, listed in values.items()})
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
        weights = self.calibration.weights if self.calibration else {}
        wanted += [(term, sign) for metric, sign in wanted for term in weights.get(metric, ())]
        flattered = dict(self.kernel.flattered)
        return not self.kernel.rough_model and all(
            flattered.get(metric, sign) == sign for metric, sign in wanted
        )

    def best_case(self, designs: Columns, names: Iterable[str] | None = None) -> Columns:
        """Like `model`, but it may be kinder to a design in every objective and constraint.

        Given `names`, it may leave out other metrics, and so overlook the limits on them.
        """
        if not self.has_best_case:
            return self.model(designs)
        wanted = set(self.metrics if names is None else names)
        if self.calibration:
            wanted.update(*self.calibration.weights.values())
        return self._judged(designs, self.kernel.best_case_of(designs, wanted))

    def _judged(self, designs: Columns, metrics: Columns) -> Columns:
        metrics = self.calibrated(metrics)
        legal = np.full(shape_of(designs), metrics.get("legal", True))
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

    @cached_property
    def portable(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The resolved spec with its files named by content, and those files."""
        files: dict[str, bytes] = {}

        def place(path: Path) -> str:
            content = self._as_read.get(path) or path.read_bytes()
            name = f"inputs/{digest(content)}{path.suffix}"
            files[name] = content
            return name

        return resolved(self, place), files
