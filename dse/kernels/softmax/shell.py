"""The sizes of the whole `softmax` design: its core, between memories or between streams."""

from collections.abc import Mapping
from typing import Any

from dse.core.devices import Platform
from dse.kernels.shared.arithmetic import ceil_div, clog2, round_up
from dse.kernels.softmax.geometry import Arithmetics, Core
from dse.kernels.softmax.units import Units


def held_bytes(bits: Any) -> Any:
    return 1 << clog2(ceil_div(bits, 8))


def _power_latency(units: Units) -> list[int]:
    return [units.power.latency]


class Geometry:
    """Of one design, or of columns of designs."""

    def __init__(
        self, arithmetics: Arithmetics, platform: Platform, design: Mapping[str, Any]
    ) -> None:
        [self.power_latency] = arithmetics.table(_power_latency, design)
        self.core = Core(arithmetics, design, lead=self.power_latency + 1)
        self.in_bits, self.bus_bytes = design["in_bits"], design["bus_bits"] // 8
        self.in_bytes, self.out_bytes = held_bytes(self.in_bits), held_bytes(design["out_bits"])
        self.in_stride = round_up(arithmetics.length * self.in_bytes, self.bus_bytes)
        self.out_stride = round_up(arithmetics.length * self.out_bytes, self.bus_bytes)
        self.latency, self.rate = platform.latency, platform.rate(design["bus_bits"])
