"""Devices, and the clock and memory that a design runs with."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from dse.core.errors import choose
from dse.core.schema import Count, Positive, Section, Whole, one_of
from dse.core.yaml_file import YamlFile

RESOURCES = ("lut", "ff", "dsp", "bram", "uram")
MAX_LATENCY = 10_000
# Bandwidth is metered in whole fractions of a bus word, so that Python and C++ agree exactly.
WORD = 1 << 20

Latency = Annotated[Count, Field(le=MAX_LATENCY)]
Bandwidth = Annotated[Positive, Field(ge=0.001)]
Clock = Annotated[Positive, Field(ge=0.001, le=2000)]
# Names go into Tcl, Verilog and Markdown as they are.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class Device(Section):
    name: Name = "custom"
    part: Name
    family: Annotated[str, one_of("family", "xc7", "xcup", "ecp5", "ice40")]
    lut: Count
    ff: Count
    dsp: Whole
    bram: Whole
    uram: Whole = 0
    clock_mhz: Clock = 100
    latency: Latency = 40
    port_bits: Annotated[Count, Field(ge=32, le=1024)] = 128
    gb_per_s: Bandwidth = 1.6
    address_bits: Annotated[Count, Field(ge=32, le=64)] = 32


@cache
def devices() -> dict[str, Device]:
    table = YamlFile.read(Path(__file__).with_suffix(".yaml")).data
    return {name: Device.parse({"name": name, **fields}) for name, fields in table.items()}


def find_device(given: Any) -> Device:
    """The device of that name, or the one that a mapping describes."""
    if isinstance(given, dict | Device):
        return Device.parse(given)
    return devices()[choose("device", given, devices())]


@dataclass(frozen=True)
class Platform:
    device: Device
    clock_mhz: float
    latency: int
    gb_per_s: float | None  # None: ideal memory

    def rate(self, bus_bits: Any) -> Any:
        """What memory moves in a cycle, reads and writes together, in 1/WORD of a bus word."""
        bytes_per_cycle = np.inf if self.gb_per_s is None else self.gb_per_s * 1e3 / self.clock_mhz
        return np.rint(np.minimum(bytes_per_cycle * 8 / bus_bits, 2) * WORD).astype(np.int64)

    def bandwidth(self, bus_bits: int) -> float:
        """The same, in bytes."""
        return float(self.rate(bus_bits) / WORD * bus_bits / 8)

    @property
    def memory(self) -> str:
        if self.gb_per_s is None:
            return "ideal memory"
        return f"memory with a latency of {self.latency} cycles and {self.gb_per_s:g} GB/s"
