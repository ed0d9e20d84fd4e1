"""Programs built with the machine's C++ compiler, and cached."""

import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from dse.core.files import cached, digest, write_whole
from dse.tools.process import run, scratch


def compile_program(arguments: list[str], folder: Path) -> None:
    """Leaves `program` in `folder`."""
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    run("A C++ compiler", [*compiler, "-std=c++17", "-w", *arguments, "-o", "program"], folder)


def built(files: Mapping[str, bytes], settings: object, build: Callable[[Path], None]) -> Path:
    """The program that `build` compiles in a folder of these files."""
    with cached("programs", digest(settings, list(files), *files.values())) as program:
        if not program.exists():
            with scratch(files) as folder:
                build(folder)
                write_whole(program, (folder / "program").read_bytes(), mode=0o777)
    return program
