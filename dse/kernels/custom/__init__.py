"""The user's own design: a function that measures it, or a table of measurements."""

from dse.kernels.custom.kernel import Custom

__all__ = ["Custom"]
