"""Verifying a skeleton: the driver's own bus operations, played in a simulator."""

import re
from pathlib import Path
from typing import Any

from dse.core.errors import Mismatch
from dse.export.skeleton.driver import ENABLE, FRAME, ID_BYTES, Frame, Skeleton
from dse.export.skeleton.identity import PACKAGE, id_of_folder
from dse.export.skeleton.sources import TOP, as_verilog
from dse.export.verification import Check, Verification
from dse.export.verilog import time_limit
from dse.tools import ghdl
from dse.tools.cxxrtl import simulator
from dse.tools.process import run, scratch

_WRITE_CLOCKS, _READ_CLOCKS = 2, 4  # the middleware holds `wr` and `rd` for several
_UNKNOWN_CYCLES = 250_000  # stands for a network whose timing is not predicted
_MIXED = (
    "GHDL turned the VHDL into Verilog, which CXXRTL simulated together with the core, "
    "over the byte bus."
)
_NATIVE = "GHDL simulated the VHDL over the byte bus."
_UNCHECKED = " The middleware, SPI and timing on a device were not checked."


class Script:
    """A transport that writes down its operations, for a player in `tb/`."""

    def __init__(self, patience: int) -> None:
        self.lines: list[str] = []
        self.patience, self.clocked_reset = patience, False

    def write(self, address: int, data: bytes) -> None:
        self.lines += [f"w {at} {byte} {_WRITE_CLOCKS}" for at, byte in enumerate(data, address)]

    def read(self, address: int, count: int) -> bytes:
        self.lines += [f"r {address + at} 0 {_READ_CLOCKS}" for at in range(count)]
        return bytes(count)

    def busy(self) -> bool:
        self.lines.append(f"p {ENABLE} 0 {self.patience}")
        return False

    def reset(self, held: bool) -> None:
        self.lines += [f"x 0 0 {4 * self.clocked_reset}"] * held


def play(folder: Path, manifest: dict[str, Any], lines: list[str]) -> tuple[list[str], list[int]]:
    """The bytes read, in hexadecimal with X for unknown bits, and the clocks of each poll."""
    rtl = {name: (folder / name).read_bytes() for name in manifest["files"]}
    with scratch({"host.txt": "\n".join([*lines, ""]).encode()}) as work:
        if core := manifest["core"]:
            bench = {"tb/host.cpp": (folder / "tb/host.cpp").read_bytes()}
            said = run("The testbench", [simulator(as_verilog(rtl, core), TOP, bench)], work)
        else:
            rtl["tb/host.vhd"] = (folder / "tb/host.vhd").read_bytes()
            said = ghdl.simulate(rtl, "skeleton_host", work)
    polls = re.findall(r"^polled (\d+)$", said, re.MULTILINE)
    return re.findall(r"^read (\w\w)$", said, re.MULTILINE), list(map(int, polls))


def _difference(found: list[str], expected: bytes) -> str:
    if len(found) != len(expected):
        return f"{len(found)} bytes were read, but {len(expected)} were expected"
    for address, (byte, right) in enumerate(zip(found, expected, strict=True), FRAME):
        if byte != f"{right:02X}":
            return f"address {address} reads {byte}, not {right:02X}"
    return ""


def verify(folder: Path, manifest: dict[str, Any]) -> Verification:
    """Simulates the files that are in `folder` now."""
    cases, vectors = manifest["cases"], folder / "tb" / "vectors"
    script = Script(time_limit(max(case["cycles"] or _UNKNOWN_CYCLES for case in cases)))
    node = Skeleton(script, Frame(**manifest["inputs"]), Frame(**manifest["outputs"]))
    # The board stops the clock during reset, so our cores must do without one. Others get it.
    script.clocked_reset = not manifest["core"]
    node.hardware_id()
    for case in cases:
        node.exchange((vectors / case["name"] / "input.bin").read_bytes())
    read, polls = play(folder, manifest, script.lines)
    if len(polls) < len(cases):
        raise Mismatch(f"{folder}: the simulation stopped in case {cases[len(polls)]['name']}")

    checks, size = [], node.outputs.size
    for number, (case, polled) in enumerate(zip(cases, polls, strict=True)):
        name, predicted, cycles = case["name"], case["cycles"], polled + _WRITE_CLOCKS - 1
        cause, output = "", "was not compared"
        if polled == script.patience:
            cause = f"still busy after {polled:,} cycles: READY stays low, or results are missing"
        elif case["compared"]:
            found = read[ID_BYTES + number * size :][:size]
            cause = _difference(found, (vectors / name / "expected.bin").read_bytes())
            output = "equals NumPy's" if manifest["core"] else "equals the example's"
        if not cause and predicted not in (None, cycles):
            cause = f"{cycles} cycles, but {predicted} were predicted"
        if cause:
            raise Mismatch(f"{folder}: case {name}: {cause}")
        checks.append(Check(name, case["description"], predicted, predicted and cycles, output))

    shown, hashed = "".join(read[:ID_BYTES]).lower(), id_of_folder(folder / "rtl").hex()
    if shown != hashed:
        raise Mismatch(f"{folder}: {PACKAGE} gives the id {shown}, but rtl/ now hashes to {hashed}")
    checks.append(Check("id", "addresses 0 to 15", output="equals the hash of rtl/"))
    return Verification(checks, (_MIXED if manifest["core"] else _NATIVE) + _UNCHECKED)
