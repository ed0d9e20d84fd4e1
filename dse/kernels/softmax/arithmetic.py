"""The softmax's arithmetic, as functions of integers that work on arrays and can be traced.

A logit x becomes a power t = x·log₂e. Its weight is about 2^(t - peak), and its probability is that
times the reciprocal of its row's sum. The most negative code marks a lane that holds no logit.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dse.core.formats import Format
from dse.kernels.shared.circuit.unit import take

MASKED = -1e30  # a logit this low stands for minus infinity

_LN2 = math.log(2)
_GUARD = 4  # places that a weight has beyond a probability's, since a sum adds up their errors
_HEADROOM = 10  # where weights can pass 1, they saturate at 2 to this power
_TAYLOR_REACH = 4  # Taylor's input saturates at ±2 to this power, which is x = ±11.1
_IBERT = (0.3585, 1.353, 0.344)  # a(p + b)² + c, from Kim et al., arXiv:2101.01321
_SHIFTMAX_LOG2E = 1.4375  # 1 + 1/2 - 1/16, from Li and Gu's I-ViT


def _shifted(value: Any, right: int) -> Any:
    return value >> right if right >= 0 else value << -right


def _rounded(value: Any, right: int) -> Any:
    return (value + (1 << right - 1)) >> right if right > 0 else value << -right


@cache
def minimax(degree: int) -> NDArray[np.float64]:
    """2^-f on [0, 1] with the least relative error, by Lawson's reweighting; constant first."""
    f = (1 - np.cos(np.linspace(0, np.pi, 200))) / 2
    basis, weights = np.vander(f, degree + 1, increasing=True) * 2 ** f[:, None], np.ones(len(f))
    for _ in range(150):
        root = np.sqrt(weights)
        fit: NDArray[Any] = np.linalg.lstsq(basis * root[:, None], root)[0]
        if (misses := np.abs(basis @ fit - 1)).max() < 1e-9:
            break
        weights *= misses / misses.max()
    return fit


@dataclass(frozen=True)
class Arithmetic:
    exp: str
    degree: int
    table_bits: int
    normalize: str
    in_bits: int
    out_bits: int
    whole_bits: int  # of a logit, with its sign
    length: int

    def canonical(self) -> Self:
        """Without the settings that its exponential ignores."""
        return replace(
            self,
            degree=self.degree * (self.exp in ("taylor", "base2")),
            table_bits=min(self.table_bits, self.power_frac) * (self.exp == "table"),
        )

    @property
    def in_frac(self) -> int:
        return self.in_bits - self.whole_bits

    @property
    def power_frac(self) -> int:
        return min(max(self.in_frac + 1, 3), self.out_bits + 1)

    @property
    def power(self) -> Format:
        return Format(self.whole_bits + 1 + self.power_frac, self.power_frac, signed=True)

    @property
    def signed(self) -> bool:
        """An odd Taylor series goes negative."""
        return self.exp == "taylor" and self.degree % 2 == 1

    @property
    def headroom(self) -> int:
        return _HEADROOM if self.normalize == "none" or self.exp == "taylor" else 0

    @property
    def weight(self) -> Format:
        frac = self.out_bits + _GUARD
        return Format(self.signed + 1 + self.headroom + frac, frac, self.signed)

    @property
    def total(self) -> Format:
        return replace(self.weight, bits=self.weight.bits + (self.length - 1).bit_length())

    @property
    def least_total(self) -> int:
        """Sums that are nearer zero count as this. Without a peak, so do weights."""
        return 1 << (_GUARD if self.headroom else self.weight.frac - 2)

    @property
    def inverse(self) -> Format:
        frac = self.out_bits + 2 + self.headroom
        whole = self.weight.frac - self.least_total.bit_length() + 1
        return Format(self.signed + whole + frac, frac, self.signed)

    @property
    def out(self) -> Format:
        return Format(self.out_bits, self.out_bits - self.signed, self.signed)

    def quantised(self, x: NDArray[Any]) -> NDArray[np.int64]:
        """Truncated and saturated. Only a masked logit gets the most negative code."""
        most, scaled = (1 << self.in_bits - 1) - 1, x * 2.0**self.in_frac
        whole: NDArray[np.int64] = scaled.clip(-most, most, out=scaled).astype(np.int64)
        whole[x <= MASKED] = -most - 1
        return whole

    def to_power(self, x: Any) -> Any:
        log2e = round((_SHIFTMAX_LOG2E if self.exp == "shiftmax" else 1 / _LN2) * 2**15)
        power = _shifted(x * log2e, 15 + self.in_frac - self.power_frac)
        return np.where(x == -(1 << self.in_bits - 1), self.power.low, power)

    def to_weight(self, power: Any, peak: Any) -> Any:
        places, weight = self.power_frac, self.weight
        if self.exp == "taylor":
            value = self._taylor(power - peak)
        else:
            below = np.clip(peak - power, -self.headroom << places, weight.frac + 2 << places)
            mantissa = self._mantissa(below & (1 << places) - 1)
            value = _rounded((mantissa << self.headroom) >> (below >> places) + self.headroom, 1)
        least = weight.low if self.signed else self.least_total * (self.normalize == "none")
        return np.where(power == self.power.low, 0, np.clip(value, least, weight.high))

    def _taylor(self, above: Any) -> Any:
        """In a variable scaled to ±1, so that no step magnifies the rounding of those before."""
        places, frac = self.power_frac + _TAYLOR_REACH, self.weight.frac + 2
        terms = [(_LN2 * 2**_TAYLOR_REACH) ** k / math.factorial(k) for k in range(self.degree + 1)]
        within = np.clip(above, 1 - (1 << places), (1 << places) - 1)
        return _rounded(_horner(terms, within, places, frac), 2)

    def _mantissa(self, f: Any) -> Any:
        """2^-f for f from 0 to 1, with one more place than a weight."""
        places, frac = self.power_frac, self.weight.frac + 1
        if self.exp == "table":
            middles = (np.arange(1 << self.table_bits) + 0.5) / (1 << self.table_bits)
            return take(np.rint(2 ** (frac - middles)).astype(int), f >> places - self.table_bits)
        if self.exp == "shiftmax":
            return (1 << frac) - _shifted(f, places + 1 - frac)
        if self.exp == "ibert":
            a, b, c = _IBERT
            base = round(b / _LN2 * 2**15) - _shifted(f, places - 15)
            square = base * base >> 15
            return (square * round(a * _LN2**2 * 2**19) >> 34 - frac) + round(c * 2**frac)
        return _horner(minimax(self.degree).tolist(), f, places, frac)

    def to_inverse(self, total: Any) -> Any:
        """By shifting the sum up to its top bit, and interpolating in a table."""
        bits = self.total.bits
        size = np.maximum(abs(total), self.least_total)
        zeros = 0 * size
        for stage in reversed(range((bits - self.least_total.bit_length()).bit_length())):
            small = size < 1 << bits - (1 << stage)
            size = np.where(small, (size & (1 << bits - (1 << stage)) - 1) << (1 << stage), size)
            zeros = np.where(small, zeros + (1 << stage), zeros)
        frac = self.out_bits + 3
        coarse = frac // 2 - 1
        fine = frac - coarse
        knots = np.rint(2**frac / np.linspace(1, 2, (1 << coarse) + 1)).astype(int)
        index = _shifted(size, bits - 1 - coarse) & (1 << coarse) - 1
        between = _shifted(size, bits - 1 - frac) & (1 << fine) - 1
        mantissa = take(knots[:-1], index) - (take(-np.diff(knots), index) * between >> fine)
        right = frac + bits - 1 - self.weight.frac - self.inverse.frac
        size = np.minimum(_shifted(mantissa << zeros, right), self.inverse.high)
        return np.where(total < 0, -size, size) if self.signed else size

    def to_probability(self, weight: Any, inverse: Any) -> Any:
        product = _rounded(weight * inverse, self.weight.frac + self.inverse.frac - self.out.frac)
        return np.clip(product, self.out.low, self.out.high)


def _horner(terms: list[float], x: Any, places: int, frac: int) -> Any:
    *rest, value = (round(term * 2**frac) for term in terms)
    for term in reversed(rest):
        value = term + (value * x >> places)
    return value
