"""Fitting a calibration to the vendor reports in export folders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.api.design import Design
from dse.api.problem import Problem
from dse.core import html
from dse.core.calibration import TOOLS, Calibration, Figures, corrected, fit
from dse.core.devices import RESOURCES
from dse.core.errors import Infeasible, SpecError
from dse.core.files import write_whole
from dse.export.folder import MANIFEST, read_manifest
from dse.tools.reports import Report, read_csynth, read_timing, read_utilization

_LEAST_TO_LEAVE_OUT = 3
_COPYING_S = 60  # a copy of a folder may date its files this far apart


@dataclass(frozen=True)
class _Build:
    """An export's design, and what the vendor's tools made of it."""

    folder: Path
    target: str
    design: Design
    counts: Report
    timing: Report


@dataclass(frozen=True)
class Calibrated:
    """`errors` has a row for each resource, in percent, and `reports` one for each export."""

    calibration: Calibration
    errors: list[dict[str, Any]]
    reports: list[dict[str, Any]]
    notes: list[str]

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """For people to read, by title."""
        errors = [
            {
                key: f"{value:.1f}%" if isinstance(value, float) else value
                for key, value in row.items()
            }
            for row in self.errors
        ]
        reports = [
            {key: "unknown" if value is None else value for key, value in row.items()}
            for row in self.reports
        ]
        return {TOOLS[self.calibration.tool]: reports, "The model's mean error": errors}

    def _repr_html_(self) -> str:
        parts = (html.tag("p", title) + html.table(rows) for title, rows in self.tables().items())
        title = f"A calibration for {self.calibration.family}"
        return html.card(title, *parts, *map(html.note, self.notes))


def calibrate(
    *folders: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str] | None = None,
) -> Calibrated:
    """Fits the model to the reports of the exports in or below `folders`; writes it to `out`."""
    listed = ([given] if isinstance(given, str | PathLike) else given for given in folders)
    builds, notes = _builds([Path(folder) for given in listed for folder in given])
    _refuse_mixtures(builds)
    modelled = _columns([dict(build.design.evaluate()) for build in builds])
    reported = _columns([build.counts.resources for build in builds])
    tasks = [build.design.task for build in builds]
    calibration = Calibration(
        family=tasks[0].platform.device.family,
        tool=builds[0].counts.tool,
        reports=len(builds),
        models={task.kernel.name: task.kernel.version for task in tasks},
        weights=fit(modelled, reported),
    )
    guesses = {"before": modelled, "after": corrected(calibration.weights, modelled)}
    if unseen := _left_out(modelled, reported):
        guesses["leave-one-out"] = unseen
    else:
        notes.append(
            "`after` is measured on the reports that were fitted, so other designs will fare "
            f"worse. A leave-one-out error needs {_LEAST_TO_LEAVE_OUT} different designs."
        )
    errors = [
        {"resource": name}
        | {when: _error(guess[name], reported[name]) for when, guess in guesses.items()}
        for name in RESOURCES
    ]
    if out is not None:
        _write(Path(out), calibration)
    return Calibrated(calibration, errors, [_row(build) for build in builds], notes)


def _builds(folders: list[Path]) -> tuple[list[_Build], list[str]]:
    """Each export once, and what to say of those that are skipped or doubtful."""
    exports: dict[Path, Path] = {}
    for folder in folders:
        if not folder.is_dir():
            raise SpecError("is not a folder; give an export's or a result's", place=str(folder))
        if not (manifests := _below(folder, MANIFEST)):
            raise SpecError(f"holds no export: it has no {MANIFEST}", place=str(folder))
        exports |= {path.parent.resolve(): path.parent for path in manifests}
    builds, notes = [], []
    for export in exports.values():
        if not (build := _build(export)):
            notes.append(f"Skipped {export}, which has no reports.")
            continue
        builds.append(build)
        # Exporting again leaves the last design's reports where they were.
        if build.counts.path.stat().st_mtime + _COPYING_S < (export / MANIFEST).stat().st_mtime:
            notes.append(f"{build.counts.path} is older than its export: is it of this design?")
    if not builds:
        raise SpecError(
            "no reports: run `vivado -mode batch -source scripts/vivado.tcl` in a verilog export "
            "for its utilization.rpt, or scripts/hls.tcl in an hls export for its csynth.xml",
            place=", ".join(map(str, folders)),
        )
    return builds, notes


def _below(folder: Path, pattern: str) -> list[Path]:
    """Tools keep their scratch copies in hidden folders."""
    return sorted(
        path
        for path in folder.rglob(pattern)
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _build(folder: Path) -> _Build | None:
    manifest = read_manifest(folder)
    if manifest["target"] not in ("verilog", "hls", "skeleton"):
        return None
    for key in ("top", "spec", "params"):
        if key not in manifest:
            raise SpecError("is missing", (key,), str(folder / MANIFEST))
    if not (reports := _reports(folder, manifest["top"])):
        return None
    design = _uncalibrated(folder, manifest)
    part = design.task.platform.device.part
    for report in reports:
        if report.top != manifest["top"]:
            cause = f"is of another top: {report.top}, where the export's is {manifest['top']}"
            raise SpecError(cause, place=str(report.path))
        if not report.is_for(part):
            cause = f"is for another part: {report.part}, where the export's is {part}"
            raise SpecError(cause, place=str(report.path))
    if design.task.interface == "skeleton" and manifest["target"] != "skeleton":
        cause = (
            "holds the core alone, but the model counts the skeleton too; use the skeleton target"
        )
        raise SpecError(cause, place=str(folder))
    return _Build(folder, manifest["target"], design, reports[0], reports[-1])


def _reports(folder: Path, top: str) -> list[Report]:
    """The one with the resources, then Vivado's timing if it is there."""
    xml = _below(folder, "*csynth.xml")
    of_top = [path for path in xml if path.name in ("csynth.xml", f"{top}_csynth.xml")]
    estimates = _latest(map(read_csynth, of_top or xml[:1]))
    # Those under vitis/ are of a wrapper that Vitis makes.
    texts = [path for path in _below(folder, "*.rpt") if folder / "vitis" not in path.parents]
    tables = (path for path in texts if "utilization" in path.name.replace("clock_utilization", ""))
    if not (counts := _latest(map(read_utilization, tables))):
        return estimates
    if estimates:
        raise _mixed("HLS estimates with Vivado's counts", estimates[0].path, counts[0].path)
    beside = (path for path in texts if path.parent == counts[0].path.parent)
    timings = (
        path for path in beside if path.name == "timing.rpt" or "timing_summary" in path.name
    )
    return counts + _latest(map(read_timing, timings))


def _latest(reports: Iterable[Report]) -> list[Report]:
    """The one from the latest stage, if there is any."""
    ordered = sorted(reports, key=lambda report: -report.stage)
    for other in ordered[1:]:
        first = ordered[0]
        if other.stage == first.stage and vars(other) | {"path": first.path} != vars(first):
            raise SpecError(f"{first.path} and {other.path} disagree; remove one")
    return ordered[:1]


def _uncalibrated(folder: Path, manifest: dict[str, Any]) -> Design:
    try:
        problem = Problem.from_spec(manifest["spec"] | {"calibration": None}, folder)
        return problem.design(**manifest["params"])
    except (SpecError, Infeasible, TypeError) as error:
        raise SpecError(f"cannot be modelled: {error}", place=str(folder / MANIFEST)) from None


def _mixed(what: str, one: object, other: object) -> SpecError:
    return SpecError(f"one calibration cannot mix {what}: {one} and {other}")


def _refuse_mixtures(builds: list[_Build]) -> None:
    kinds: dict[str, Callable[[_Build], str]] = {
        "families": lambda build: build.design.task.platform.device.family,
        "HLS estimates with Vivado's counts": lambda build: build.counts.tool,
        "HLS builds with RTL": lambda build: "hls" if build.target == "hls" else "rtl",
    }
    for what, kind in kinds.items():
        examples = {kind(build): f"{build.counts.path} ({kind(build)})" for build in builds}
        if len(examples) > 1:
            raise _mixed(what, *list(examples.values())[:2])


def _columns(rows: list[dict[str, Any]]) -> Figures:
    return {name: np.array([row.get(name, 0) for row in rows], float) for name in RESOURCES}


def _left_out(modelled: Figures, reported: Figures) -> Figures | None:
    """Each design's figures by a fit that saw no report of it."""
    designs, which = np.unique(
        np.column_stack(list(modelled.values())), axis=0, return_inverse=True
    )
    if len(designs) < _LEAST_TO_LEAVE_OUT:
        return None
    guesses = {name: np.zeros(len(which)) for name in RESOURCES}
    for design in range(len(designs)):
        out = which == design
        rest = ({name: side[name][~out] for name in side} for side in (modelled, reported))
        for name, column in corrected(fit(*rest), modelled).items():
            guesses[name][out] = column[out]
    return guesses


def _error(guess: NDArray[Any], reported: NDArray[Any]) -> float:
    """In percent of the reported figure, or of one where that is less."""
    return float(100 * np.mean(abs(guess - reported) / np.maximum(reported, 1)))


def _row(build: _Build) -> dict[str, Any]:
    clocks = {"clock_mhz": build.timing.clock_mhz, "fmax_mhz": build.timing.fmax_mhz}
    return {"export": str(build.folder), **build.counts.resources, **clocks}


def _write(path: Path, calibration: Calibration) -> None:
    if path.exists():
        try:
            Calibration.read(path)
        except SpecError:
            cause = "is there already, and is not a calibration; choose another name"
            raise SpecError(cause, place=str(path)) from None
    write_whole(path, calibration.text())
