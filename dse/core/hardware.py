"""What a kernel tells the exporters about its RTL, and about running it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Argument:
    """A run-time register of the engine."""

    name: str
    doc: str
    bits: int = 32
    default: int = 0


@dataclass(frozen=True)
class Hardware:
    """An engine with an AXI4 master, which the export wraps in AXI4-Lite control."""

    engine: str
    sources: list[Path]  # in compile order
    parameters: dict[str, int]
    arguments: list[Argument]
    bus_bits: int
    usage: str  # Markdown: how data lies in memory

    def offsets(self) -> dict[str, int]:
        """Each argument's address. As in Vitis, they start at 0x10, a spare word apart."""
        offsets, offset = {}, 0x10
        for argument in self.arguments:
            offsets[argument.name] = offset
            offset += argument.bits // 8 + 4
        return offsets

    def words(self, values: dict[str, int]) -> dict[int, int]:
        """The 32-bit register writes, by address, that set these arguments."""
        offsets = self.offsets()
        return {
            offsets[argument.name] + bit // 8: values[argument.name] >> bit & 0xFFFF_FFFF
            for argument in self.arguments
            for bit in range(0, argument.bits, 32)
        }


@dataclass(frozen=True)
class Region:
    """A matrix in memory: row-major, little-endian, each row padded to a whole bus word."""

    address: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    bus_bytes: int

    @property
    def stride(self) -> int:
        return -(-self.shape[1] * self.dtype.itemsize // self.bus_bytes) * self.bus_bytes

    @property
    def end(self) -> int:
        return self.address + self.shape[0] * self.stride

    def view(self, memory: NDArray[np.uint8]) -> NDArray[Any]:
        strides = (self.stride, self.dtype.itemsize)
        return np.ndarray(self.shape, self.dtype.newbyteorder("<"), memory, self.address, strides)


@dataclass(frozen=True)
class Job:
    """One run of the engine: memory before the start, its arguments, and where it will write."""

    memory: NDArray[np.uint8]
    arguments: dict[str, int]
    output: Region


@dataclass(frozen=True)
class Case:
    """A job with its golden output, from the reference, and its cycles, predicted by `sim`."""

    name: str
    description: str
    job: Job
    golden: NDArray[Any]
    cycles: int
