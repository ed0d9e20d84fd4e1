"""Export targets. Each is a module with `files` and `verify`, named as the user names it."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from dse.core.errors import Mismatch, SpecError, ToolError, choose
from dse.core.files import digest, digests_as_saved
from dse.core.metrics import Metrics
from dse.core.space import Params
from dse.core.spec import TARGETS
from dse.core.task import Task
from dse.export.folder import listed, read_manifest, write_export
from dse.export.verification import Verification

_VECTORS = ("tb/", "cases/")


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
    vectors = [name for name in manifest["checksums"] if name.startswith(_VECTORS)]
    for name in [*manifest["files"], *vectors]:
        if not (folder / name).is_file():
            raise Mismatch(f"{folder / name} is missing")
    try:
        verification: Verification = target.verify(folder, manifest)
    except (Mismatch, ToolError) as error:
        error.args = ("\n".join([str(error), *_changes(folder, manifest)]),)
        raise
    return replace(verification, scope=target.run_vitis(folder)) if vitis else verification


def _changes(folder: Path, manifest: dict[str, Any]) -> list[str]:
    """The likely causes of a failure."""
    changes: dict[str, list[str]] = {}
    for name, checksum in manifest["checksums"].items():
        if (path := folder / name).is_file() and digest(path.read_bytes()) != checksum:
            resaved = checksum in digests_as_saved(path)
            how = "Saved with other line ends or a byte-order mark" if resaved else "Changed"
            changes.setdefault(how, []).append(name)
    return [f"{how} since the export: {listed(names)}" for how, names in sorted(changes.items())]
