"""A spec as the user writes it. `Task` checks it against its kernel."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from dse.core.devices import (
    NO_DEVICE,
    Bandwidth,
    Clock,
    Device,
    EngineArray,
    Fpga,
    Latency,
    Platform,
    find_device,
)
from dse.core.errors import SpecError, choose
from dse.core.metrics import FIDELITIES
from dse.core.schema import Count, InputFile, Positive, Section, Whole, Words, key, one_of

FORMAT = 1
MAX_PARAMETERS = 64  # each is an axis of a NumPy array
MAX_TEMPLATES = 200
TARGETS = ("verilog", "hls", "skeleton", "adf", "config")
SAMPLERS = ("guided", "tpe", "nsga2", "random")


class Memory(Section):
    latency: Latency | None = key("Cycles to a burst's first word; by default, the device's", None)
    gb_per_s: Bandwidth | None = key(
        "For reads and writes together; by default, the device's", None
    )


def _memory(given: Any) -> Any:
    return choose("memory", given, ["ideal"]) if isinstance(given, str) else Memory.parse(given)


class Search(Section):
    sampler: Annotated[str, one_of("sampler", *SAMPLERS)] = key("What proposes designs", "guided")
    fidelity: Annotated[str, one_of("fidelity", *FIDELITIES)] = key(
        "Of each trial. `custom` defaults to `measured`, and a large network to `model`", "sim"
    )
    trials: Annotated[Count, Field(le=10**9)] = key(
        "How many the study should hold, earlier runs included. A network defaults to 100 or fewer",
        300,
    )
    seed: Annotated[Whole, Field(lt=2**32)] = key("Makes a search with one worker repeatable", 0)
    timeout_s: Positive | None = key("Start no trial after this long", None)
    trial_timeout_s: Positive | None = key(
        "Kill a trial after this long, and record it as failed", None
    )
    workers: Annotated[Count, Field(le=1024)] = key("Trials at once, in local processes", 1)
    scheduler: str | None = key(
        "The address of a Dask scheduler, whose workers run the trials", None
    )
    storage: str | None = key(
        "An Optuna storage URL or a journal's path, which searches can share; "
        "by default, the result's `study.log`",
        None,
    )


def _by_output(given: Any) -> Any:
    """In a list, each template's output takes its name, less `.j2` or `.jinja`."""
    listed = [given] if isinstance(given, str | Path) else given
    if not isinstance(listed, list | tuple):
        return given
    named: dict[str, Any] = {}
    for file in listed:
        if not isinstance(file, str | Path):
            raise SpecError("must be a list of files, or `output: file` pairs without dashes")
        path = Path(file)
        name = path.stem if path.suffix.lower() in (".j2", ".jinja", ".jinja2") else path.name
        if name in named:
            raise SpecError(f"{named[name]} and {file} would both write {name!r}")
        named[name] = file
    return named


def _safe_outputs(templates: dict[str, Path]) -> dict[str, Path]:
    if len(templates) > MAX_TEMPLATES:
        raise SpecError(f"has more than {MAX_TEMPLATES} templates")
    paths: dict[str, PurePosixPath] = {}
    for name in templates:
        if {"", ".", ".."} & set(name.split("/")) or set(name) & set("\\:"):
            raise SpecError(f"{name!r} must be a path inside the export, such as rtl/top.sv")
        if not name.isprintable():
            raise SpecError(f"{name!r} has a character that cannot be printed")
        path = PurePosixPath(name.casefold())  # as some file systems see it
        for other, taken in paths.items():
            if path.is_relative_to(taken) or taken.is_relative_to(path):
                raise SpecError(f"{other!r} and {name!r} would overwrite each other")
        paths[name] = path
    return templates


class Export(Section):
    pick: str = key("`knee`, or an objective's name", "knee")
    targets: Words | None = key(
        "A list of them, or `[]` for no export; "
        "by default the kernel's first, and `config` if there are templates",
        None,
    )
    templates: Annotated[
        dict[str, InputFile],
        BeforeValidator(_by_output, json_schema_input_type=list[str] | dict[str, str] | str),
        AfterValidator(_safe_outputs),
    ] = key("Your own Jinja templates: a list of files, or `output: file` pairs", {})


class Spec(Section):
    format: Annotated[Count, Field(le=FORMAT)] = key("The version of this format", FORMAT)
    kernel: str = key("The family of designs")
    device: Annotated[
        Device, BeforeValidator(find_device, json_schema_input_type=str | Fpga | EngineArray)
    ] = key(
        "A device's name, or a mapping that describes one; only `custom` needs none",
        default_factory=lambda: NO_DEVICE,
    )
    clock_mhz: Clock | None = key("Turns cycles into time; by default, the device's", None)
    memory: Annotated[
        Memory | str, BeforeValidator(_memory, json_schema_input_type=Memory | Literal["ideal"])
    ] = key("`ideal`, or the keys below", Memory())
    interface: str | None = key(
        "The shell: `memory` (AXI4 and AXI4-Lite), `stream` (AXI4-Stream) or `skeleton`; "
        "by default, the kernel's first",
        None,
    )
    calibration: InputFile | None = key(
        "A file from `dse calibrate`, which corrects the model's resources", None
    )
    workload: Any = key("What to compute, in the kernel's own keys")
    space: Annotated[dict[Any, Any], Field(max_length=MAX_PARAMETERS)] = key(
        "For each parameter: a value, a list or a range. One left out keeps the kernel's range", {}
    )
    minimize: Words = key("Metrics to make small; with no objectives, the kernel's", [])
    maximize: Words = key("Metrics to make large", [])
    constraints: Words = key("Such as `lut <= 70%`. Fitting the device always applies", [])
    search: Search = key("How the study runs", Search())
    export: Export = key("What `dse run` exports", Export())

    def leaves_out(self, name: str) -> bool:
        default = Spec.model_fields[name].get_default(call_default_factory=True)
        return bool(getattr(self, name) == default)

    def platform(self) -> Platform[Any]:
        device, memory = self.device, self.memory
        clock_mhz = self.clock_mhz or device.clock_mhz
        if isinstance(memory, str):
            return Platform(device, clock_mhz)
        if not isinstance(device, Fpga):
            if memory != Memory():
                cause = f"{device.name} has only streams, which never wait"
                raise SpecError("needs a `device`" if device is NO_DEVICE else cause, ("memory",))
            return Platform(device, clock_mhz)
        return Platform(
            device, clock_mhz, memory.latency or device.latency, memory.gb_per_s or device.gb_per_s
        )
