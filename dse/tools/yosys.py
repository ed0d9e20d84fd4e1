"""Yosys, from the pyosys wheel."""

import re
import sys
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from dse.tools.process import run

_MAIN = """
import signal, sys
from pyosys import libyosys
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # or it leaves half a file and says nothing
design = libyosys.Design()
for command in sys.argv[1:]:
    libyosys.run_pass(command, design)
"""


@dataclass(frozen=True)
class Family:
    synth: str
    cells: dict[str, dict[str, float]]  # for each resource: what the cells of a pattern take


_AMD_CELLS: dict[str, dict[str, float]] = {
    "lut": {
        r"LUT\d|INV|SRL16E|SRLC32E|RAM(32|64)X1S": 1,
        "RAM(32|64)X1D|RAM128X1S": 2,
        "RAM(32|64)M|RAM128X1D|RAM256X1S": 4,
        "RAM32M16|RAM64M8|RAM32X16DR8|RAM64X8SW|RAM256X1D|RAM512X1S": 8,
    },
    "ff": {"FD[RSCP]E": 1},
    "dsp": {r"DSP48E\d": 1},
    "bram": {r"RAMB36E\d": 1, r"RAMB18E\d": 0.5},
    "uram": {"URAM288": 1},
}
FAMILIES = {
    "xc7": Family("synth_xilinx -family xc7 -noiopad -noclkbuf", _AMD_CELLS),
    "xcup": Family("synth_xilinx -family xcup -noiopad -noclkbuf", _AMD_CELLS),
    "ecp5": Family(
        "synth_ecp5 -noflatten",
        {
            "lut": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
            "ff": {"TRELLIS_FF": 1},
            "dsp": {"MULT18X18D": 1},
            "bram": {"DP16KD|PDPW16KD": 1},
            "uram": {},
        },
    ),
    "ice40": Family(
        "synth_ice40 -noflatten -dsp",
        {
            "lut": {"SB_LUT4": 1},
            "ff": {r"SB_DFF\w*": 1},
            "dsp": {"SB_MAC16": 1},
            "bram": {r"SB_RAM40_4K\w*": 1},
            "uram": {},
        },
    ),
}


def yosys(commands: list[str], folder: Path) -> str:
    # -P: a file in the user's folder must not stand in for a module.
    return run("Yosys", [sys.executable, "-P", "-c", _MAIN, *commands], folder)


def yosys_version() -> str:
    return version("pyosys")


def cxxrtl_headers() -> Path:
    spec = find_spec("pyosys")
    assert spec and spec.origin
    return Path(spec.origin).parent / "share/include/backends/cxxrtl/runtime"


def resources(family: str, cell_counts: dict[str, int]) -> dict[str, float]:
    return {
        resource: sum(
            count * takes
            for cell, count in cell_counts.items()
            for pattern, takes in patterns.items()
            if re.fullmatch(pattern, cell)
        )
        for resource, patterns in FAMILIES[family].cells.items()
    }
