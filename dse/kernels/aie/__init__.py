"""Matrix multiplication on a grid of AI Engine tiles."""

from dse.kernels.aie.kernel import Aie

__all__ = ["Aie"]
