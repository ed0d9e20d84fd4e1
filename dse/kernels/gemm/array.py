"""The `sim` fidelity's data: what the array computes on `sim.py`'s schedule, and what it holds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.kernels.gemm.geometry import IS, OS, WS
from dse.kernels.gemm.pace import pace
from dse.kernels.gemm.sim import Schedule
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled

FEED_TO_PE = 4  # cycles from an operand's address to the first PE's register


@compiled
def _add_steps(
    steps: NDArray[Any], a: NDArray[np.int32], b: NDArray[np.int32], c: NDArray[np.int64]
) -> None:
    for step in steps:
        for m in range(step.m0, step.m0 + step.m):
            sums = c[m, step.n0 : step.n0 + step.n]
            for k in range(step.k0, step.k0 + step.k):
                left, right = np.int64(a[m, k]), b[k, step.n0 : step.n0 + step.n]
                for n in range(len(sums)):
                    sums[n] += left * right[n]


def run_array(schedule: Schedule, a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.int64]:
    """The sum of the products of the steps that were run."""
    c = np.zeros((schedule.shape.m, schedule.shape.n), np.int64)
    _add_steps(
        schedule.steps, np.ascontiguousarray(a, np.int32), np.ascontiguousarray(b, np.int32), c
    )
    return c


def requantised(
    sums: NDArray[np.int64], bias: NDArray[Any], settings: dict[str, int], dtype: np.dtype[Any]
) -> NDArray[Any]:
    """gemm_requantize."""
    product, shift = (sums + bias) * settings["multiplier"], settings["shift"]
    rounded = (product >> shift) + (product >> shift - 1 & 1 if shift else 0)
    limits = np.iinfo(dtype)
    return np.asarray(np.clip(rounded, 0 if settings["relu"] else limits.min, limits.max), dtype)


class Registers(NamedTuple):
    """Each is rows × cols, and 0 where a PE works on padding or on nothing."""

    a: NDArray[np.int64]
    b: NDArray[np.int64]
    sums: NDArray[np.int64]  # with the product of these operands
    block: NDArray[np.int64]  # which block they belong to, counting from 1


def _feed(schedule: Schedule, cycle: int) -> tuple[Any, int, int] | None:
    """What the sequencer feeds in a cycle: the step's index, its block, and how far into that."""
    index = int(np.searchsorted(schedule.steps["ended"], cycle, side="right"))
    if index == len(schedule.steps) or cycle < (step := schedule.steps[index])["started"]:
        return None
    _, period, opening, closing, _ = map(int, pace(schedule.shape.array, *step[["m", "k", "n"]]))
    block = max((cycle - step["gate"] - closing) // period + 1, 0)
    gate = step["gate"] + block * period
    if cycle >= gate:
        return index, block, opening + cycle - gate
    age = cycle - (gate - period + closing if block else step["started"])
    return (index, block, age) if age < opening else None


def registers_at(
    schedule: Schedule, a: NDArray[Any], b: NDArray[Any], cycle: int, pack: int = 1
) -> Registers:
    """What is fed in one cycle reaches the PEs of one diagonal together."""
    steps, (flow, rows, cols) = schedule.steps, map(int, schedule.shape.array[:3])
    extents = {OS: (rows, 0, cols), WS: (0, rows, cols), IS: (cols, rows, 0)}[flow]
    counts: Any = [
        ceil_div(steps[axis], e) if e else 1 for axis, e in zip("mkn", extents, strict=True)
    ]
    blocks = counts[0] * counts[1] * counts[2]
    before = np.cumsum(blocks) - blocks
    feeds = [_feed(schedule, cycle - FEED_TO_PE - lag) for lag in range(rows + cols)]
    found = Registers(*np.zeros((4, rows, cols), np.int64))
    for i, j in np.ndindex(rows, cols):
        if not (feed := feeds[i + (j | pack - 1 if flow == IS else j // pack)]):
            continue
        index, block, age = feed
        m0, k0, n0, height, depth, width = steps[index].item()[:6]
        outer, inner = divmod(block, counts[2 if flow == OS else 1][index])
        m, k, n = {
            OS: (outer * rows + i, age, inner * cols + j),
            WS: (age, inner * rows + i, outer * cols + j),
            IS: (outer * cols + j, inner * rows + i, age),
        }[flow]
        found.block[i, j] = before[index] + block + 1
        if m < height and n < width:
            along = slice(k0 + (flow != OS) * (k - i), k0 + min(k + 1, depth))
            found.sums[i, j] = a[m0 + m, along].astype(np.int64) @ b[along, n0 + n]
            if k < depth:
                found.a[i, j], found.b[i, j] = a[m0 + m, k0 + k], b[k0 + k, n0 + n]
    return found
