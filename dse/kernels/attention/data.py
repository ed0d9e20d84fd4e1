"""Q, K and V: the user's, or the sample that we ship, and how they are quantised."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under
from dse.core.formats import finite, numeric
from dse.core.kernel import Inputs
from dse.kernels.attention.workload import AttentionWorkload
from dse.kernels.shared.arrays import check_input_names, read_arrays, repeated, vit_heads

# A score is shifted up by this, and down by a register's value, to become the softmax's power.
RAISED, MOST_SHIFT = 8, 63


def checked(workload: AttentionWorkload, given: dict[str, Any]) -> Inputs:
    """Any number of heads, and of tokens up to the built number."""
    check_input_names(given, ["q", "k", "v"])
    inputs: Inputs = {}
    for name in "qkv" if workload.context else "qk":
        with under(name):
            if name not in given:
                raise SpecError("is missing")
            array = numeric(given[name])
            inputs[name] = array = array[None] if array.ndim == 2 else array
            if array.shape != inputs["q"].shape:
                raise SpecError(f"has shape {array.shape}, but q has {inputs['q'].shape}")
            fits = array.ndim == 3 and array.size > 0 and array.shape[1] <= workload.tokens
            if not fits or array.shape[2] != workload.head_dim:
                wanted = f"(heads, up to {workload.tokens} tokens, {workload.head_dim})"
                raise SpecError(f"has shape {array.shape}, not {wanted}")
            inputs[name] = finite(array)
    return inputs


def workload_inputs(workload: AttentionWorkload) -> Inputs:
    if workload.data is None:
        return checked(workload, {n: repeated(a, workload.shape) for n, a in vit_heads().items()})
    with under("workload", "data"):
        arrays = read_arrays(workload.data)
        inputs = checked(workload, {name: arrays[name] for name in "qkv" if name in arrays})
        if inputs["q"].shape != workload.shape:
            raise SpecError(
                f"has shape {inputs['q'].shape}, but the workload's is {workload.shape}"
            )
    return inputs


def unit(values: NDArray[Any], bits: int) -> float:
    """The real value of 1, when the largest fills that many bits."""
    return float(np.abs(values).max() or 1) / ((1 << bits - 1) - 1)


def whole(values: NDArray[Any], scale: float) -> NDArray[np.float64]:
    """As floats, in which products are exact and fast."""
    return np.asarray(np.rint(values / scale))


@dataclass(frozen=True)
class Scales:
    """Of Q and K. They are stretched so that a score needs only a shift, and no multiplier."""

    q: float
    k: float
    exponent: int  # a score times 2 to this power is its logit times log₂e

    @classmethod
    def of(cls, inputs: Inputs, bits: int) -> "Scales":
        q, k = unit(inputs["q"], bits), unit(inputs["k"], bits)
        factor = q * k / math.sqrt(inputs["q"].shape[-1]) / math.log(2)
        exponent = max(math.ceil(math.log2(factor)), RAISED - MOST_SHIFT)
        stretch = math.sqrt(2.0**exponent / factor)
        return cls(q * stretch, k * stretch, exponent)

    def shift(self, power_frac: int) -> int:
        """Data so coarse that this would be negative saturates instead."""
        return min(max(RAISED - self.exponent - power_frac, 0), MOST_SHIFT)

    def operands(self, inputs: Inputs) -> tuple[NDArray[Any], NDArray[Any]]:
        """Q, and K transposed."""
        return whole(inputs["q"], self.q), whole(inputs["k"], self.k).transpose(0, 2, 1)
