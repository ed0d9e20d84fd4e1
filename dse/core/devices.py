"""Devices, and the clock and memory that a design runs with."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import TypeVar

from dse.core.errors import SpecError, choose
from dse.core.schema import Count, Positive, Section, Whole, key, one_of
from dse.core.yaml_file import YamlFile

RESOURCES = ("lut", "ff", "dsp", "bram", "uram")
ENGINE_FAMILIES = ("aie", "aie-ml", "aie-mlv2")
PL_CHANNELS = {"in": 8, "out": 6}  # of 64 bits, in each column
MAX_LATENCY = 10_000
# Bandwidth is metered in whole fractions of a bus word, so that Python and C++ agree exactly.
WORD = 1 << 20

Latency = Annotated[Count, Field(le=MAX_LATENCY)]
Bandwidth = Annotated[Positive, Field(ge=0.001, le=1e6)]
Clock = Annotated[Positive, Field(ge=0.001, le=2000)]
Capacity = Annotated[Whole, Field(le=10**9)]
# Names go into Tcl, Verilog and Markdown as they are.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class Device(Section):
    kind: ClassVar[str]

    name: Name = key("For reports", "custom")
    part: Name = key("As the vendor's tools spell it")
    family: str
    clock_mhz: Clock

    @property
    def capacities(self) -> dict[str, int]:
        """The most that it has of each metric."""
        raise NotImplementedError


class Fpga(Device):
    kind = "an FPGA"

    family: Annotated[str, one_of("family", "xc7", "xcup", "ecp5", "ice40")] = key(
        "7-series, UltraScale+, ECP5 or iCE40"
    )
    lut: Annotated[Capacity, Field(ge=1)] = key("Look-up tables")
    ff: Annotated[Capacity, Field(ge=1)] = key("Flip-flops")
    dsp: Capacity = key("Multiplier blocks")
    bram: Capacity = key("Block RAMs; 36 Kb tiles on AMD parts")
    uram: Capacity = key("UltraRAMs", 0)
    clock_mhz: Clock = key("The default clock", 100)
    latency: Latency = key("The memory's, in cycles", 40)
    port_bits: Annotated[Count, Field(ge=32, le=1024)] = key("The widest memory port", 128)
    gb_per_s: Bandwidth = key("One port's bandwidth", 1.6)
    address_bits: Annotated[Count, Field(ge=32, le=64)] = key("Of the AXI4 master", 32)
    spi_mhz: Clock = key("Of the link to a skeleton's host", 5)

    @property
    def capacities(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in RESOURCES}


class EngineArray(Device):
    kind = "an AI Engine array"

    family: Annotated[str, one_of("family", *ENGINE_FAMILIES)] = key("The generation")
    columns: Annotated[Count, Field(le=256)] = key("Of tiles")
    rows: Annotated[Count, Field(le=16)] = key("Of tiles")
    pl_start: Whole = key("The first column that has streams to programmable logic")
    pl_columns: Count = key("How many columns have them")
    clock_mhz: Clock = key("The default clock", 1250)

    @model_validator(mode="after")
    def _pl_is_inside(self) -> Self:
        if self.pl_start + self.pl_columns > self.columns:
            raise SpecError(f"reach beyond the array's {self.columns} columns", ("pl_columns",))
        return self

    @property
    def capacities(self) -> dict[str, int]:
        return {
            "aie_tiles": self.columns * self.rows,
            "tile_bytes": 32_768 if self.family == "aie" else 65_536,
            "columns": self.columns,
            "channels_in": PL_CHANNELS["in"] * self.pl_columns,
            "channels_out": PL_CHANNELS["out"] * self.pl_columns,
        }


class NoDevice(Device):
    """What a spec has if it names none. Everything fits."""

    @property
    def capacities(self) -> dict[str, int]:
        return {}


NO_DEVICE = NoDevice(name="none", part="none", family="none", clock_mhz=100)


def _described(fields: dict[Any, Any]) -> Device:
    family = {str(name).lower(): value for name, value in fields.items()}.get("family")
    return (EngineArray if str(family).lower() in ENGINE_FAMILIES else Fpga).parse(fields)


@cache
def devices() -> dict[str, Device]:
    table = YamlFile.read(Path(__file__).with_suffix(".yaml")).data
    return {name: _described({"name": name, **fields}) for name, fields in table.items()}


def devices_like(kind: type[Device]) -> list[str]:
    return [name for name, device in devices().items() if isinstance(device, kind)]


def find_device(given: Any) -> Device:
    """The device of that name, or the one that a mapping describes."""
    if isinstance(given, Device):
        return given
    if isinstance(given, dict):
        return _described(given)
    if str(given) == NO_DEVICE.name:
        return NO_DEVICE
    return devices()[choose("device", given, devices())]


DeviceType = TypeVar("DeviceType", bound=Device, default=Fpga)


@dataclass(frozen=True)
class Platform(Generic[DeviceType]):
    device: DeviceType
    clock_mhz: float
    latency: int = 1
    gb_per_s: float | None = None  # None: ideal memory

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
