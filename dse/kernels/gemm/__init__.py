"""C = A·B on an output-stationary systolic array."""

from dse.kernels.gemm.kernel import Gemm

__all__ = ["Gemm"]
