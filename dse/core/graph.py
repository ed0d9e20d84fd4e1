"""What a kernel tells the ADF exporter about its AI Engine graph, and about running it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Tile(NamedTuple):
    column: int
    row: int


@dataclass(frozen=True)
class Plio:
    """A stream to or from programmable logic."""

    name: str
    is_input: bool
    column: int


@dataclass(frozen=True)
class Buffer:
    """Where a stream meets a kernel."""

    plio: str
    elements: int
    tile: Tile
    offsets: tuple[int, ...] = ()  # of each copy; in the kernel's own tile, the compiler chooses


@dataclass(frozen=True)
class Node:
    """A kernel on its tile. A cascade's port follows the buffers' ports."""

    name: str
    type: str  # a C++ class
    tile: Tile
    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]
    upstream: "Node | None"  # the kernel whose cascade it reads


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    plios: list[Plio]
    plio_bits: int
    pl_mhz: float
    double_buffer: bool
    heap_bytes: int
    iterations: int  # of the whole workload
    sources: dict[str, bytes]  # by path: src/kernels.h, src/kernels.cpp and what they need
    usage: str  # Markdown: how data lies in the streams
    options: tuple[str, ...] = ()  # for Vitis's compiler


@dataclass(frozen=True)
class Streams:
    """A case: what each input PLIO carries, and what each output must, by the reference."""

    name: str
    description: str
    iterations: int
    inputs: dict[str, NDArray[Any]]
    golden: dict[str, NDArray[Any]]
    value_bits: tuple[int, int]  # in and out
    absolute: float = 0  # tolerances, for floating point
    relative: float = 0
