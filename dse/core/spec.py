"""A spec as the user writes it. `Task` checks it against its kernel."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from dse.core.devices import (
    NO_DEVICE,
    Bandwidth,
    Clock,
    Device,
    Fpga,
    Latency,
    Platform,
    find_device,
)
from dse.core.errors import SpecError, choose
from dse.core.metrics import FIDELITIES
from dse.core.schema import Count, InputFile, Positive, Section, Whole, Words, one_of

FORMAT = 1
TARGETS = ("verilog", "hls", "skeleton", "adf", "config")
SAMPLERS = ("guided", "tpe", "nsga2", "random")


class Memory(Section):
    latency: Latency | None = None
    gb_per_s: Bandwidth | None = None


def _memory(given: Any) -> Any:
    return choose("memory", given, ["ideal"]) if isinstance(given, str) else Memory.parse(given)


class Search(Section):
    sampler: Annotated[str, one_of("sampler", *SAMPLERS)] = "guided"
    fidelity: Annotated[str, one_of("fidelity", *FIDELITIES)] = "sim"
    trials: Count = 300
    seed: Annotated[Whole, Field(lt=2**32)] = 0
    timeout_s: Positive | None = None
    trial_timeout_s: Positive | None = None
    workers: Annotated[Count, Field(le=1024)] = 1
    scheduler: str | None = None
    storage: str | None = None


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
    pick: str = "knee"
    targets: Words | None = None
    templates: Annotated[
        dict[str, InputFile], BeforeValidator(_by_output), AfterValidator(_safe_outputs)
    ] = Field(default_factory=dict)


class Spec(Section):
    format: Annotated[Count, Field(le=FORMAT)] = FORMAT
    kernel: str
    device: Annotated[Device, BeforeValidator(find_device)] = NO_DEVICE
    clock_mhz: Clock | None = None
    memory: Annotated[Memory | str, BeforeValidator(_memory)] = Memory()
    interface: str | None = None
    calibration: InputFile | None = None
    workload: Any  # the kernel's to check
    space: dict[Any, Any] = Field(default_factory=dict)
    minimize: Words = Field(default_factory=list)
    maximize: Words = Field(default_factory=list)
    constraints: Words = Field(default_factory=list)
    search: Search = Search()
    export: Export = Export()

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
