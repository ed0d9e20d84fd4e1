"""What the FPGA kernels have in common."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

import numpy as np

from dse.core.kernel import RtlKernel, Workload
from dse.core.metrics import AREA, FMAX
from dse.core.space import Columns, Params, shape_of
from dse.kernels.shared.fabric import FABRICS, FITTED, Area, Fabric
from dse.kernels.shared.traffic import Flow

_RESOURCES = {metric.name for metric in (*AREA, FMAX)}


class FpgaKernel(RtlKernel[Workload]):
    """A kernel whose resources and clock are fitted to Yosys and nextpnr.

    Its model has three parts, `flow`, `errors` and `logic`, which all read one `geometry`.
    """

    flattered: ClassVar[tuple[tuple[str, int], ...]] = (
        ("utilization", -1),
        *((name, 1) for name in ("cycles", "latency_us", "dram_bytes", *FITTED)),
    )
    streams = False

    @property
    @abstractmethod
    def macs(self) -> float: ...

    @abstractmethod
    def geometry(self, designs: Columns | Params) -> Any: ...

    @abstractmethod
    def ideal_cycles(self, designs: Columns | Params) -> Any:
        """If no multiplier ever idled."""

    @abstractmethod
    def flow(self, geometry: Any) -> Flow: ...

    @abstractmethod
    def logic(self, fabric: Fabric, geometry: Any) -> Area:
        """What the RTL takes."""

    def errors(self, designs: Columns) -> Iterable[Any]:
        """A column for each `numeric` metric."""
        return ()

    def shell_area(self, designs: Columns) -> Area:
        return Area()

    def shell_bound(self, designs: Columns, cycles: Any) -> Columns:
        return {}

    def latency_us(self, designs: Columns | Params, cycles: Any) -> Any:
        return cycles / self.platform.clock_mhz

    @property
    def fabric(self) -> Fabric:
        return FABRICS[self.platform.device.family]

    def model(self, designs: Columns) -> Columns:
        return self._metrics(designs, [metric.name for metric in self.metrics], best_case=False)

    def best_case(self, designs: Columns) -> Columns:
        return self.best_case_of(designs, [metric.name for metric in self.metrics])

    def best_case_of(self, designs: Columns, names: Collection[str]) -> Columns:
        return self._metrics(designs, names, best_case=True)

    def _metrics(self, designs: Columns, names: Collection[str], *, best_case: bool) -> Columns:
        # Arithmetic on numbers is several times faster than on arrays of one.
        ones = (1,) * len(shape_of(designs))
        designs = {name: c.flat[0] if c.size == 1 else c for name, c in designs.items()}
        geometry = self.geometry(designs)
        flow = self.flow(geometry)
        cycles = flow.least_cycles if best_case else flow.cycles
        found = self.timing(designs, cycles) | {"macs": np.array(self.macs)}
        if "dram_bytes" in names and not self.streams:
            found["dram_bytes"] = flow.least_bytes if best_case else flow.dram_bytes
        if "bound" in names:
            found |= self.shell_bound(designs, cycles) or {"bound": flow.bound}
        if any(metric.numeric and metric.name in names for metric in self.metrics):
            found |= self.named_errors(self.errors(designs))
        found |= self.resources(designs, geometry, names, best_case=best_case)
        return {name: c if np.ndim(c) else np.reshape(c, ones) for name, c in found.items()}

    def resources(
        self, designs: Columns, geometry: Any, names: Collection[str], *, best_case: bool
    ) -> Columns:
        if _RESOURCES.isdisjoint(names):
            return {}
        fabric = self.fabric.counting(names)
        total = self.logic(fabric, geometry) + self.shell_area(designs)
        return fabric.columns(total, best_case=best_case)

    def area(self, designs: Columns) -> Area:
        return self.logic(self.fabric, self.geometry(designs)) + self.shell_area(designs)

    def named_errors(self, figures: Iterable[Any]) -> dict[str, Any]:
        names = [metric.name for metric in self.metrics if metric.numeric]
        return dict(zip(names, figures, strict=True))

    def timing(self, designs: Columns | Params, cycles: Any) -> dict[str, Any]:
        return {
            "cycles": cycles,
            "latency_us": self.latency_us(designs, cycles),
            "utilization": self.ideal_cycles(designs) / cycles,
        }

    def measured(self, params: Params, cycles: int, dram_bytes: int) -> dict[str, Any]:
        """The metrics that follow from a simulation's counts."""
        return self.timing(params, cycles) | ({} if self.streams else {"dram_bytes": dram_bytes})

    def bandwidth(self, params: Params) -> float | None:
        return None if self.streams else self.platform.bandwidth(params["bus_bits"])
