"""The sizes that follow from a design. The model, the simulation and the RTL all read them here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.gemm.workload import BIAS, DATAFLOWS, Arithmetic
from dse.kernels.shared.arithmetic import ceil_div, clog2, coded, floor_power_of_two

OS, WS, IS = range(len(DATAFLOWS))
STORE_QUEUE = 8  # words of C read ahead of the writer
FIRST_STEP = 4  # the cycle in which the loader can take its first step
STAGE_CYCLES = 4  # of the output stage


class Core:
    """gemm_core, for one design or for columns of designs."""

    def __init__(
        self,
        device: Fpga,
        design: Mapping[str, Any],
        bits: tuple[Any, Any, Any, Any],
        port: Any,  # the elements of A that can arrive in a cycle
        a_row: Any = None,  # in a row of A as it arrives, if that is padded
    ) -> None:
        self.rows, self.cols = design["rows"], design["cols"]
        self.tile_m, self.tile_k, self.tile_n = (design[f"tile_{axis}"] for axis in "mkn")
        self.buffers = design["double_buffer"] + 1
        self.a_bits, self.b_bits, self.sum_bits, self.c_bits = bits
        self.a_bytes, self.b_bytes = ceil_div(self.a_bits, 8), ceil_div(self.b_bits, 8)
        # Yosys does not use the registers in an ECP5's DSPs, and the wires to them are long.
        self.dsp_margin = int(device.family == "ecp5")
        self.flow, self.pack = coded(design.get("dataflow", "os"), DATAFLOWS), design.get("pack", 1)
        if self.flow.size > 1 and not np.ptp(self.flow):
            self.flow = self.flow.flat[0]  # so that only that dataflow is worked out
        rows, cols, pick = self.rows, self.cols, self.by_flow
        self.columns = ceil_div(cols, self.pack)  # of multipliers
        self.block = pick(rows, 1, cols), pick(1, rows, rows), pick(cols, cols, 1)  # along M, K, N
        # Cycles from the feed that completes some rows of sums until the first is in C's buffer.
        through = pick(self.columns + 3, rows + self.columns, rows + cols + self.pack + 1)
        self.drain = through + 5 + 2 * self.dsp_margin

        # One operand is transposed, from words of `group` elements, and a bank of its buffer serves
        # that many rows. Wider words would only make the transposer larger.
        widest = np.maximum(np.minimum(floor_power_of_two(rows), port), 2)
        self.group = pick(widest, 1, widest)
        self.banks = ceil_div(rows, self.group)
        # A block drains or loads one line a cycle, and adding to C's buffer takes four.
        self.block_gap = np.maximum(pick(rows, rows, cols), 4)
        # Even the fastest memory needs eight cycles to overwrite a buffer, so it is freed early.
        self.free_lead = pick(np.minimum(widest - 2, 6), 0, 0)

        self.a_word, self.b_word = pick(widest, rows, rows), pick(cols, cols, widest)
        self.a_banks, self.b_banks = pick(self.banks, 1, 1), pick(1, 1, self.banks)
        self.a_row_words = ceil_div(self.tile_k if a_row is None else a_row, self.a_word)
        self.b_row_words = ceil_div(self.tile_n, self.b_word)
        self.row_words = ceil_div(self.tile_n, cols)
        a_lines = pick(ceil_div(self.tile_m, rows) * widest, self.tile_m, self.tile_m)
        b_lines = pick(self.tile_k, self.tile_k, ceil_div(self.tile_k, rows) * widest)
        self.a_depth, self.b_depth = a_lines * self.a_row_words, b_lines * self.b_row_words
        self.c_depth = self.tile_m * self.row_words

    def by_flow(self, *values: Any) -> Any:
        """Of a value for each dataflow, each design's own."""
        return values[self.flow.item()] if self.flow.size == 1 else np.choose(self.flow, values)

    def parameters(self) -> dict[str, int]:
        """Those of gemm_core that follow from the others."""
        names = "sum_bits group banks block_gap free_lead dsp_margin a_row_words row_words"
        names += " a_depth b_depth c_depth"
        return {name.upper(): int(getattr(self, name)) for name in names.split()}


class Geometry(Core):
    """The whole engine."""

    def __init__(self, workload: Arithmetic, device: Fpga, design: Mapping[str, Any]) -> None:
        self.bus_bytes, self.stage = design["bus_bits"] // 8, workload.output_stage
        self.in_bytes, self.out_bytes = workload.operand.itemsize, workload.result.itemsize
        self.bias_bytes = BIAS.itemsize if self.stage else 0
        self.store_lag = STAGE_CYCLES if self.stage else 0
        self.bits = bits = 8 * self.in_bytes
        super().__init__(device, design, (bits, bits, 0, 4 * bits), self.bus_bytes // self.in_bytes)
        self.sum_bits = 2 * bits + clog2(self.by_flow(self.tile_k, self.rows, self.rows))

    @property
    def size_bits(self) -> Any:
        """Holds any count of a tile's rows or of a row's bytes, and what they are compared with."""
        along_m = np.maximum(np.maximum(self.tile_m, 2 * self.rows), 2 * self.bus_bytes)
        along_n = np.maximum(self.tile_n, 2 * self.cols) * max(self.out_bytes, self.bias_bytes)
        along_k = self.tile_k * self.in_bytes
        return np.maximum(np.maximum(clog2(along_m + 1), clog2(along_k + 1)), clog2(along_n + 1))
