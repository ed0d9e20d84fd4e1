"""What kernels share: the AXI movers and the memory, as RTL, simulation and cost."""

from pathlib import Path

RTL = Path(__file__).parent / "rtl"

MOVERS = "gearbox axi_bursts axi_reader axi_writer control"  # the modules of every memory shell

OUTSTANDING = 32  # read bursts in flight
BUS_BITS = (32, 64, 128, 256, 512, 1024)
