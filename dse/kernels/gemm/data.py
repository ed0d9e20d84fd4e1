"""The operands: the user's, the sample that we ship, or random ones."""

from pathlib import Path
from typing import Any

import numpy as np

from dse.core.errors import SpecError, under
from dse.core.formats import Format, quantised
from dse.core.kernel import Inputs
from dse.kernels.gemm.workload import BIAS, VIT_SAMPLE, GemmWorkload
from dse.kernels.shared.arrays import checked_arrays, read_arrays, vit_heads

MAX_VALUES = 1 << 30
_VIT_LAYER = 6


def shapes(workload: GemmWorkload) -> dict[str, tuple[int, int]]:
    m, k, n = workload.m, workload.k, workload.n
    if max(m * k, k * n, m * n) > MAX_VALUES:
        cause = f"data stops at {MAX_VALUES:,} values in a matrix; evaluate() needs none"
        raise SpecError(cause)
    return {"a": (m, k), "b": (k, n)}


def checked(workload: GemmWorkload, given: dict[str, Any]) -> Inputs:
    """With an output stage, a bias that is left out is zero."""
    given, bias = dict(given), {}
    if workload.output_stage:
        bias = {"bias": given.pop("bias", np.zeros(workload.n))}
        bias = checked_arrays(bias, {"bias": (workload.n,)}, Format.parse(BIAS.name).encode)
    return checked_arrays(given, shapes(workload), Format.parse(workload.dtype).encode) | bias


def random_inputs(workload: GemmWorkload) -> Inputs:
    rng, limits = np.random.default_rng(0), np.iinfo(workload.operand)
    inputs = {
        name: rng.integers(limits.min, limits.max, shape, workload.operand, endpoint=True)
        for name, shape in shapes(workload).items()
    }
    if workload.output_stage:
        reach = min(limits.max**2, np.iinfo(BIAS).max)
        inputs["bias"] = rng.integers(-reach, reach, workload.n, BIAS)
    return inputs


def extreme_inputs(workload: GemmWorkload) -> Inputs:
    """Random, but the first rows of A and columns of B give the largest sums of either sign."""
    inputs, limits = random_inputs(workload), np.iinfo(workload.operand)
    for lines in (inputs["a"], inputs["b"].T):
        lines[0], lines[1] = limits.min, limits.max
    return inputs


def workload_inputs(workload: GemmWorkload) -> Inputs:
    """What `workload.data` names, or else random operands."""
    if workload.data is None:
        return random_inputs(workload)
    with under("workload", "data"):
        if isinstance(workload.data, Path):
            return checked(workload, read_arrays(workload.data))
        heads = vit_heads()
        a, b = heads["q"][_VIT_LAYER], heads["k"][_VIT_LAYER].T
        if workload.m > len(a) or workload.k > len(b) or workload.n > len(a):
            size = f"{len(a)} × {len(b)} × {len(a)}"
            raise SpecError(f"{VIT_SAMPLE} is only {size}; leave `data` out for random operands")
        cut = {"a": a[: workload.m, : workload.k], "b": b[: workload.k, : workload.n]}
        return checked(workload, {name: quantised(x, workload.operand) for name, x in cut.items()})
