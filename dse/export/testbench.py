"""Running a built testbench and reading what it prints."""

import re
from pathlib import Path
from typing import NamedTuple

from dse.core.errors import Mismatch
from dse.tools.process import run


class Outcome(NamedTuple):
    cycles: int
    dram_bytes: int


def run_cases(program: Path, folders: list[Path]) -> list[Outcome]:
    paths = [folder.absolute() for folder in folders]
    output = run("The testbench", [program, *paths], program.parent, accept=(0, 1))
    passed = re.findall(r"^PASS .*: (\d+) cycles, (\d+) bytes$", output, re.MULTILINE)
    if len(passed) < len(folders):
        cause = output.rpartition("FAIL ")[2].strip()
        raise Mismatch(f"the RTL fails {folders[len(passed)].parent}/{cause}")
    return [Outcome(*map(int, figures)) for figures in passed]
