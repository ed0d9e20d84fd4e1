"""Attention, from the GEMM's core and the softmax's."""

from dse.kernels.attention.kernel import Attention

__all__ = ["Attention"]
