"""A network's layers on one array and one set of buffers: the `gemm` kernel, given `layers`."""

from dse.kernels.gemm.network.kernel import Network
from dse.kernels.gemm.network.workload import has_layers

__all__ = ["Network", "has_layers"]
