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
    for folder in folders:
        # Without that key, the testbench would pass and compare nothing.
        case = folder / "case.txt"
        if (folder / "expected.bin").exists() and b"cycles" not in case.read_bytes().split()[::2]:
            raise Mismatch(f"{case} has no line that starts with `cycles`")
    paths = [folder.absolute() for folder in folders]
    output = run("The testbench", [program, *paths], program.parent, accept=(0, 1))
    passed = re.findall(r"^PASS .*: (\d+) cycles, (\d+) bytes$", output, re.MULTILINE)
    if len(passed) < len(folders):
        cause = output.rpartition("FAIL ")[2].strip()
        raise Mismatch(f"the RTL fails {folders[len(passed)].parent}/{cause}")
    return [Outcome(*map(int, figures)) for figures in passed]
