"""The Kernel protocol: all that the search, the exports and the interfaces know of a kernel."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self

from numpy.typing import NDArray
from typing_extensions import TypeVar

from dse.core.devices import Device, DeviceType, EngineArray, Fpga, Platform
from dse.core.errors import SpecError
from dse.core.graph import Graph, Streams
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.metrics import FMAX, Metric, Metrics
from dse.core.schema import Section
from dse.core.space import Columns, Parameter, Params, Space, as_column
from dse.core.spec import Spec

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

Inputs = dict[str, NDArray[Any]]
# Each stage's busy spells: rows of (first cycle, one past the last).
Spells = dict[str, NDArray[Any]]
Workload = TypeVar("Workload", bound=Section)


@dataclass(frozen=True)
class Run:
    """One simulation on data."""

    output: NDArray[Any] = field(repr=False)
    cycles: int
    fidelity: str
    spells: Callable[[], Spells] = field(repr=False)

    @cached_property
    def timeline(self) -> "pd.DataFrame":
        return timeline_frame(self.spells())


def timeline_frame(spells: Spells) -> "pd.DataFrame":
    """A row for each spell: `stage`, and `start` and `end` in cycles."""
    import pandas as pd

    frames = [
        pd.DataFrame({"stage": stage, "start": times[:, 0], "end": times[:, 1]})
        for stage, times in spells.items()
    ]
    return pd.concat(frames).query("end > start").reset_index(drop=True)


@dataclass(frozen=True)
class View:
    """A kernel's own picture of a design. One that moves has `cycles` to choose from."""

    draw: Callable[[int], "Figure"]  # given the cycle
    cycles: int = 0
    start: int = 0  # a cycle that is worth seeing first


class Kernel(ABC, Generic[Workload, DeviceType]):
    """A family of designs, for one workload on one platform. This much makes it searchable."""

    name: ClassVar[str]
    summary: ClassVar[str]
    version: ClassVar[int]  # raised when any figure changes, so that old trials are not reused
    workload_type: type[Workload]
    device_type: ClassVar[type[Device]] = Fpga
    parameters: tuple[Parameter, ...]
    metrics: tuple[Metric, ...]
    objectives: ClassVar[tuple[str, ...]]  # minimised when the spec names none
    starter: ClassVar[str]  # the `workload` and `space` of `dse init`
    starter_device: ClassVar[str] = "kv260"
    fidelities: tuple[str, ...] = ("model",)
    rough_model: ClassVar[bool] = False  # it may know little, and be far off
    optional_keys: ClassVar[frozenset[str]] = frozenset()  # of the spec: no default stands in
    model_source = "model"  # the fidelity that the figures of `model` are shown as
    flattered: ClassVar[tuple[tuple[str, int], ...]] = ()  # with 1 if too low, -1 if too high
    interfaces: ClassVar[tuple[str, ...]] = ("memory",)  # the first is the default
    targets: tuple[str, ...] = ("config",)  # the first is the default; all have config
    arithmetic: ClassVar[tuple[str, ...]] = ()  # the parameters that decide its errors
    advice: ClassVar[Mapping[str, str]] = {}  # for each `bound`: what it means, and what helps
    views: ClassVar[Mapping[str, str]] = {}  # what each of `view`'s pictures shows

    def __init__(
        self, workload: Workload, platform: Platform[DeviceType], interface: str = "memory"
    ) -> None:
        self.workload, self.platform, self.interface = workload, platform, interface

    @classmethod
    def for_workload(cls, given: Any) -> "type[Kernel[Any, Any]]":
        """The class for a spec's `workload`, which is not yet checked."""
        return cls

    @classmethod
    def variants(cls) -> "dict[str, type[Kernel[Any, Any]]]":
        """By title, each class that has workload keys, parameters and metrics of its own."""
        return {cls.name: cls}

    def adopt(self, spec: Spec) -> None:
        """Sets any `parameters`, `metrics` and `fidelities` that depend on the spec."""

    def check_searchable(self, metric: str) -> None:
        """Raises if no design has this metric here."""

    def search_defaults(self) -> dict[str, Any]:
        """Keys of the spec's `search` whose usual defaults would be too slow for this workload."""
        return {}

    def attachments(self) -> dict[str, Any]:
        """The workload's keys whose values cannot be written in a spec."""
        return {}

    def prepare(self, fidelity: str) -> None:
        """Raises if no design could be evaluated at this fidelity."""

    def meant(self, fidelity: str) -> str:
        """Its own fidelity that stands for this one."""
        return fidelity

    def space(self, values: dict[str, list[Any]]) -> Space:
        """The designs that these values of its parameters span."""
        return Space(values)

    @property
    def model_budget(self) -> int:
        """How many designs a search can afford to model, if `model` is slow."""
        return sys.maxsize

    def described(self, metric: Metric) -> Metric:
        """The metric as it is shown for this workload and device."""
        return metric

    def caveats(self, params: Params | None = None) -> list[str]:
        """What to know before trusting the figures, of all designs or of one."""
        return []

    def implied(self, bounded: set[str]) -> list[str]:
        """Constraints that apply unless the spec's own, on the `bounded` metrics, replace them."""
        return []

    @abstractmethod
    def ranges(self) -> dict[str, list[Any]]:
        """The values to search, for each parameter that the spec leaves out."""

    def complete(self, given: Columns) -> Columns:
        """All parameters: those given, and good defaults. By default, the first of each range."""
        return {name: as_column(values[:1]) for name, values in self.ranges().items()} | given

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        """Pairs of (where a structure is legal, why it is not elsewhere)."""
        return ()

    @abstractmethod
    def model(self, designs: Columns) -> Columns:
        """The `model` fidelity."""

    def best_case(self, designs: Columns) -> Columns:
        """A quicker `model`, in which the `flattered` metrics may be too good but never too bad.

        Screening skips the designs that lose even so.
        """
        return self.model(designs)

    def best_case_of(self, designs: Columns, names: Collection[str]) -> Columns:
        """`best_case`, which may leave out any metric that is not among `names`."""
        return self.best_case(designs)

    def bandwidth(self, params: Params) -> float | None:
        """The most bytes that memory can move in a cycle, if the design uses memory."""
        return None

    def view(self, name: str, params: Params) -> View:
        raise KeyError(name)


class ExternalKernel(Kernel[Workload, Device]):
    """A kernel for hardware that is described elsewhere, and needs no device.

    The spec names its parameters and metrics, and its figures may hold other metrics too. Its
    `model` may hold `legal`, and knows nothing unless it is among the `fidelities`.
    """

    device_type = Device
    objectives = ()
    fidelities: tuple[str, ...] = ("model", "measured")
    rough_model = True
    optional_keys = frozenset({"device", "clock_mhz", "memory", "interface"})

    @abstractmethod
    def figures(self, params: Params, fidelity: str) -> Metrics:
        """One design's metrics. It may raise `Infeasible`, and `measured` may take minutes."""


class SimulatedKernel(Kernel[Workload, DeviceType]):
    """A kernel with a cycle-accurate, bit-exact simulation."""

    fidelities: tuple[str, ...] = ("model", "sim")

    @abstractmethod
    def inputs(self, given: dict[str, Any]) -> Inputs:
        """Checks the user's arrays. With none given: the workload's data, or else random data."""

    @abstractmethod
    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        """The right output for the design's arithmetic, in plain NumPy."""

    def measure(self, params: Params) -> dict[str, Any]:
        """The metrics of the `sim` fidelity. Override it if they can be had without data."""
        return self.timing(params, self.simulate(params, self.inputs({})).cycles)

    def spells(self, params: Params) -> Spells:
        """When each stage is busy in `sim`."""
        return self.simulate(params, self.inputs({})).spells()

    def runs(self) -> list[tuple[Self, int]]:
        """The workload as single runs of the same hardware, each with how often it is made."""
        return [(self, 1)]

    @abstractmethod
    def simulate(self, params: Params, inputs: Inputs) -> Run: ...

    def timing(self, designs: Columns | Params, cycles: Any) -> dict[str, Any]:
        """`cycles`, with the metrics that follow from it."""
        return {"cycles": cycles, "latency_us": cycles / self.platform.clock_mhz}


class RtlKernel(SimulatedKernel[Workload]):
    """A kernel with SystemVerilog, which gives it `rtl`, `synth` and the FPGA exports."""

    fidelities: tuple[str, ...] = ("model", "sim", "rtl", "synth")
    targets: tuple[str, ...] = ("verilog", "hls")

    def check_searchable(self, metric: str) -> None:
        if metric == "dram_bytes" and self.interface != "memory":
            raise SpecError(f"{metric} applies only to `interface: memory`")
        if metric == FMAX.name and self.platform.device.family != "ecp5":
            raise SpecError(
                f"{metric} is known only on ECP5; here the clock is an unverified target"
            )

    @abstractmethod
    def hardware(self, params: Params) -> Hardware: ...

    def hls(self, params: Params) -> Hls:
        raise NotImplementedError(f"{self.name} lists the hls target, but has no HLS")

    @abstractmethod
    def job(self, params: Params, inputs: Inputs) -> Job: ...

    @abstractmethod
    def cases(self, params: Params) -> list[Case]:
        """The export's test vectors: the workload or a part of it, then the corner cases."""

    def host_files(self, params: Params) -> dict[str, bytes]:
        """What else the export holds, for whoever drives the hardware."""
        return {}


class LayeredKernel(RtlKernel[Workload]):
    """A kernel whose workload is a list of layers, which take turns on the same hardware."""

    @abstractmethod
    def layers(self) -> "pd.DataFrame":
        """A row for each layer, with its `name` and sizes."""

    @abstractmethod
    def layer_figures(self, params: Params, fidelity: str) -> "pd.DataFrame":
        """Those rows with each layer's settings and metrics, from `model` or `sim`."""

    @abstractmethod
    def layer(self, row: int) -> Self:
        """The kernel for one run of a layer."""


class GraphKernel(SimulatedKernel[Workload, EngineArray]):
    """A kernel with AI Engine code, which gives it the ADF export."""

    device_type = EngineArray
    interfaces: ClassVar[tuple[str, ...]] = ("stream",)
    targets: tuple[str, ...] = ("adf",)

    @abstractmethod
    def graph(self, params: Params) -> Graph: ...

    @abstractmethod
    def cases(self, params: Params) -> list[Streams]:
        """The export's test vectors, which all take the same number of iterations."""
