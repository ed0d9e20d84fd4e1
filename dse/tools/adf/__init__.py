"""Running an ADF graph without Vitis, on a small and strict stand-in for its headers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dse.core.errors import Mismatch, ToolError
from dse.tools.compiler import built, compile_program
from dse.tools.process import run

_HEADERS = Path(__file__).parent
_ARCHITECTURES = {"aie": 10, "aie-ml": 20, "aie-mlv2": 22}  # as Vitis numbers them
_SIZES = ("columns", "rows", "pl_start", "pl_columns")


def stand_in(sources: Mapping[str, bytes], device: Mapping[str, Any]) -> Path:
    """The program for an export's `src/`."""
    headers = {
        f"stand_in/{path.relative_to(_HEADERS).as_posix()}": path.read_bytes()
        for path in sorted(_HEADERS.rglob("*.h*"))
    }
    options = ["-O1", "-Istand_in", "-D__X86SIM__"]
    options.append(f"-D__AIE_ARCH__={_ARCHITECTURES[device['family']]}")
    options += [f"-DDEVICE_{name.upper()}={int(device[name])}" for name in _SIZES]
    # As Vitis does, it instantiates a kernel's template where its source is included.
    options += ["-include", "src/kernels.cpp", "src/host.cpp"]
    try:
        return built({**sources, **headers}, options, lambda at: compile_program(options, at))
    except ToolError as error:
        if "error" not in str(error):
            raise
        raise Mismatch(f"the graph does not compile on the stand-in. {error}") from None


def run_graph(program: Path, export: Path, inputs: Path, outputs: Path) -> str:
    """What the stand-in refused, if anything."""
    folders = [f"ADF_INPUT_DIR={inputs.absolute()}", f"ADF_OUTPUT_DIR={outputs.absolute()}"]
    printed = run("The graph", ["env", *folders, program], export, accept=(0, 3))
    return printed.partition("REFUSED: ")[2].strip()
