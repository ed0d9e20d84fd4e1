"""What a spec says about a GEMM: its workload and its parameters."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidatorFunctionWrapHandler, WrapSerializer, WrapValidator

from dse.core.schema import Count, InputFile, Section, one_of
from dse.core.space import Parameter
from dse.kernels.shared import BUS_BITS

VIT_SAMPLE = "vit_qk"


def _sample_or_file(value: Any, as_file: ValidatorFunctionWrapHandler) -> Any:
    return VIT_SAMPLE if str(value).lower() == VIT_SAMPLE else as_file(value)


class Arithmetic(Section):
    """What the hardware is built for. Sizes are set in its registers."""

    dtype: Annotated[str, one_of("dtype", "int8", "uint8", "int16", "uint16")] = "int8"

    @property
    def operand(self) -> np.dtype[Any]:
        return np.dtype(self.dtype)

    @property
    def result(self) -> np.dtype[Any]:
        """Four times as wide: enough for 65,535 products."""
        return np.dtype(f"{self.operand.kind}{4 * self.operand.itemsize}")


class GemmWorkload(Arithmetic):
    m: Annotated[Count, Field(lt=2**24)]
    k: Annotated[Count, Field(lt=2**16)]
    n: Annotated[Count, Field(lt=2**24)]
    data: (
        Annotated[
            InputFile,
            WrapValidator(_sample_or_file),
            WrapSerializer(lambda value, as_file: value if value == VIT_SAMPLE else as_file(value)),
        ]
        | None
    ) = None

    @property
    def macs(self) -> int:
        return self.m * self.k * self.n


PARAMETERS = (
    Parameter("rows", "rows of the array, along M", high=256),
    Parameter("cols", "columns of the array, along N", high=256),
    Parameter("dataflow", "what stays in the PEs; os keeps the output", choices=("os",)),
    Parameter("tile_m", "rows of A and C that a buffer holds"),
    Parameter("tile_k", "columns of A and rows of B that a buffer holds"),
    Parameter("tile_n", "columns of B and C that a buffer holds"),
    Parameter("bus_bits", "width of the AXI4 data bus", choices=BUS_BITS),
    Parameter("double_buffer", "load and store while computing", choices=(False, True)),
    Parameter("pack", "products in one DSP", choices=(1,)),
)
