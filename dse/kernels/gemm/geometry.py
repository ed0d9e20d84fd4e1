"""The sizes that follow from a design. The model, the simulation and the RTL all read them here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.gemm.workload import GemmWorkload
from dse.kernels.shared.arithmetic import ceil_div, clog2, floor_power_of_two

STORE_QUEUE = 8  # words of C read ahead of the writer
FIRST_STEP = 4  # the cycle in which the loader can take its first step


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
        # A block is in C's buffer this long after its last feed, plus a cycle for each of its rows.
        self.drain = self.cols + 8 + 2 * self.dsp_margin

        # A word of A's buffer holds `group` elements along K, and a bank serves that many rows.
        # Wider words would only make the transposer larger.
        widest = np.minimum(floor_power_of_two(self.rows), port)
        self.group = np.maximum(widest, 2)
        self.banks = ceil_div(self.rows, self.group)
        # A block drains one row a cycle, and adding it to C's buffer takes four.
        self.block_gap = np.maximum(self.rows, 4)
        # Even the fastest memory needs eight cycles to overwrite a buffer, so it is freed early.
        self.free_lead = np.minimum(self.group - 2, 6)

        self.a_row_words = ceil_div(self.tile_k if a_row is None else a_row, self.group)
        self.row_words = ceil_div(self.tile_n, self.cols)
        self.a_depth = ceil_div(self.tile_m, self.rows) * self.a_row_words * self.group
        self.b_depth = self.tile_k * self.row_words
        self.c_depth = self.tile_m * self.row_words

    def parameters(self) -> dict[str, int]:
        """Those of gemm_core that follow from the others."""
        names = "sum_bits group banks block_gap free_lead dsp_margin a_row_words row_words"
        names += " a_depth b_depth c_depth"
        return {name.upper(): int(getattr(self, name)) for name in names.split()}


class Geometry(Core):
    """The whole engine."""

    def __init__(self, workload: GemmWorkload, device: Fpga, design: Mapping[str, Any]) -> None:
        self.bus_bytes = design["bus_bits"] // 8
        self.in_bytes, self.out_bytes = workload.operand.itemsize, workload.result.itemsize
        self.bits = 8 * self.in_bytes
        bits = self.bits, self.bits, 2 * self.bits + clog2(design["tile_k"]), 8 * self.out_bytes
        super().__init__(device, design, bits, self.bus_bytes // self.in_bytes)

    @property
    def size_bits(self) -> Any:
        """Holds any count of a tile's rows or of a row's bytes, and what they are compared with."""
        along_m = np.maximum(np.maximum(self.tile_m, 2 * self.rows), 2 * self.bus_bytes)
        along_n = np.maximum(self.tile_n, 2 * self.cols) * self.out_bytes
        along_k = self.tile_k * self.in_bytes
        return np.maximum(np.maximum(clog2(along_m + 1), clog2(along_k + 1)), clog2(along_n + 1))
