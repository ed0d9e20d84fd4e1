"""A design's derived sizes, for one design or for columns of them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from dse.core.devices import EngineArray, Platform
from dse.core.errors import SpecError
from dse.core.space import Columns, Params
from dse.kernels.aie.architecture import (
    BYTES,
    GENERATIONS,
    MIN_VECTOR_BYTES,
    RESERVED_BYTES,
    Shape,
)
from dse.kernels.aie.workload import AieWorkload
from dse.kernels.shared.arithmetic import ceil_div, coded


def shape_columns(shapes: dict[str, Shape], mmul: Any) -> Any:
    """The `Shape` of each name, as columns. An illegal name gets the default's."""
    return Shape(*np.array(list(shapes.values())).T[:, coded(mmul, tuple(shapes))])


def blocking_columns(blocking: Any) -> tuple[Any, Any]:
    both = blocking == "2x2"
    return 1 + (both | (blocking == "2x1")), 1 + (both | (blocking == "1x2"))


class Geometry:
    """A call of every kernel is a *pass*, and the passes along K that finish C's tiles a *round*.

    A kernel works on a *group* of mmul results at a time, which it keeps in registers.
    """

    def __init__(
        self, workload: AieWorkload, platform: Platform[EngineArray], designs: Columns | Params
    ) -> None:
        self.workload, self.platform = workload, platform
        self.designs: Params = designs
        self.core = GENERATIONS[platform.device.family]
        self.shapes = self.core.shapes[workload.operand]
        self.mmul = shape_columns(self.shapes, designs["mmul"])
        self.block_m, self.block_n = blocking_columns(designs["blocking"])
        self.grid_m, self.grid_k, self.grid_n = (self.designs[f"grid_{axis}"] for axis in "mkn")
        self.tile_m, self.tile_k, self.tile_n = (self.designs[f"tile_{axis}"] for axis in "mkn")
        self.passes_m = ceil_div(workload.m, self.grid_m * self.tile_m)
        self.passes_k = ceil_div(workload.k, self.grid_k * self.tile_k)
        self.passes_n = ceil_div(workload.n, self.grid_n * self.tile_n)
        self.rounds = self.passes_m * self.passes_n
        self.chains = self.grid_m * self.grid_n
        self.kernels = self.chains * self.grid_k
        self.copies = 1 + designs["double_buffer"]
        self.broadcast = designs["distribution"] == "broadcast"
        self.sliced = designs["distribution"] == "sliced"
        self.in_bytes, self.out_bytes = BYTES[workload.operand], BYTES[workload.result]

    @cached_property
    def buffer_bytes(self) -> dict[str, Any]:
        """One copy of each of a kernel's buffers."""
        depth = np.where(self.broadcast, self.grid_k, 1) * self.tile_k * self.in_bytes
        return {
            "a": np.where(self.broadcast, self.grid_m, 1) * self.tile_m * depth,
            "b": np.where(self.broadcast, self.grid_n, 1) * self.tile_n * depth,
            "c": self.tile_m * self.tile_n * self.out_bytes,
        }

    @cached_property
    def partial_bytes(self) -> Any:
        """Sums that wait for the next pass along K. In memory, 48 and 80 bits take 64 and 128."""
        lane = np.select([self.mmul.sum_bits <= 32, self.mmul.sum_bits <= 64], [4, 8], 16)
        return (self.passes_k > 1) * lane * (self.tile_m * self.tile_n)

    @property
    def private_bytes(self) -> Any:
        """What must lie in a kernel's own tile."""
        return RESERVED_BYTES + self.partial_bytes

    @cached_property
    def input_plios(self) -> Any:
        each = np.where(self.sliced, self.grid_m + self.grid_n, 2 * self.chains) * self.grid_k
        return np.where(self.broadcast, 2, each)

    @property
    def channels_per_plio(self) -> Any:
        return ceil_div(self.designs["plio_bits"], 64)

    @cached_property
    def pl_mhz(self) -> Any:
        """No faster than the array's own streams can use."""
        useful = self.platform.clock_mhz * self.core.stream_bytes * 8 / self.designs["plio_bits"]
        return np.minimum(self.workload.pl_mhz, useful)

    @property
    def stream_rate(self) -> Any:
        """Bytes in a cycle."""
        return self.pl_mhz / self.platform.clock_mhz * self.designs["plio_bits"] / 8

    @property
    def groups(self) -> Any:
        """In a call."""
        down = ceil_div(self.tile_m, self.mmul.m * self.block_m)
        return down * ceil_div(self.tile_n, self.mmul.n * self.block_n)

    @property
    def cascade_words(self) -> Any:
        """Of a group."""
        bits = self.mmul.m * self.mmul.n * self.mmul.sum_bits
        return self.block_m * self.block_n * ceil_div(bits, self.core.cascade_bits)

    @cached_property
    def fits_registers(self) -> Any:
        mmul, core = self.mmul, self.core
        operands = (self.block_m * mmul.m + self.block_n * mmul.n) * mmul.k * self.in_bytes * 8
        sums = self.block_m * self.block_n * mmul.m * mmul.n * mmul.sum_bits
        if self.workload.is_float and core.snakes:  # AIE keeps float sums in vector registers
            operands = operands + sums
        is_least = self.block_m * self.block_n == 1
        return is_least | (sums <= core.sum_register_bits) & (operands <= core.vector_register_bits)

    def too_narrow(self) -> SpecError:
        """Why one design's sums could wrap, and what to write instead."""
        w, bits = self.workload, int(self.mmul.sum_bits)
        wider = [name for name, shape in self.shapes.items() if shape.sum_bits >= w.needed_bits]
        owner = f"mmul {self.designs['mmul']}" if wider else self.platform.device.name
        other = f"`mmul: {wider[0]}`" if wider else "`device: vc1902`, whose sums have 80 bits"
        return SpecError(
            f"a sum of {w.k:,} {w.dtype} products needs {w.sum_bits} bits, and would wrap in the "
            f"{bits}-bit accumulators of {owner}. Write `dtype: int{w.safe_operand_bits(bits)}` "
            f"if your operands fit it, or else {other}",
            ("workload", "dtype"),
        )

    def rules(self) -> Iterator[tuple[Any, str]]:
        mmul, w = self.mmul, self.workload
        yield (
            np.isin(self.designs["mmul"], list(self.shapes)),
            f"for {w.dtype} on {self.core.title}, mmul must be one of {', '.join(self.shapes)}",
        )
        yield (
            mmul.m * mmul.n * self.out_bytes >= MIN_VECTOR_BYTES,
            f"as {w.result}, this mmul's result is less than a vector of {MIN_VECTOR_BYTES} bytes",
        )
        for axis, unit in (("m", mmul.m * self.block_m), ("n", mmul.n * self.block_n)):
            cause = (
                f"tile_{axis} must be a multiple of the mmul's {axis.upper()} times the blocking"
            )
            yield self.designs[f"tile_{axis}"] % unit == 0, cause
        yield self.tile_k % mmul.k == 0, "tile_k must be a multiple of the mmul's K"
        yield self.fits_registers, "this blocking of this mmul does not fit the core's registers"
        yield (
            (self.grid_k == 1) | (self.passes_k == 1) | np.logical_not(self.broadcast),
            "a broadcast to a cascade needs grid_k × tile_k to cover K, or it would deadlock",
        )
