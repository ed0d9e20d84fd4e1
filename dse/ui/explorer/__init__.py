"""The notebook's explorer. It knows a kernel only through the Kernel protocol."""

from dse.ui.explorer.explorer import Explorer, explore

__all__ = ["Explorer", "explore"]
