"""What a kernel tells the exporters about its RTL, and about running it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Argument:
    """A run-time register of the engine. The testbench checks any "N to M" in its `doc`."""

    name: str
    doc: str
    bits: int = 32
    default: int = 0


@dataclass(frozen=True)
class Hardware:
    """An engine for the export to wrap. It has an AXI4 master, or two AXI4-Stream ports."""

    engine: str
    sources: dict[str, bytes]  # by file name, in compile order
    usage: str  # Markdown: how data lies in memory, or in the streams
    parameters: dict[str, int | str] = field(default_factory=dict)
    arguments: list[Argument] = field(default_factory=list)
    unused: list[Argument] = field(default_factory=list)  # the engine's ports, tied to zero
    driver: Path | None = None  # a template of the PYNQ driver's `run`, given `kernel` and `params`
    bus_bits: int = 0
    stream_bits: tuple[int, int] | None = None  # in and out
    framed: bool = True  # the streams have TUSER
    scales: dict[str, float] = field(default_factory=dict)  # the real value of each array's 1

    @property
    def shell(self) -> str:
        return "stream" if self.stream_bits else "memory"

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
class Hls:
    """The same engine in C++. `<kernel>.hpp` has `<kernel>::engine`, which takes `Hardware`'s
    arguments, with a pointer to bus words for each address; or two streams and a count of rows."""

    sources: dict[str, bytes]  # by file name
    written: tuple[str, ...] = ()  # the pointers that it writes through


@dataclass(frozen=True)
class Region:
    """An array in memory: row-major and little-endian, in the corner of one of shape `room`."""

    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    room: tuple[int, ...]

    @property
    def stride(self) -> int:
        return self.room[-1] * self.dtype.itemsize

    @property
    def end(self) -> int:
        return self.address + math.prod(self.room) * self.dtype.itemsize

    def view(self, memory: NDArray[np.uint8]) -> NDArray[Any]:
        whole: NDArray[Any] = np.ndarray(
            self.room, self.dtype.newbyteorder("<"), memory, self.address
        )
        return whole[*map(slice, self.shape)]

    def as_stream(self, name: str, lanes: int) -> dict[str, int]:
        """What tells a testbench to send or receive it as a frame."""
        rows, beats = math.prod(self.room[:-1]), self.room[-1] // lanes
        return {f"{name}_address": self.address, f"{name}_rows": rows, f"{name}_beats": beats}


@dataclass(frozen=True)
class Job:
    """One run: memory before the start, the arguments, and how to read the output afterwards.

    The testbench of a stream design sends its frame from that memory, and stores what comes back.
    """

    memory: NDArray[np.uint8]
    arguments: dict[str, int]
    output: Callable[[NDArray[np.uint8]], NDArray[Any]]


@dataclass(frozen=True)
class Case:
    """A job with the memory that it must leave, by the reference, and its cycles, by `sim`."""

    name: str
    description: str
    job: Job
    expected: NDArray[np.uint8]
    cycles: int
    outputs: tuple[Region, ...] = ()  # HLS may write anything to the padding of these
