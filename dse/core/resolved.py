"""A task written out again: as a spec with every default filled in, or in brief."""

import itertools
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.core import yaml_file
from dse.core.devices import devices
from dse.core.kernel import LayeredKernel
from dse.core.metrics import settings
from dse.core.space import even_step

if TYPE_CHECKING:
    from dse.core.task import Task

_BRIEF = 40  # characters


def resolved(task: "Task", place: Callable[[Path], str] = str) -> dict[str, Any]:
    """A spec that means the same whatever the defaults become. `place` names its files.

    The storage URL and the scheduler's address are left out, since they are private.
    """
    device, platform = task.platform.device, task.platform
    memory = {"latency": platform.latency, "gb_per_s": platform.gb_per_s}
    export: dict[str, Any] = {"pick": task.pick, "targets": task.targets}
    if templates := task.spec.export.templates:
        export["templates"] = {name: place(path) for name, path in templates.items()}
    spec = {
        "format": task.spec.format,
        "kernel": task.kernel.name,
        "device": device.name if devices().get(device.name) == device else device.model_dump(),
        "clock_mhz": platform.clock_mhz,
        "memory": "ideal" if platform.gb_per_s is None else memory,
        "interface": task.interface,
        **({"calibration": place(task.spec.calibration)} if task.spec.calibration else {}),
        "workload": task.kernel.workload.model_dump(
            mode="json", exclude_none=True, context={"place": place}
        ),
        "space": {
            name: _compact(values, task.defaults.get(name))
            for name, values in task.space.values.items()
        },
        "minimize": [name for name, sign in task.objectives.items() if sign > 0],
        "maximize": [name for name, sign in task.objectives.items() if sign < 0],
        "constraints": [constraint.text for constraint in task.constraints],
        "search": task.search.model_dump(exclude_none=True, exclude={"storage", "scheduler"}),
        "export": export,
    }
    return {key: value for key, value in spec.items() if value != [] and key not in task.unset}


def brief_workload(task: "Task") -> str:
    """For people to read: files by their names, layers counted, and long values cut short."""
    given = resolved(task, place=lambda path: path.name)["workload"]
    if isinstance(task.kernel, LayeredKernel):
        given["layers"] = len(given["layers"])
    return settings({name: _brief(value) for name, value in given.items()})


def _brief(value: Any) -> str:
    if len(text := yaml_file.inline(value)) <= _BRIEF:
        return text
    return f"{{{', '.join(value)}: …}}" if isinstance(value, dict) else f"{text[: _BRIEF - 1]}…"


def _compact(values: list[Any], default: Any) -> Any:
    if default is not None:
        gaps = {Decimal(str(b)) - Decimal(str(a)) for a, b in itertools.pairwise(values)}
        # Uneven values are all of the parameter's choices between two, which is what no step means.
        by = f"{max(gaps, default=1)} -> " * (len(gaps) <= 1 or isinstance(default, float))
        return f"{default} ({values[0]} -> {by}{values[-1]})"
    if len(values) > 3 and (step := even_step(values)):
        return {"min": values[0], "max": values[-1], "step": step}
    return values[0] if len(values) == 1 else list(values)
