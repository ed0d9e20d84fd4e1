"""Compares a simulator's PLIO files with the golden ones. Each ADF export has a copy.

    python compare.py cases/workload/golden x86simulator_output

Integers must be equal. For floating point, the file `tolerance` holds an absolute and a relative
allowance.
"""

import sys
from pathlib import Path


def read_values(path: Path) -> list[float]:
    """Lines that begin with T are a simulator's time stamps and TLAST marks."""
    lines = (line for line in path.read_text(encoding="utf-8-sig").splitlines() if line[:1] != "T")
    return list(map(float, " ".join(lines).split()))


def first_difference(golden: Path, outputs: Path) -> str:
    """Empty if there is none."""
    has_tolerance = (golden / "tolerance").exists()
    absolute, relative = read_values(golden / "tolerance") if has_tolerance else (0, 0)
    if not (files := sorted(golden.glob("*.txt"))):
        return f"{golden} has no golden files"
    for file in files:
        try:
            wanted, found = read_values(file), read_values(outputs / file.name)
        except (OSError, ValueError) as error:
            return f"{file.name}: {error}"
        if len(found) != len(wanted):
            return f"{file.name} has {len(found)} values, not {len(wanted)}"
        for index, (value, right) in enumerate(zip(found, wanted, strict=True)):
            if not abs(value - right) <= absolute + relative * abs(right):
                return f"{file.name}, value {index}: {value:.10g}, but the golden is {right:.10g}"
    return ""


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if difference := first_difference(*map(Path, sys.argv[1:])):
        sys.exit(f"FAIL {difference}")
    print("PASS")
