"""Stencils on line buffers."""

from dse.kernels.stencil.kernel import Stencil

__all__ = ["Stencil"]
