"""Building a simulator from SystemVerilog and a C++ testbench, with Yosys's CXXRTL."""

from collections.abc import Mapping
from pathlib import Path

from dse.tools.compiler import built, compile_program
from dse.tools.yosys import cxxrtl_headers, yosys, yosys_version


def simulator(rtl: Mapping[str, bytes], top: str, testbench: Mapping[str, bytes]) -> Path:
    """The program for these files, which are given by relative path."""
    files = {**rtl, **dict(sorted(testbench.items()))}
    sources = [name for name in testbench if name.endswith(".cpp")]
    return built(files, [yosys_version(), top], lambda at: _build(at, list(rtl), top, sources))


def _build(folder: Path, rtl: list[str], top: str, sources: list[str]) -> None:
    yosys(
        [
            f"read_verilog -sv -defer {' '.join(rtl)}",
            f"hierarchy -check -top {top}",
            "proc",
            # A module marked `repeated` stays whole, so that its code is compiled only once.
            "setattr -mod -set keep_hierarchy 1 A:repeated",
            "flatten",
            "opt -fast -purge",
            "rename -top dut",
            "write_cxxrtl -noflatten -g0 cxxrtl_dut.hpp",
        ],
        folder,
    )
    compile_program(["-O1", "-DNDEBUG", "-I.", f"-I{cxxrtl_headers()}", *sources], folder)
