"""What kernels share: the AXI movers and the memory, as RTL, simulation and cost."""

from pathlib import Path
from typing import Any

from dse.core.devices import Fpga
from dse.core.space import Columns

RTL = Path(__file__).parent / "rtl"

MOVERS = "gearbox axi_bursts axi_reader axi_writer control"  # the modules of every memory shell

OUTSTANDING = 32  # read bursts in flight
BUS_BITS = (32, 64, 128, 256, 512, 1024)


def bus_widths(device: Fpga) -> list[int]:
    return [bits for bits in BUS_BITS if bits <= device.port_bits]


def bus_rule(designs: Columns, device: Fpga) -> tuple[Any, str]:
    cause = f"bus_bits is wider than the {device.port_bits}-bit memory port of {device.name}"
    return designs["bus_bits"] <= device.port_bits, cause
