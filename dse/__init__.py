"""Design-space exploration for FPGA accelerators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dse.core.errors import DseError, Infeasible, Mismatch, SpecError, ToolError

if TYPE_CHECKING:
    from dse.api import Design, Problem, Result, load, open, verify

__all__ = [
    "Design",
    "DseError",
    "Infeasible",
    "Mismatch",
    "Problem",
    "Result",
    "SpecError",
    "ToolError",
    "load",
    "open",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `dse --help` does not wait for NumPy.
    if name in __all__:
        return getattr(import_module("dse.api"), name)
    raise AttributeError(f"module 'dse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
