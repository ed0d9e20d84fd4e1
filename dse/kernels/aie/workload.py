"""What a spec says about a product on AI Engines: its workload and its parameters."""

import re
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from dse.core.errors import SpecError, choose
from dse.core.formats import Format
from dse.core.schema import Count, InputFile, Positive, Section, Whole, key, one_of
from dse.core.space import Parameter
from dse.kernels.aie.architecture import BYTES, FLOATS, MMULS
from dse.kernels.shared.arithmetic import check_macs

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


def _operand_dtype(word: Any) -> str:
    name = getattr(word, "__name__", str(word)).strip().lower()
    if unsigned := re.fullmatch(r"uint(8|16)", name):
        raise SpecError(f"operands are signed; int{int(unsigned[1]) + 1} holds every {name}")
    return name if name in (f"int{bits}" for bits in range(2, 33)) else _dtype(word)


class AieWorkload(Section):
    m: Annotated[Count, Field(lt=2**24)] = key("Rows of A and C; zeros pad every size")
    k: Annotated[Count, Field(lt=2**16)] = key("Columns of A, and rows of B")
    n: Annotated[Count, Field(lt=2**24)] = key("Columns of B and C")
    dtype: Annotated[str, BeforeValidator(_operand_dtype)] = key(
        "`int8`, `int16`, `int32`, `bf16` or `float32`. An integer of another width, "
        "`int2` to `int31`, travels as the next larger of these",
        "int8",
    )
    out_dtype: Annotated[str, BeforeValidator(_dtype)] | None = key(
        "`int32` (the default), `int16` or, from operands of up to 16 bits, `int8`. "
        "For floating point, `float32` or, from `bf16`, `bf16`",
        None,
    )
    shift: Annotated[Whole, Field(le=59)] = key("Low bits dropped from each integer sum", 0)
    rounding: Annotated[str, one_of("rounding", "floor", "half_up", "half_even")] = key(
        "Of those bits; `bf16` rounds to nearest", "floor"
    )
    overflow: Annotated[str, one_of("overflow", "saturate", "wrap")] = key(
        "What a result that does not fit does", "saturate"
    )
    pl_mhz: Annotated[Positive, Field(ge=1, le=625)] = key(
        "The fastest clock of the logic that feeds the PLIOs", 625
    )
    data: InputFile | None = key(
        "What the export is tested on: an `.npz` file with `a` and `b`; "
        "by default, seeded random data",
        None,
    )

    @model_validator(mode="after")
    def _types_agree(self) -> Self:
        if self.result not in (legal := _OUTPUTS[self.operand]):
            cause = f"{self.dtype} gives {' or '.join(legal)}, not {self.result}"
            raise SpecError(cause, ("out_dtype",))
        for name in ("shift", "rounding", "overflow"):
            if self.is_float and getattr(self, name) != AieWorkload.model_fields[name].default:
                raise SpecError(f"applies to integers, not to {self.dtype}", (name,))
        return self

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        check_macs(self.macs)
        return self

    @cached_property
    def operand(self) -> str:
        """The type that the cores hold A and B in: `int12` travels as `int16`."""
        return self.dtype if self.is_float else Format.parse(self.dtype).storage.name

    @property
    def result(self) -> str:
        return self.out_dtype or _OUTPUTS[self.operand][0]

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def macs(self) -> int:
        return self.m * self.k * self.n

    @property
    def sum_bits(self) -> int:
        """Of the largest sum of integers, which is K squares of the least operand."""
        return self.k.bit_length() + 2 * Format.parse(self.dtype).bits - 1

    @property
    def needed_bits(self) -> int:
        """Accumulators this wide give the right result for all operands."""
        if self.is_float:
            return 32
        kept = self.shift + 8 * BYTES[self.result]  # a result that wraps depends on no higher bit
        return min(self.sum_bits, kept) if self.overflow == "wrap" else self.sum_bits

    def safe_operand_bits(self, sum_bits: int) -> int:
        """The widest integers whose sums always fit in so many bits."""
        return (sum_bits + 1 - self.k.bit_length()) // 2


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
