"""Number formats."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dse.core.errors import SpecError

_NAME = re.compile(r"(u?)(?:int(\d{1,3})|q(\d{1,3})\.(\d{1,3}))")
_FLOAT_BITS = 53


def bits_for(low: int, high: int) -> int:
    """In two's complement if `low` is negative."""
    if low < 0:
        return max((~low).bit_length(), max(high, 0).bit_length()) + 1
    return max(high.bit_length(), 1)


@dataclass(frozen=True)
class Format:
    """A number of `bits`, of which `frac` follow the binary point. Hardware sees an integer."""

    bits: int
    frac: int = 0
    signed: bool = False
    is_bool: bool = False

    @classmethod
    def parse(cls, name: object) -> Self:
        """From `bool`, `int8`, `uint12`, `q16.16` (whose 16 include the sign) or `uq8.8`."""
        text = getattr(name, "__name__", str(name)).strip().lower()
        if text == "bool":
            return cls(1, is_bool=True)
        if not (match := _NAME.fullmatch(text)):
            raise SpecError(f"{name!r:.60} is not a type like bool, int8, uint12, q16.16 or uq8.8")
        whole, frac = int(match[2] or match[3]), int(match[4] or 0)
        found = cls(whole + frac, frac, signed=not match[1])
        if not 1 <= found.bits <= found.most_bits:
            raise SpecError(f"{text} has {found.bits} bits; it may have 1 to {found.most_bits}")
        return found

    @classmethod
    def holding(cls, low: Fraction, high: Fraction, frac: int) -> Self:
        """The narrowest that holds these values, once they are rounded to `frac` places."""
        least, most = (math.floor(end * 2**frac + Fraction(1, 2)) for end in (low, high))
        return cls(max(bits_for(least, most), frac + (least < 0)), frac, signed=least < 0)

    def __str__(self) -> str:
        kind = f"q{self.bits - self.frac}.{self.frac}" if self.frac else f"int{self.bits}"
        return "bool" if self.is_bool else "u" * (not self.signed) + kind

    @property
    def most_bits(self) -> int:
        """Users get fixed point as float64, and integers pass through int64."""
        return _FLOAT_BITS if self.frac else 63 + self.signed

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.signed) - 1

    @property
    def span(self) -> tuple[Fraction, Fraction]:
        return Fraction(self.low, 1 << self.frac), Fraction(self.high, 1 << self.frac)

    @property
    def storage(self) -> np.dtype[Any]:
        """The integer type that holds one in memory."""
        size = 1 << ((self.bits - 1) // 8).bit_length()
        return np.dtype(f"{'i' if self.signed else 'u'}{size}")

    def encode(self, values: ArrayLike) -> NDArray[Any]:
        """Fixed point is truncated. A value that does not fit is refused, never wrapped."""
        array = numeric(values)
        with np.errstate(over="ignore"):
            whole = np.trunc(array * np.float64(1 << self.frac)) if self.frac else array
        is_float = whole.dtype.kind == "f"
        ends = [whole.min().item(), whole.max().item()] if whole.size else []
        if not all(self.low <= end <= self.high for end in ends) or (
            is_float and (whole % 1).any()
        ):
            with np.errstate(invalid="ignore"):
                fits = (whole >= self.low) & (whole < self.high + 1) & (whole % 1 == 0)
            where = np.argwhere(~np.atleast_1d(fits))[0].tolist()
            low, high = (f"{float(end):.10g}" for end in self.span)
            holds = f"{low} to {high}" if self.frac else f"whole numbers from {low} to {high}"
            place = f" at {where}" if array.ndim else ""
            value = np.atleast_1d(array)[*where]
            raise SpecError(f"{value}{place} does not fit {self}, which holds {holds}")
        return np.asarray(whole, self.storage, order="C")

    def decode(self, whole: NDArray[Any]) -> NDArray[Any]:
        if self.frac:
            return np.asarray(whole / np.float64(1 << self.frac))
        return whole.astype(bool if self.is_bool else self.storage, copy=False)


def numeric(values: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise SpecError("it is ragged: its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise SpecError(f"must hold numbers, not {array.dtype}")
    return array


def finite(values: ArrayLike) -> NDArray[np.float64]:
    array = numeric(values).astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise SpecError(f"{array[*where]} at {where} is not a finite number")
    return array


def quantised(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Real values scaled to fill `dtype`: about zero if it is signed, else from their least."""
    real = values.astype(np.float64)
    if dtype.kind == "u":
        real -= real.min()
    return np.rint(real * np.iinfo(dtype).max / (np.abs(real).max() or 1)).astype(dtype)
