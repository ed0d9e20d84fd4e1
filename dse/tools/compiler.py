"""Programs built with the machine's C++ compiler, and cached."""

import os
import shlex
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from dse.core.files import cached, digest, write_whole
from dse.tools.process import run


def compile_program(arguments: list[str], folder: Path) -> None:
    """Leaves `program` in `folder`."""
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    run("A C++ compiler", [*compiler, "-std=c++17", "-w", *arguments, "-o", "program"], folder)


def built(files: Mapping[str, bytes], settings: object, build: Callable[[Path], None]) -> Path:
    """The program that `build` compiles in a folder of these files."""
    with cached("programs", digest(settings, list(files), *files.values())) as program:
        if not program.exists():
            with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
                for name, content in files.items():
                    write_whole(Path(scratch, name), content)
                build(Path(scratch))
                Path(scratch, "program").replace(program)
    return program
