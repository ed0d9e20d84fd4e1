"""A convolution, and the GEMMs that im2col turns it into."""

from itertools import dropwhile
from math import prod
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from dse.core.errors import SpecError, choose
from dse.core.schema import Section, whole_number
from dse.kernels.gemm.layers.layer import Layer, Name, Size


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _listed(value: Any) -> list[Any]:
    return list(value) if _is_list(value) else [value]


def _square(value: Any) -> list[Any]:
    return list(value) if _is_list(value) else [value, value]


def _margins(value: Any) -> tuple[int, int] | None:
    """The zeros before and after one axis; None for as many as `same` needs."""
    if value is None:
        return None
    if isinstance(value, str) and value.strip().isalpha():
        return None if choose("padding", value, ("same", "valid")) == "same" else (0, 0)
    sides = [whole_number(side) for side in _square(value)]
    if len(sides) != 2 or min(sides) < 0:
        raise SpecError(f"must be 0 or more, or a pair [before, after], not {value!r:.60}")
    return sides[0], sides[1]


_PerAxis = Annotated[list[Size], BeforeValidator(_listed)]
_Margins = Annotated[tuple[int, int] | None, BeforeValidator(_margins)]


class _Axis(NamedTuple):
    size: int
    kernel: int
    stride: int
    dilation: int
    padding: tuple[int, int] | None

    @property
    def reach(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def padded(self) -> int:
        return self.size + (self.reach - 1 if self.padding is None else sum(self.padding))

    @property
    def outputs(self) -> int:
        return (self.padded - self.reach) // self.stride + 1

    @property
    def read(self) -> int:
        """A stride longer than the kernel skips inputs."""
        return min(self.size, self.outputs * self.kernel)

    @property
    def is_pointwise(self) -> bool:
        return self.kernel == self.stride == 1 and self.padded == self.size

    @property
    def is_one_window(self) -> bool:
        return self.kernel == self.size == self.padded


class Convolution(Section):
    """`channels` and `filters` are totals over the groups. One value serves every axis."""

    name: Name
    input: Annotated[list[Size], BeforeValidator(_square), Field(min_length=1, max_length=3)]
    channels: Size
    filters: Size
    kernel: _PerAxis
    stride: _PerAxis = Field(default=[1])
    padding: Annotated[list[_Margins], BeforeValidator(_listed)] = Field(default=[(0, 0)])
    dilation: _PerAxis = Field(default=[1])
    groups: Size = 1
    batch: Size = 1
    count: Size = 1

    def lowered(self) -> Layer:
        axes = self._axes()
        for key in ("channels", "filters"):
            if (total := getattr(self, key)) % self.groups:
                raise SpecError(f"{total} do not divide into {self.groups} groups", (key,))
        m = self.batch * prod(axis.outputs for axis in axes)
        k = prod(axis.kernel for axis in axes) * self.channels // self.groups
        read = self.batch * self.channels * prod(axis.read for axis in axes)
        moved = 0 if self._is_a_matrix(axes) else read + self.groups * m * k
        return Layer.parse(
            {
                "name": self.name,
                "m": m,
                "k": k,
                "n": self.filters // self.groups,
                "count": self.count * self.groups,
                "lowering": self.count * moved,
            }
        )

    def _axes(self) -> list[_Axis]:
        keys = ("kernel", "stride", "dilation", "padding")
        axes = [_Axis(*values) for values in zip(self.input, *map(self._each, keys), strict=True)]
        for axis in axes:
            if axis.reach > axis.padded:
                cause = f"spans {axis.reach}, more than the input's {axis.padded} with its padding"
                raise SpecError(cause, ("kernel",))
        return axes

    def _each(self, key: str) -> list[Any]:
        values: list[Any] = getattr(self, key)
        rank = len(self.input)
        if len(values) not in (1, rank):
            raise SpecError(f"has {len(values)} values, but the input has {rank} axes", (key,))
        return values * (rank // len(values))

    def _is_a_matrix(self, axes: list[_Axis]) -> bool:
        """Whether the input, stored channels last, is already the matrix that im2col would make."""
        inner = list(dropwhile(lambda axis: axis.is_pointwise, axes))
        return not inner or (self.groups == 1 and all(axis.is_one_window for axis in inner))
