"""A kernel's RTL and HLS files, as contents by name."""

from pathlib import Path
from typing import Any

import numpy as np

FILLER = 0xA5  # for memory that a job does not use: not zero, so that a test notices a read of it


def package(name: str, doc: str, **constants: int | str) -> dict[str, bytes]:
    """A SystemVerilog package of a design's sizes."""
    lines = "".join(
        f'  localparam {key.upper()} = "{value}";\n'
        if isinstance(value, str)
        else f"  localparam int {key.upper()} = {int(value)};\n"
        for key, value in constants.items()
    )
    off, on = (f"  /* verilator lint_{state} UNUSEDPARAM */\n" for state in ("off", "on"))
    return {f"{name}.sv": f"// {doc}\npackage {name};\n{off}{lines}{on}endpackage\n".encode()}


def rtl_files(folder: Path, prefix: str, modules: str) -> dict[str, bytes]:
    names = (f"{prefix}_{module}.sv" for module in modules.split())
    return {name: (folder / name).read_bytes() for name in names}


def config_header(namespace: str, **constants: Any) -> dict[str, bytes]:
    """A C++ header of a design's sizes: `tile_m` becomes `kTileM`."""
    lines = ""
    for name, value in constants.items():
        kind, text = "int", str(int(value))
        if np.asarray(value).dtype == bool:
            kind, text = "bool", str(bool(value)).lower()
        lines += f"constexpr {kind} k{name.title().replace('_', '')} = {text};\n"
    body = f"namespace {namespace} {{\n\n{lines}\n}}  // namespace {namespace}\n"
    return {"config.hpp": f"// This design's sizes.\n#pragma once\n\n{body}".encode()}


def headers(folder: Path) -> dict[str, bytes]:
    """A kernel's HLS headers, with those that kernels share."""
    paths = [*Path(__file__).with_name("hls").glob("*.hpp"), *folder.glob("*.hpp")]
    return {path.name: path.read_bytes() for path in sorted(paths)}


def rendered(template: Path, **context: Any) -> dict[str, bytes]:
    from dse.core.templates import Templates

    return Templates(template.parent).render(template.stem, **context)
