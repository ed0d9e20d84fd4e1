"""A layer as the array sees it: some GEMMs of one shape."""

import numbers
import re
import unicodedata
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dse.core.errors import SpecError
from dse.core.schema import Count, Section, Whole
from dse.kernels.shared.arithmetic import check_macs

# A resolved spec lists every layer, and must stay within the size limit of a spec.
MAX_LAYERS = 4096
MAX_NAME = 120
MAX_WORK = 2**50  # so that a sum over all layers fits in 64 bits


def _name(value: Any) -> Any:
    """One line of text. A long one keeps its end, which is where paths differ."""
    if not isinstance(value, str | numbers.Real):
        return value
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", unicodedata.normalize("NFC", str(value)))
    return line.strip()[-MAX_NAME:].lstrip()


Name = Annotated[str, BeforeValidator(_name)]
Size = Annotated[Count, Field(lt=2**24)]


class Layer(Section):
    """`count` products of an m×k and a k×n matrix.

    `lowering` is the elements that the host reads and writes to lay all of them out by im2col.
    """

    name: Name
    m: Size
    k: Size
    n: Size
    count: Size = 1
    lowering: Annotated[Whole, Field(le=MAX_WORK)] = 0

    @property
    def macs(self) -> int:
        return self.count * self.m * self.k * self.n

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        check_macs(self.macs, MAX_WORK)
        return self


def check_length(layers: int) -> None:
    if layers > MAX_LAYERS:
        raise SpecError(f"has more than {MAX_LAYERS:,} layers; give equal ones a `count`")
