"""A network's layers, from a list, a DataFrame, a SCALE-Sim table or an ONNX file."""

from dse.kernels.gemm.layers.layer import MAX_LAYERS, Layer
from dse.kernels.gemm.layers.source import read_layers

__all__ = ["MAX_LAYERS", "Layer", "read_layers"]
