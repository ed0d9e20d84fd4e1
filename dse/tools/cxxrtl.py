"""Building a simulator from SystemVerilog and a C++ testbench, with Yosys's CXXRTL."""

import os
import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dse.core.files import cached, digest, write_whole
from dse.tools.process import run
from dse.tools.yosys import cxxrtl_headers, yosys, yosys_version


def simulator(rtl: Mapping[str, bytes], top: str, testbench: Mapping[str, bytes]) -> Path:
    """The program for these files, which are given by relative path. Builds are cached."""
    files = {**rtl, **dict(sorted(testbench.items()))}
    with cached("cxxrtl", digest(yosys_version(), top, list(files), *files.values())) as program:
        if not program.exists():
            with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
                folder = Path(scratch)
                for name, content in files.items():
                    write_whole(folder / name, content)
                _build(folder, list(rtl), top, [n for n in testbench if n.endswith(".cpp")])
                (folder / "simulator").replace(program)
    return program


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
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    options = ["-std=c++17", "-O1", "-w", "-DNDEBUG", "-I.", f"-I{cxxrtl_headers()}"]
    run("A C++ compiler", [*compiler, *options, *sources, "-o", "simulator"], folder)
