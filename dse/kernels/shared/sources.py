"""A kernel's RTL files, as contents by name."""

from pathlib import Path
from typing import Any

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


def rendered(template: Path, **context: Any) -> dict[str, bytes]:
    from dse.core.templates import Templates

    return Templates(template.parent).render(template.stem, **context)
