"""The three generations of AI Engine core. docs/aie.md gives the sources."""

from dataclasses import dataclass
from typing import NamedTuple

BYTES = {"int8": 1, "int16": 2, "int32": 4, "bf16": 2, "float32": 4}
FLOATS = ("bf16", "float32")
MIN_VECTOR_BYTES = 16
CASCADE_FIFO_WORDS = 4
SWITCH_PORTS = {"in": 6, "out": 4}  # streams that one column carries up, and down
HEAP_BYTES = 1024
RESERVED_BYTES = 2304  # stack, heap and locks: AMD's library needs 2,181 to 2,284 a kernel


class Shape(NamedTuple):
    """One `aie::mmul`."""

    m: int
    k: int
    n: int
    cycles: int
    sum_bits: int
    direct: bool  # it needs no rearrangement of data, whose cost nobody has published


@dataclass(frozen=True)
class Generation:
    title: str
    shapes: dict[str, dict[str, Shape]]  # by dtype, then by name, the default first
    word_bytes: int  # of a load or a store
    stream_bytes: int  # in a cycle
    cascade_bits: int
    sum_register_bits: int
    vector_register_bits: int
    snakes: bool  # cascades run west on odd rows

    def peak(self, dtype: str) -> float:
        """Multiply-accumulates in a cycle."""
        return max(s.m * s.k * s.n / s.cycles for s in self.shapes[dtype].values())


def _shapes(text: str, sum_bits: int) -> dict[str, Shape]:
    """From `MxKxN:cycles` entries. A star marks one that rearranges its data."""
    shapes = {}
    for entry in text.split():
        name, cycles = entry.removesuffix("*").split(":")
        m, k, n = map(int, name.split("x"))
        shapes[name] = Shape(m, k, n, int(cycles), sum_bits, "*" not in entry)
    return shapes


GENERATIONS = {
    "aie": Generation(
        "AIE",
        {
            "int8": _shapes("4x8x4:1 2x8x8:1 1x16x8:1 4x16x4:2 8x8x4:2 4x8x8:2", 48)
            | _shapes("2x16x8:2 4x16x8:4", 48),
            "int16": _shapes("4x4x4:2 2x4x8:2 4x2x8:2 4x4x8:4 8x8x1:2*", 48),
            "int32": _shapes("4x4x2:4 4x2x2:2 2x4x4:4 2x2x2:1 2x4x2:2 2x8x2:4", 80)
            | _shapes("4x2x4:4 4x4x1:2", 80),
            "float32": _shapes("4x4x2:4 4x2x2:2 2x4x4:4 2x2x2:1 4x2x4:4", 32)
            | _shapes("2x4x2:2* 2x8x2:4* 4x4x1:2*", 32),
        },
        word_bytes=32,
        stream_bytes=4,
        cascade_bits=384,
        sum_register_bits=8 * 384,
        vector_register_bits=2048,
        snakes=True,
    ),
    # From here on, a product of float32 is nine of bf16, at the accuracy that exports ask for.
    "aie-ml": Generation(
        "AIE-ML",
        {
            "int8": _shapes("4x8x8:1 8x8x8:2 2x8x8:1 4x16x8:2* 4x8x4:1* 4x16x4:2*", 32)
            | _shapes("8x8x4:2* 2x16x8:2* 1x16x8:2*", 32),
            "int16": _shapes("4x4x4:1 2x4x8:1 4x4x8:2*", 64)
            | _shapes("4x2x8:1 8x2x8:2 8x1x8:2*", 32),
            "int32": _shapes("4x4x4:4* 4x2x4:2 8x2x4:4 4x1x8:4* 8x1x8:8*", 64),
            "bf16": _shapes("4x8x4:1 8x8x4:2 4x16x8:4* 8x8x8:4*", 32),
            "float32": _shapes("4x8x4:9 4x1x4:9* 4x1x8:18*", 32),
        },
        word_bytes=32,
        stream_bytes=4,
        cascade_bits=512,
        sum_register_bits=9 * 1024,
        vector_register_bits=12 * 512,
        snakes=False,
    ),
    # No rate is published for its floating point, so those are AIE-ML's, doubled as the rest are.
    "aie-mlv2": Generation(
        "AIE-MLv2",
        {
            "int8": _shapes("8x8x8:1 4x8x8:1", 32),
            "int16": _shapes("4x4x8:1 2x4x8:1", 64),
            "bf16": _shapes("4x8x8:1", 32),
            "float32": _shapes("4x8x4:5", 32),
        },
        word_bytes=64,
        stream_bytes=8,
        cascade_bits=512,
        sum_register_bits=8 * 2048,
        vector_register_bits=12 * 512,
        snakes=False,
    ),
}
MMULS = tuple(
    sorted(
        {name for g in GENERATIONS.values() for shapes in g.shapes.values() for name in shapes},
        key=lambda name: [int(size) for size in name.split("x")],
    )
)
