"""The right answer, in plain NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.kernel import Inputs
from dse.kernels.gemm.workload import Arithmetic


def output(arithmetic: Arithmetic, inputs: Inputs) -> NDArray[Any]:
    # Exact, and far faster than integers: no sum of 65,535 16-bit products reaches 2**53.
    c: NDArray[Any] = inputs["a"].astype(np.float64) @ inputs["b"].astype(np.float64)
    if stage := arithmetic.output_stage:
        multiplier, shift, relu = stage.settings.values()
        scaled = (c + inputs["bias"]).astype(np.int64).astype(object) * multiplier
        limits = np.iinfo(arithmetic.result)
        c = np.clip(
            (2 * scaled + 2**shift) // 2 ** (shift + 1), 0 if relu else limits.min, limits.max
        )
    return c.astype(arithmetic.result)
