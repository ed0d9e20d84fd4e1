"""The public API: the only layer that the notebook and the command line call."""

from dse.api.calibrate import Calibrated, calibrate
from dse.api.catalogue import catalogue, starter
from dse.api.design import Design, verify
from dse.api.problem import Problem, load
from dse.api.result import Result
from dse.api.schema import json_schema
from dse.api.skeleton import hardware_id, wrap_network
from dse.api.stored import open
from dse.export.verification import Verification
from dse.search.screen import Progress, quiet

__all__ = [
    "Calibrated",
    "Design",
    "Problem",
    "Progress",
    "Result",
    "Verification",
    "calibrate",
    "catalogue",
    "hardware_id",
    "json_schema",
    "load",
    "open",
    "quiet",
    "starter",
    "verify",
    "wrap_network",
]
