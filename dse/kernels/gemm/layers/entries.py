"""Layers that a spec lists, or that the rows of a DataFrame hold."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dse.core.errors import under
from dse.kernels.gemm.layers.convolution import Convolution
from dse.kernels.gemm.layers.layer import Layer, check_length

if TYPE_CHECKING:
    import pandas as pd

_CONVOLUTION_KEYS = Convolution.model_fields.keys() - Layer.model_fields.keys()


def _layer(entry: Any, default_name: str) -> Layer:
    if not isinstance(entry, Mapping):
        return Layer.parse(entry)
    given = {key: value for key, value in entry.items() if value is not None}
    keys = {str(key).lower() for key in given}
    if "name" not in keys:
        given["name"] = default_name
    if keys & _CONVOLUTION_KEYS and not keys >= {"m", "k", "n"}:
        return Convolution.parse(given).lowered()
    return Layer.parse(given)


def read_entries(entries: Sequence[Any]) -> list[Layer]:
    check_length(len(entries))
    layers = []
    for index, entry in enumerate(entries):
        with under(index):
            layers.append(_layer(entry, f"layer{index}"))
    return layers


def read_frame(frame: "pd.DataFrame") -> list[Layer]:
    check_length(len(frame))
    if str(frame.index.name).lower() == "name":
        frame = frame.reset_index(drop=frame.index.name in frame.columns)
    return read_entries(frame.astype(object).where(frame.notna(), None).to_dict("records"))
