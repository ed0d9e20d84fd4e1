"""Choosing the reader for what a spec gives as `layers`."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dse.core.errors import SpecError
from dse.core.reading import existing_file
from dse.kernels.gemm.layers.entries import read_entries, read_frame
from dse.kernels.gemm.layers.layer import Layer
from dse.kernels.gemm.layers.scalesim import read_topology

_FILES = "a .csv, .tsv, .txt or .onnx file"


def _read_file(path: Path, dims: Mapping[str, int]) -> tuple[list[Layer], dict[str, int]]:
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return read_topology(path), {}
    if path.suffix.lower() != ".onnx":
        raise SpecError(f"must be {_FILES}")
    if not find_spec("onnx"):
        raise SpecError("reading ONNX needs the extra dse[onnx]; run `pip install onnx`")
    from dse.kernels.gemm.layers.onnx_file import read_onnx

    return read_onnx(path, dims)


def read_layers(
    given: Any, folder: Path = Path(), dims: Mapping[str, int] | None = None
) -> tuple[list[Layer], dict[str, int]]:
    """The layers in order, and how often each operator that is not counted occurs."""
    import pandas as pd

    uncounted: dict[str, int] = {}
    place = ""
    if isinstance(given, str | Path):
        place = str(path := existing_file(folder, given))
        try:
            layers, uncounted = _read_file(path, dims or {})
        except OSError as error:
            raise SpecError(f"cannot be read: {error.strerror}", place=place) from None
        except SpecError as error:
            raise SpecError(str(SpecError(error.cause, error.key)), place=place) from None
    elif isinstance(given, pd.DataFrame):
        layers = read_frame(given)
    elif isinstance(given, list | tuple):
        layers = read_entries(given)
    else:
        raise SpecError(f"must be a list of layers or {_FILES}, not {given!r:.60}")
    if not layers:
        raise SpecError("has no layers", place=place)
    if dims and not place.lower().endswith(".onnx"):
        raise SpecError("`dims` sets the dynamic dimensions of an .onnx file, and this is not one")
    return layers, uncounted
