"""Prints the folder of AMD's ap_int.h: that of your Vitis, or else that of the hls4ml package."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

MISSING = "AMD's ap_int.h is needed: source Vitis's settings64.sh, or `pip install hls4ml`"


def ap_types() -> Path | None:
    homes = (os.environ.get(name) for name in ("XILINX_HLS", "XILINX_VITIS"))
    folders = [Path(home, "include") for home in homes if home]
    if (package := find_spec("hls4ml")) and package.origin:
        folders.append(Path(package.origin).parent / "templates/vivado/ap_types")
    return next((folder for folder in folders if (folder / "ap_int.h").exists()), None)


if __name__ == "__main__":
    print(ap_types() or sys.exit(MISSING))
