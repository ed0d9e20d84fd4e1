"""What kernels share: the AXI movers and the memory, as RTL, simulation and cost."""

from pathlib import Path

RTL = Path(__file__).parent / "rtl"

OUTSTANDING = 32  # read bursts in flight
BUS_BITS = (32, 64, 128, 256, 512, 1024)
