"""`interface: skeleton`: a stream core between two frame buffers that a host reaches over SPI."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.formats import Format
from dse.core.kernel import Workload
from dse.core.metrics import Metric
from dse.core.space import Columns, Params
from dse.kernels.shared import area
from dse.kernels.shared.arithmetic import ceil_div, clog2
from dse.kernels.shared.fabric import FABRICS, Area, Fabric
from dse.kernels.shared.fpga import FpgaKernel

MAX_BITS = 64
MAX_FRAME_BYTES = 0x10000 - 0x100 - 18  # the middleware's registers come first, then the skeleton's
OVERHEAD_CYCLES = 8  # 2 to start and fetch a sample, 5 to wake the core, 1 to signal the end
_PROTOCOL_BYTES = 6 * 3 + 4  # the headers of six transfers; four of them set one byte
ADVICE = {"spi": "Moving the frames over SPI takes longest. Fewer bytes in a sample helps."}


@dataclass(frozen=True)
class Frames:
    """Of one design, or of columns of designs."""

    in_bits: Any
    in_depth: int
    out_bits: Any
    out_depth: int

    @property
    def sizes(self) -> tuple[Any, Any]:
        """The input's and the output's, in bytes."""
        in_bytes, out_bytes = ceil_div(self.in_bits, 8), ceil_div(self.out_bits, 8)
        return in_bytes * self.in_depth, out_bytes * self.out_depth

    def rules(self) -> Iterable[tuple[Any, str]]:
        for name, size in zip(("input", "output"), self.sizes, strict=True):
            cause = f"the {name} frame is over the {MAX_FRAME_BYTES:,} bytes that a skeleton holds"
            yield size <= MAX_FRAME_BYTES, cause

    def transfer_us(self, spi_mhz: float) -> Any:
        return 8 * (sum(self.sizes) + _PROTOCOL_BYTES) / spi_mhz

    def area(self, fabric: Fabric) -> Area:
        def ram(depth: int, bits: Any) -> Area:
            return area.styled_ram(fabric, depth, bits, area.small_memory(fabric, depth))

        # The input has a RAM for each byte of a sample.
        whole_bytes = (self.in_bits - 1) // 8
        total = ram(self.in_depth, 8).times(whole_bytes)
        total += ram(self.in_depth, self.in_bits - 8 * whole_bytes)
        counters = 2 * (clog2(self.in_depth + 1) + clog2(self.out_depth + 1))
        control = Area((60 + 1.5 * counters + self.out_bits / 2) * fabric.logic, 12 + counters)
        return total + ram(self.out_depth, self.out_bits) + control


class StreamKernel(FpgaKernel[Workload]):
    """A kernel whose core can also stand between two streams, and so inside a skeleton."""

    interfaces: ClassVar[tuple[str, ...]] = ("memory", "stream", "skeleton")
    lanes: ClassVar[str]  # the parameter that counts the samples in a beat

    def __init__(self, workload: Workload, platform: Platform, interface: str = "memory") -> None:
        super().__init__(workload, platform, interface)
        self.streams, self.in_skeleton = interface != "memory", interface == "skeleton"
        if self.in_skeleton:
            self.targets = ("skeleton", *self.targets)

    @abstractmethod
    def frames(self, designs: Columns | Params) -> Frames: ...

    @abstractmethod
    def formats(self, params: Params) -> tuple[Format, Format]:
        """Of a sample of the input, and of the output."""

    @abstractmethod
    def samples(self, params: Params, x: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The integers that go in for `x`, and those that must come out, by the reference."""

    def shell_ranges(self) -> dict[str, list[Any]]:
        return {self.lanes: [1]} if self.in_skeleton else {}

    def shell_defaults(self) -> Columns:
        return {name: np.array(value) for name, [value] in self.shell_ranges().items()}

    def shell_rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        if self.in_skeleton:
            cause = f"a skeleton moves one sample a cycle, so {self.lanes} must be 1"
            yield designs[self.lanes] == 1, cause
            yield from self.frames(designs).rules()

    def shell_area(self, designs: Columns) -> Area:
        fabric = FABRICS[self.platform.device.family]
        return self.frames(designs).area(fabric) if self.in_skeleton else Area()

    def _transfer_us(self, designs: Columns | Params) -> Any:
        return self.frames(designs).transfer_us(self.platform.device.spi_mhz)

    def latency_us(self, designs: Columns | Params, cycles: Any) -> Any:
        if not self.in_skeleton:
            return cycles / self.platform.clock_mhz
        return (cycles + OVERHEAD_CYCLES) / self.platform.clock_mhz + self._transfer_us(designs)

    def shell_bound(self, designs: Columns, cycles: Any) -> Columns:
        if not self.in_skeleton:
            return {}
        waits = self._transfer_us(designs) > cycles / self.platform.clock_mhz
        return {"bound": np.where(waits, list(self.advice).index("spi"), 0)}

    def described(self, metric: Metric) -> Metric:
        if self.in_skeleton and metric.name == "latency_us":
            doc = f"cycles at the spec's clock, and SPI at {self.platform.device.spi_mhz:g} MHz"
            return replace(metric, doc=doc, remark="with SPI, estimated")
        return metric
