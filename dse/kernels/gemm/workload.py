"""What a spec says about a GEMM: its workload and its parameters."""

import math
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    Field,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
    model_validator,
)

from dse.core.errors import SpecError
from dse.core.schema import Count, InputFile, Positive, Section, Whole, key, one_of
from dse.core.space import Parameter
from dse.kernels.shared import BUS_BITS
from dse.kernels.shared.arithmetic import check_macs

VIT_SAMPLE = "vit_qk"
DATAFLOWS = ("os", "ws", "is")
BIAS = np.dtype(np.int32)
_MULTIPLIER_BITS = 15


def _sample_or_file(value: Any, as_file: ValidatorFunctionWrapHandler) -> Any:
    return VIT_SAMPLE if str(value).lower() == VIT_SAMPLE else as_file(value)


class OutputStage(Section):
    """Adds a bias to the sums, scales them, and saturates them to the operands' type."""

    scale: Annotated[Positive, Field(ge=2**-48, le=2**14)] | None = key(
        "A factor, which takes DSPs", None
    )
    shift: Annotated[Whole, Field(le=63)] | None = key("Instead: divide by 2 to this power", None)
    relu: bool = key("Make negative results zero", False)

    @model_validator(mode="after")
    def _one_factor(self) -> Self:
        if (self.scale is None) == (self.shift is None):
            raise SpecError("give either `scale`, or `shift` to divide by a power of two")
        return self

    @property
    def settings(self) -> dict[str, int]:
        """The scale is the nearest multiplier / 2**shift."""
        if self.scale is None:
            return {"multiplier": 1, "shift": self.shift or 0, "relu": int(self.relu)}
        shift = _MULTIPLIER_BITS - math.frexp(self.scale)[1]
        multiplier = min(round(math.ldexp(self.scale, shift)), 2**_MULTIPLIER_BITS - 1)
        return {"multiplier": multiplier, "shift": shift, "relu": int(self.relu)}


class Arithmetic(Section):
    """What the hardware is built for. Sizes are set in its registers."""

    dtype: Annotated[str, one_of("dtype", "int8", "uint8", "int16", "uint16")] = key(
        "Of A and B. C is four times as wide, and never overflows", "int8"
    )
    output_stage: OutputStage | None = key("Adds a bias, scales, and saturates to `dtype`", None)

    @property
    def operand(self) -> np.dtype[Any]:
        return np.dtype(self.dtype)

    @property
    def result(self) -> np.dtype[Any]:
        """Sums are four times as wide: enough for 65,535 products."""
        if self.output_stage:
            return self.operand
        return np.dtype(f"{self.operand.kind}{4 * self.operand.itemsize}")


class GemmWorkload(Arithmetic):
    m: Annotated[Count, Field(lt=2**24)] = key("Rows of A and C")
    k: Annotated[Count, Field(lt=2**16)] = key("Columns of A, and rows of B")
    n: Annotated[Count, Field(lt=2**24)] = key("Columns of B and C")
    data: (
        Annotated[
            InputFile,
            WrapValidator(_sample_or_file),
            WrapSerializer(lambda value, as_file: value if value == VIT_SAMPLE else as_file(value)),
        ]
        | None
    ) = key(
        "What the export is tested on: an `.npz` file with `a` and `b`, or `vit_qk` for Q and "
        "Kᵀ of a real ViT-Base head (up to 197×64×197); by default, seeded random data",
        None,
    )

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        check_macs(self.macs)
        return self

    @property
    def macs(self) -> int:
        return self.m * self.k * self.n


PARAMETERS = (
    Parameter("rows", "rows of the array, along M for os and otherwise K", high=256),
    Parameter("cols", "columns of the array, along M for is and otherwise N", high=256),
    Parameter(
        "dataflow", "what the PEs hold: the output, weights (B) or input (A)", choices=DATAFLOWS
    ),
    Parameter("tile_m", "rows of A and C that a buffer holds"),
    Parameter("tile_k", "columns of A and rows of B that a buffer holds"),
    Parameter("tile_n", "columns of B and C that a buffer holds"),
    Parameter("bus_bits", "width of the AXI4 data bus", choices=BUS_BITS),
    Parameter("double_buffer", "load and store while computing", choices=(False, True)),
    Parameter("pack", "products in one DSP", choices=(1, 2)),
)
