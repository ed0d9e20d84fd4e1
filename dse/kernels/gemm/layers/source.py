"""Choosing the reader for what a spec gives as `layers`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dse.core.errors import SpecError
from dse.kernels.gemm.layers.entries import read_entries, read_frame
from dse.kernels.gemm.layers.layer import Layer


def read_layers(
    given: Any, folder: Path = Path(), dims: Mapping[str, int] | None = None
) -> tuple[list[Layer], dict[str, int]]:
    """The layers in order, and how often each operator that is not counted occurs."""
    import pandas as pd

    layers = read_frame(given) if isinstance(given, pd.DataFrame) else read_entries(given)
    if not layers:
        raise SpecError("has no layers")
    return layers, {}
