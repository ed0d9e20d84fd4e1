"""GHDL, to simulate VHDL or to turn it into Verilog."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from dse.core.files import write_whole
from dse.tools.process import MissingProgram, run

_OPTIONS = ("--std=08", "-frelaxed", "-fsynopsys")


def _ghdl(command: str, arguments: list[str], folder: Path) -> str:
    return run("GHDL", ["ghdl", command, *_OPTIONS, *arguments], folder)


def _make(files: Mapping[str, bytes], top: str, folder: Path) -> None:
    """Analyses the files in whatever order they need."""
    if not shutil.which("ghdl"):
        raise MissingProgram("GHDL is needed for VHDL: install it, as with `apt install ghdl`")
    for name, content in files.items():
        write_whole(folder / name, content)
    _ghdl("-i", list(files), folder)
    _ghdl("-m", [top], folder)


def simulate(files: Mapping[str, bytes], top: str, folder: Path) -> str:
    """What the testbench `top` prints, run in `folder`."""
    _make(files, top, folder)
    return _ghdl("-r", [top, "--ieee-asserts=disable"], folder)


def to_verilog(files: Mapping[str, bytes], top: str, foreign: str, folder: Path) -> bytes:
    """`foreign` is a component that is left for other Verilog to define."""
    _make(files, top, folder)
    said = _ghdl("--synth", ["--out=verilog", "--no-formal", top], folder)
    modules = re.finditer(r"^module (\w+).*?^endmodule\n", said, re.MULTILINE | re.DOTALL)
    verilog = "\n".join(module[0] for module in modules if module[1] != foreign)
    # GHDL 2.0 writes wide constants in quotes, which Verilog would take for text.
    return re.sub(r'"([01XZ]+)"', lambda bits: f"{len(bits[1])}'b{bits[1]}", verilog).encode()
