"""The `sim` fidelity's data: the array's registers, cycle by cycle, fed on `sim.py`'s schedule."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.kernels.gemm.core import Shape
from dse.kernels.gemm.sim import Schedule
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, inlined

FEED_TO_PE = 4  # cycles from an operand's address to the first PE's register


class Registers(NamedTuple):
    """Each is rows × cols."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    sums: NDArray[np.int64]
    block: NDArray[np.int64]  # which block the operands belong to, counting from 1; 0 if idle


# What enters the array in one cycle. It reaches row i, and column j, that many cycles later.
M0, N0, ROWS, COLS, K, FIRST, LAST, BLOCK = range(8)


@inlined
def _feed(
    feed: NDArray[np.int64], step: Any, shape: Shape, block: int, k: int, padded: int
) -> None:
    across = ceil_div(step.n, shape.cols)
    row, col = block // across * shape.rows, block % across * shape.cols
    feed[M0], feed[ROWS] = step.m0 + row, min(shape.rows, step.m - row)
    feed[N0], feed[COLS] = step.n0 + col, min(shape.cols, step.n - col)
    feed[K] = step.k0 + k if k < step.k else -1
    feed[FIRST], feed[LAST] = k == 0, k == padded - 1


@compiled
def _run(
    shape: Shape,
    steps: NDArray[Any],
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    c: NDArray[np.int64],
    until: int,
) -> Registers:
    """Adds the steps' products to `c`, and gives the registers as they are in cycle `until`."""
    rows, cols, size = shape.rows, shape.cols, shape.rows * shape.cols
    mask = 1023  # the feeds that are still on their way: at most rows + cols
    feeds = np.zeros((mask + 1, 8), np.int64)
    feeds[:, K] = -1
    # Operands move by sliding a window along these tapes, and are copied back at the end of one.
    slack = 1024
    a_tape, b_tape = np.zeros(size + slack, np.int32), np.zeros(size + slack * cols, np.int32)
    sums = np.zeros(size, np.int64)
    draining = np.zeros(mask + 1, np.int64)  # the cycles in which unfinished blocks were last fed
    oldest = newest = index = block = k = blocks_fed = 0
    position, gate = slack, steps[0].gate
    now = steps[0].started
    while now <= until - FEED_TO_PE and (index < len(steps) or oldest < newest):
        feed = feeds[now & mask]
        feed[K], feed[FIRST], feed[LAST], feed[BLOCK] = -1, 0, 0, 0
        if index < len(steps) and now >= steps[index].started:
            step = steps[index]
            padded = ceil_div(step.k, shape.group) * shape.group
            if k != padded - shape.group or now >= gate:
                _feed(feed, step, shape, block, k, padded)
                feed[BLOCK] = blocks_fed + 1
                k += 1
            if k == padded:
                draining[newest & mask] = now
                newest, blocks_fed, block, k = newest + 1, blocks_fed + 1, block + 1, 0
                gate += max(padded, shape.block_gap)
                if now + 1 == step.ended:
                    index, block = index + 1, 0
                    gate = steps[min(index, len(steps) - 1)].gate

        if position == 0:
            a_tape[slack:] = a_tape[:size].copy()
            b_tape[slack * cols :] = b_tape[:size].copy()
            position = slack
        position -= 1
        a_now = a_tape[position : position + size]
        b_now = b_tape[position * cols : position * cols + size]
        for i in range(rows):
            fed = (now - i) & mask
            live = feeds[fed, K] >= 0 and i < feeds[fed, ROWS]
            a_now[i * cols] = a[feeds[fed, M0] + i, feeds[fed, K]] if live else 0
        for j in range(cols):
            fed = (now - j) & mask
            live = feeds[fed, K] >= 0 and j < feeds[fed, COLS]
            b_now[j] = b[feeds[fed, K], feeds[fed, N0] + j] if live else 0
        for pe in range(size):
            sums[pe] += np.int64(a_now[pe]) * np.int64(b_now[pe])

        # A block's last operands sweep the array as an anti-diagonal, and leave finished sums.
        for pending in range(oldest, newest):
            fed = draining[pending & mask]
            diagonal, done = now - fed, feeds[fed & mask]
            for i in range(max(0, diagonal - cols + 1), min(rows, diagonal + 1)):
                j = diagonal - i
                if i < done[ROWS] and j < done[COLS]:
                    c[done[M0] + i, done[N0] + j] += sums[i * cols + j]
                sums[i * cols + j] = 0
            oldest += diagonal == rows + cols - 2

        now += 1
        empty = oldest == newest and k == 0 and index < len(steps)
        if empty and steps[index].started - now > mask:
            feeds[:, K], feeds[:, BLOCK] = -1, 0
            a_now[:], b_now[:] = 0, 0
            now = steps[index].started

    owners = np.zeros((rows, cols), np.int64)
    if now == until - FEED_TO_PE + 1:
        for i in range(rows):
            for j in range(cols):
                owners[i, j] = feeds[(now - 1 - i - j) & mask, BLOCK]
    return Registers(
        a_tape[position : position + size].copy().reshape(rows, cols),
        b_tape[position * cols : position * cols + size].copy().reshape(rows, cols),
        sums.reshape(rows, cols),
        owners,
    )


def run_array(
    schedule: Schedule, a: NDArray[Any], b: NDArray[Any], until: int | None = None
) -> tuple[NDArray[np.int64], Registers]:
    """C, as far as it has been summed by cycle `until`, and the registers in that cycle."""
    c = np.zeros((schedule.shape.m, schedule.shape.n), np.int64)
    a, b = (np.ascontiguousarray(operand, np.int32) for operand in (a, b))
    last = schedule.cycles if until is None else until
    return c, _run(schedule.shape, schedule.steps, a, b, c, last)
