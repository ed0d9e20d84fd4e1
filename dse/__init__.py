"""Design-space exploration for FPGA and AI Engine accelerators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dse.core.errors import DseError, Infeasible, Mismatch, SpecError, ToolError

if TYPE_CHECKING:
    from dse.api import Design, Problem, Result, hardware_id, load, open, verify, wrap_network
    from dse.api.calibrate import calibrate
    from dse.ui import plot
    from dse.ui.batch import run
    from dse.ui.explorer import explore
    from dse.ui.report import report

__all__ = [
    "Design",
    "DseError",
    "Infeasible",
    "Mismatch",
    "Problem",
    "Result",
    "SpecError",
    "ToolError",
    "calibrate",
    "explore",
    "hardware_id",
    "load",
    "open",
    "plot",
    "report",
    "run",
    "verify",
    "wrap_network",
]
_OUTSIDE_API = {"explore": "dse.ui.explorer", "report": "dse.ui.report", "run": "dse.ui.batch"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `dse --help` does not wait for NumPy.
    if name == "plot":
        return import_module("dse.ui.plot")
    if name in __all__:
        return getattr(import_module(_OUTSIDE_API.get(name, "dse.api")), name)
    raise AttributeError(f"module 'dse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
