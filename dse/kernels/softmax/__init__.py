"""Softmax along rows, with a choice of exponentials."""

from dse.kernels.softmax.kernel import Softmax

__all__ = ["Softmax"]
