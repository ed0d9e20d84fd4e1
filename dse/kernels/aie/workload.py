"""What a spec says about a product on AI Engines: its workload and its parameters."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dse.core.errors import SpecError, choose
from dse.core.schema import Count, InputFile, Positive, Section, Whole, one_of
from dse.core.space import Parameter
from dse.kernels.aie.architecture import BYTES, FLOATS, MMULS

BLOCKINGS = ("2x2", "2x1", "1x2", "1x1")
DISTRIBUTIONS = ("sliced", "private", "broadcast")

# The first is the default.
_OUTPUTS = {
    "int8": ("int32", "int16", "int8"),
    "int16": ("int32", "int16", "int8"),
    "int32": ("int32", "int16"),
    "bf16": ("float32", "bf16"),
    "float32": ("float32",),
}
_SPELLINGS = {"bfloat16": "bf16", "float": "float32", "fp32": "float32"}


def _dtype(word: Any) -> str:
    name = getattr(word, "__name__", str(word))
    return choose("dtype", _SPELLINGS.get(name.lower(), name), BYTES)


Dtype = Annotated[str, BeforeValidator(_dtype)]


class AieWorkload(Section):
    m: Annotated[Count, Field(lt=2**24)]
    k: Annotated[Count, Field(lt=2**16)]
    n: Annotated[Count, Field(lt=2**24)]
    dtype: Dtype = "int8"
    out_dtype: Dtype | None = None
    shift: Annotated[Whole, Field(le=59)] = 0
    rounding: Annotated[str, one_of("rounding", "floor", "half_up", "half_even")] = "floor"
    overflow: Annotated[str, one_of("overflow", "saturate", "wrap")] = "saturate"
    pl_mhz: Annotated[Positive, Field(ge=1, le=625)] = 625
    data: InputFile | None = None

    @model_validator(mode="after")
    def _types_agree(self) -> Self:
        if self.result not in (legal := _OUTPUTS[self.dtype]):
            cause = f"{self.dtype} gives {' or '.join(legal)}, not {self.result}"
            raise SpecError(cause, ("out_dtype",))
        for key in ("shift", "rounding", "overflow"):
            if self.is_float and getattr(self, key) != AieWorkload.model_fields[key].default:
                raise SpecError(f"applies to integers, not to {self.dtype}", (key,))
        return self

    @property
    def result(self) -> str:
        return self.out_dtype or _OUTPUTS[self.dtype][0]

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def macs(self) -> int:
        return self.m * self.k * self.n

    def can_overflow(self, sum_bits: int) -> bool:
        """Whether some operands give a sum that accumulators of this width cannot hold."""
        return not self.is_float and self.k << 16 * BYTES[self.dtype] - 2 >= 1 << sum_bits - 1


PARAMETERS = (
    Parameter("mmul", "the M×K×N of one aie::mmul", choices=MMULS),
    Parameter("grid_m", "kernels along M", high=4096),
    Parameter("grid_k", "kernels along K, which add up over a cascade", high=256),
    Parameter("grid_n", "kernels along N", high=4096),
    Parameter("tile_m", "rows of A and C in one call of a kernel"),
    Parameter("tile_k", "columns of A and rows of B in one call"),
    Parameter("tile_n", "columns of B and C in one call"),
    Parameter("blocking", "mmul results held in registers, along M × N", choices=BLOCKINGS),
    Parameter("distribution", "how streams feed the kernels", choices=DISTRIBUTIONS),
    Parameter("double_buffer", "fill one buffer while using another", choices=(False, True)),
    Parameter("plio_bits", "width of the streams from programmable logic", choices=(32, 64, 128)),
)
