"""The command line. Commands import what they need as they run, so that `--help` is instant."""

import json
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import dse
from dse.core.errors import DseError, SpecError, message

app = typer.Typer(
    help="Design-space exploration for FPGA and AI Engine accelerators.\n\n"
    "Exit status: 0 done, 1 a check failed or no design is feasible, "
    "2 bad input or a place that cannot be written.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a parameter; repeatable.")
]
Force = Annotated[bool, Option("--force", help="Overwrite an export that you have edited.")]


def _params(settings: list[str] | None) -> dict[str, Any]:
    from dse.core.yaml_file import parse_value

    params = {}
    for setting in settings or []:
        name, _, value = (part.strip() for part in setting.partition("="))
        if not value or name in params:
            raise SpecError("give each parameter once, as NAME=VALUE", place=f"--set {setting}")
        params[name] = parse_value(value)
    return params


def _failed(error: DseError | OSError) -> int:
    """Prints the error, and gives the exit status for it."""
    print(f"error: {message(error)}", file=sys.stderr)
    return 2 if isinstance(error, SpecError | OSError) else 1


@app.command()
def run(
    specs: Annotated[list[Path], Argument(metavar="SPEC...")],
    out: Annotated[Path, Option(help="Results go to OUT/<the spec's name>/.")] = Path("results"),
    force: Force = False,
) -> None:
    """Search, export the pick, verify the export and write a report.

    A spec that fails does not stop the others.
    """
    from dse.api import display
    from dse.ui import batch, terminal

    owners: dict[str, Path] = {}
    for spec in specs:
        if (owner := owners.setdefault(spec.stem.lower(), spec)).resolve() != spec.resolve():
            raise SpecError(f"{owner} and {spec} would share {out / spec.stem}; rename one")
    outcomes: dict[Path, batch.Outcome | Exception] = {}
    status = 0
    for spec in owners.values():
        try:
            problem = dse.load(spec)
            print(f"{spec}: {problem.size:,} designs", file=sys.stderr)
            print(display.goals(problem.task))
            with terminal.progress_display() as progress:
                outcome = batch.run(problem, out / spec.stem, force=force, progress=progress)
            outcomes[spec] = outcome
            terminal.print_outcome(outcome)
        except (DseError, OSError) as error:
            outcomes[spec], status = error, max(status, _failed(error))
    if len(outcomes) > 1:
        terminal.print_outcomes(outcomes)
    raise typer.Exit(status)


@app.command("eval")
def evaluate(
    spec: Path,
    settings: Settings = None,
    fidelity: Annotated[
        str | None, Option(help="model (the default), sim, rtl, synth or measured.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Evaluate one design."""
    design = dse.load(spec).design(**_params(settings))
    metrics = design.evaluate(fidelity)
    if as_json:
        found = {"params": design.params, "metrics": dict(metrics), "fidelity": metrics.fidelity}
        print(json.dumps(found, indent=2))
    else:
        misses = (f"It misses {miss}" for miss in design.misses(fidelity))
        remarks = (f"{n}: {m.remark}" for n, m in design.task.metrics.items() if m.remark)
        print(design, metrics, *misses, *remarks, *design.task.caveats(design.params), sep="\n")


@app.command()
def export(
    source: Annotated[Path, Argument(metavar="SPEC_OR_RESULT")],
    out: Annotated[Path, Option(help="The folder to write.")],
    target: Annotated[str | None, Option(help="Default: the kernel's own.")] = None,
    pick: Annotated[str | None, Option(help="knee, or an objective's name.")] = None,
    settings: Settings = None,
    force: Force = False,
) -> None:
    """Export one design.

    It is the pick of a result, or of a spec's search, changed by any --set. A spec with --set and
    no --pick is not searched: the other parameters take their defaults, as in `dse eval`.
    """
    from dse.core.files import check_writable
    from dse.core.space import spelled
    from dse.ui.terminal import progress_display

    params = _params(settings)
    check_writable(out)
    result = dse.open(source) if source.is_dir() else None
    problem = result.problem if result else dse.load(source)
    if target:
        problem.task.target(target)
    if not result and (pick or not params):
        with progress_display() as progress:
            result = problem.search(progress=progress)
    design = result.pick(pick) if result else problem.design(**params)
    if result and params:
        changed = {spelled(name, design.params): value for name, value in params.items()}
        design = problem.design(**design.params | changed)
    print(f"{design}\nwritten to {design.export(out, target, force=force)}")
    for miss in problem.task.misses(design.exported_metrics()):
        print(f"It misses {miss}")


@app.command()
def verify(
    folder: Annotated[Path, Argument(metavar="DIR")],
    vitis: Annotated[bool, Option("--vitis", help="Run an HLS export's script too.")] = False,
) -> None:
    """Simulate an export's files against their golden vectors."""
    print(f"checking {folder}", file=sys.stderr)
    print(dse.verify(folder, vitis=vitis))


@app.command()
def calibrate(
    folders: Annotated[list[Path], Argument(metavar="DIR...")],
    out: Annotated[Path, Option(help="The file to write.")] = Path("calibration.json"),
) -> None:
    """Fit the model's resources to the Vivado or HLS reports in exports."""
    from dse.ui.terminal import print_table

    found = dse.calibrate(*folders, out=out)
    for title, rows in found.tables().items():
        print_table(title, rows)
    print(*found.notes, f"Written to {out}; name it in a spec as `calibration`.", sep="\n")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    folder: Annotated[Path, Option("--dir", help="Where your copy is kept.")] = Path("dse-lab"),
) -> None:
    """Open JupyterLab on your own copy of the notebooks.

    Files that are there already are never overwritten. Other options go to JupyterLab.
    """
    from dse.ui.lab import copy_examples, launch

    copy_examples(folder)
    print(f"Your notebooks and configs are in {folder}", file=sys.stderr, flush=True)
    launch(folder, context.args)


@app.command()
def init(kernel: str) -> None:
    """Print a commented starter spec."""
    from dse.api import starter

    print(starter(kernel), end="")


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    from dse.api import json_schema

    print(json.dumps(json_schema(), indent=1))


@app.command("list")
def list_all() -> None:
    """List the kernels, parameters, metrics and devices."""
    from dse.api import catalogue
    from dse.ui.terminal import print_table

    for title, rows in catalogue().items():
        print_table(title, rows)


def main() -> None:
    received: list[signal.Signals] = []
    process = os.getpid()

    def interrupt(number: int, _: object) -> None:
        if os.getpid() != process:  # a fork, such as a user's pool, ends without a traceback
            os._exit(128 + number)
        received.append(signal.Signals(number))
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except (DseError, OSError) as error:
        sys.exit(_failed(error))
    finally:
        if received:  # compiled code may have turned the interrupt into another error
            print(f"stopped by {received[0].name}", file=sys.stderr)
            sys.exit(128 + received[0])
