"""What the FPGA kernels have in common."""

from abc import abstractmethod

from dse.core.kernel import RtlKernel, Workload
from dse.core.space import Columns
from dse.kernels.shared.fabric import FABRICS, Area


class FpgaKernel(RtlKernel[Workload]):
    """A kernel whose resources and clock are fitted to Yosys and nextpnr."""

    @abstractmethod
    def area(self, designs: Columns) -> Area: ...

    def resources(self, designs: Columns) -> Columns:
        return FABRICS[self.platform.device.family].columns(self.area(designs))
