"""Running a built testbench and reading what it prints."""

import re
from pathlib import Path
from typing import NamedTuple

from dse.core.errors import Mismatch
from dse.tools.process import run

_WHOLE = 'TESTBENCH_SKIPS= exec "$0" "$@"'
_IN_TWO = """
TESTBENCH_SKIPS=timed "$0" "$@" > "$TMPDIR/stalled" 2>&1 &
TESTBENCH_SKIPS=stalled "$0" "$@" || exit
wait $!; status=$?; cat "$TMPDIR/stalled"; exit $status
"""


class Outcome(NamedTuple):
    cycles: int
    dram_bytes: int


def run_cases(program: Path, folders: list[Path], *, in_two: bool = False) -> list[Outcome]:
    """`in_two` has the timed runs and the stalled ones go side by side."""
    for folder in folders:
        # Without that key, the testbench would pass and compare nothing.
        case = folder / "case.txt"
        if (folder / "expected.bin").exists() and b"cycles" not in case.read_bytes().split()[::2]:
            raise Mismatch(f"{case} has no line that starts with `cycles`")
    paths = [folder.absolute() for folder in folders]
    command: list[str | Path] = ["sh", "-c", _IN_TWO if in_two else _WHOLE, program, *paths]
    output = run("The testbench", command, program.parent, accept=(0, 1))
    passed = re.findall(r"^PASS .*: (.*)$", output, re.MULTILINE)
    if len(passed) < len(folders) * (1 + in_two):
        cause = output.rpartition("FAIL ")[2].strip()
        raise Mismatch(f"the RTL fails {folders[0].parent}/{cause}")
    return [Outcome(*map(int, re.findall(r"\d+", line))) for line in passed[: len(folders)]]
