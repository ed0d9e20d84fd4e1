"""A cocotb test of the bare array, with unsigned 11-bit A and signed 5-bit B."""

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

PARAMETERS = {"ROWS": 3, "COLS": 2, "A_BITS": 11, "A_SIGNED": 0, "B_BITS": 5, "SUM_BITS": 20}


def packed(values, bits):
    return sum((int(value) % (1 << bits)) << bits * i for i, value in enumerate(values))


@cocotb.test()
async def product(dut):
    rng, depth = np.random.default_rng(0), 6
    a, b = rng.integers(0, 2048, (3, depth)), rng.integers(-16, 16, (depth, 2))
    a[0], b[:, 0] = 2047, -16
    cocotb.start_soon(Clock(dut.clk_i, 2).start())
    for k in range(-8, depth + 8):
        await FallingEdge(dut.clk_i)
        dut.a_i.value = packed([a[i, k - i] if 0 <= k - i < depth else 0 for i in range(3)], 11)
        dut.b_i.value = packed(b[k], 5) if 0 <= k < depth else 0
        dut.first_i.value, dut.last_i.value = k == 0, k == depth - 1
        if (row := k - (depth - 1) - (2 + 4)) >= 0:
            assert dut.sums_o.value == packed((a @ b)[row], 20)
    assert row == 2
