"""The machine model: the cycles of each thing that a stream or a kernel does."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dse.kernels.aie.geometry import Geometry
from dse.kernels.shared.arithmetic import ceil_div

FITTED = Path(__file__).with_name("overheads.json")  # benchmarks/aie.py writes it


class Overheads(NamedTuple):
    """In cycles. They trade off against each other in the fit, so none is a physical constant."""

    transfer: float  # for each buffer that a stream fills or empties
    call: float  # for each call, with its locks
    group: float  # to fill and drain the pipeline
    take_word: float  # for each word of sums that a group takes in
    give_word: float  # and that it hands on
    store_word: float  # for each word of a result after its first


@cache
def _fitted() -> dict[str, dict[str, list[float]]]:
    fitted: dict[str, dict[str, list[float]]] = json.loads(FITTED.read_bytes())
    return fitted


def overheads_for(family: str, dtype: str) -> Overheads:
    """A type that was never measured borrows those of int16, which was on every generation."""
    return Overheads(*_fitted()[family].get(dtype, _fitted()[family]["int16"]))


def is_calibrated(family: str, dtype: str) -> bool:
    return dtype in _fitted()[family]


class Costs(NamedTuple):
    load_a: Any  # a buffer, from its stream
    load_b: Any
    unload: Any
    call: Any
    body: Any  # a group's products
    take: Any  # a group's sums, from a cascade or from the partial sums
    give: Any  # and to either
    store: Any  # a group's results


def costs(g: Geometry, overheads: Overheads, whole: Callable[[Any], Any] = np.rint) -> Costs:
    mmul, word = g.mmul, g.core.word_bytes
    blocks = g.block_m * g.block_n
    # A and B each keep one of the two load units busy.
    loads = np.maximum(
        g.block_m * ceil_div(mmul.m * mmul.k * g.in_bytes, word),
        g.block_n * ceil_div(mmul.k * mmul.n * g.in_bytes, word),
    )
    products = ceil_div(g.tile_k, mmul.k) * np.maximum(blocks * mmul.cycles, loads)
    more_words = blocks * (ceil_div(mmul.m * mmul.n * g.out_bytes, word) - 1)
    load_a, load_b, unload = (
        np.ceil(size / g.stream_rate - 1e-6) + whole(overheads.transfer)
        for size in g.buffer_bytes.values()
    )
    return Costs(
        load_a,
        load_b,
        unload,
        call=whole(overheads.call),
        body=products + whole(overheads.group),
        take=whole(overheads.take_word * g.cascade_words),
        give=whole(overheads.give_word * g.cascade_words),
        store=whole(overheads.store_word * more_words),
    )
