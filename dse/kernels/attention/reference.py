"""Attention in float64, and bit for bit as the hardware does it, in plain NumPy."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.kernel import Inputs
from dse.kernels.attention.data import RAISED, Scales, unit, whole
from dse.kernels.softmax import reference as softmax
from dse.kernels.softmax.arithmetic import Arithmetic


def logits(inputs: Inputs) -> NDArray[np.float64]:
    q, k = inputs["q"], inputs["k"]
    return np.asarray(q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[-1]))


def to_power(most: int, score: Any, shift: Any, present: Any) -> Any:
    """The hardware's own step between the first array and the softmax."""
    return np.where(present, np.clip((score << RAISED) >> shift, -most, most), -most - 1)


def scores(inputs: Inputs, scales: Scales) -> NDArray[np.int64]:
    q, k = scales.operands(inputs)
    return np.asarray(q @ k, np.int64)


def probabilities(
    a: Arithmetic, scores: NDArray[Any], scales: Scales, lanes: int, partial_sums: int
) -> NDArray[np.int32]:
    power = partial(to_power, a.power.high, shift=scales.shift(a.power_frac), present=True)
    return softmax.probabilities(a, softmax.plain_steps(a, power), scores, lanes, partial_sums)


def output(a: Arithmetic, params: Mapping[str, Any], inputs: Inputs) -> NDArray[Any]:
    """As the integers that the hardware writes."""
    scales = Scales.of(inputs, params["qk_bits"])
    found = probabilities(
        a, scores(inputs, scales), scales, params["lanes"], params["partial_sums"]
    )
    if "v" not in inputs:
        return found
    return np.asarray(found @ whole(inputs["v"], unit(inputs["v"], params["v_bits"])), np.int64)
