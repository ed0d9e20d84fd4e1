"""Export targets. Each is a module with `files` and `verify`, named as the user names it."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from dse.core.errors import SpecError, choose
from dse.core.metrics import Metrics
from dse.core.space import Params
from dse.core.spec import TARGETS
from dse.core.task import Task
from dse.export.folder import read_manifest, write_export
from dse.export.verification import Verification


def _target(name: str) -> ModuleType:
    return import_module(f"dse.export.{choose('target', name, TARGETS)}")


def export(
    task: Task, params: Params, metrics: Metrics, target: str, folder: Path, *, force: bool
) -> None:
    files, details = _target(target).files(task, params, metrics)
    spec, inputs = task.portable
    design = {"spec": spec, "params": params, "metrics": dict(metrics)}
    manifest = {"target": target, **design, "fidelity": metrics.fidelity, **details}
    write_export(folder, files | inputs, manifest, force=force)


def verify(folder: Path, *, vitis: bool = False) -> Verification:
    manifest = read_manifest(folder)
    if vitis and manifest["target"] != "hls":
        raise SpecError(f"Vitis runs only an hls export, and this is {manifest['target']}")
    target = _target(manifest["target"])
    verification: Verification = target.verify(folder, manifest)
    return replace(verification, scope=target.run_vitis(folder)) if vitis else verification
