"""For the models: how data flows through a design, and what a tile's rows cost on the bus."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import formula


class RowCost(NamedTuple):
    words: Any  # on the bus
    cycles: Any  # in the gearbox, if nothing holds it up
    linger: Any  # of those cycles, how many follow the one that takes the row's last input beat


@formula
def read_cost(offset: Any, size: Any, bus_bytes: Any, beat_bytes: Any) -> RowCost:
    """Of a row of `size` bytes that starts `offset` bytes into a bus word."""
    words, beats = ceil_div(offset + size, bus_bytes), ceil_div(size, beat_bytes)
    before_last = np.maximum((words - 1) * bus_bytes - offset, 0)
    linger = beats - before_last // beat_bytes - 1
    short_start = (words > 1) & (bus_bytes - offset < beat_bytes)
    return RowCost(words, np.maximum(words + linger, beats + short_start), linger)


@formula
def write_cost(offset: Any, size: Any, bus_bytes: Any, beat_bytes: Any) -> RowCost:
    words, beats = ceil_div(offset + size, bus_bytes), ceil_div(size, beat_bytes)
    linger = words - (offset * (beats > 1) + (beats - 1) * beat_bytes) // bus_bytes - 1
    return RowCost(words, np.maximum(beats + linger, words), linger)


class Flow:
    """The cycles and traffic of designs. What is slow to work out belongs in a property.

    Screening reads `least_cycles` and `least_bytes`, which must never be above the true figures.
    """

    least_cycles: Any
    least_bytes: Any
    # For each `bound`: the time that its part would take if it never waited for another.
    busy: Sequence[Any] = (0,)

    @property
    def cycles(self) -> Any:
        return self.least_cycles

    @property
    def dram_bytes(self) -> Any:
        return self.least_bytes

    @property
    def bound(self) -> Any:
        which, (most, *others) = np.array(0, np.int8), self.busy
        for index, cycles in enumerate(others, start=1):
            which = np.maximum(which, (cycles > most) * np.int8(index))
            most = np.maximum(cycles, most)
        return which


def longest(*times: Any) -> Any:
    return reduce(np.maximum, sorted(times, key=np.size))  # small ones first, to stay small


def tile_rows(
    cost: Any, width: int, tile: Any, lanes: Any, element_bytes: int, bus_bytes: Any
) -> tuple[RowCost, RowCost]:
    """A row's mean `cost` in the tiles before the last one across a matrix, and in the last."""
    row_bytes, tile_bytes, beat_bytes = (size * element_bytes for size in (width, tile, lanes))
    inner = ceil_div(row_bytes, tile_bytes) - 1
    edge = inner * tile_bytes
    last = cost(edge % bus_bytes, row_bytes - edge, bus_bytes, beat_bytes)
    # Tiles start at the same place in a word again after `period` of them.
    period = int(np.max(bus_bytes // np.gcd(tile_bytes, bus_bytes)))
    totals: list[Any] = [0, 0, 0]
    for index in range(min(period, int(np.max(inner)))):
        alike = ceil_div(inner - index, period)
        costs = cost(index * tile_bytes % bus_bytes, tile_bytes, bus_bytes, beat_bytes)
        totals = [total + alike * part for total, part in zip(totals, costs, strict=True)]
    return RowCost(*(total / np.maximum(inner, 1) for total in totals)), last
