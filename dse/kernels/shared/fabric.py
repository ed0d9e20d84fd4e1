"""FPGA families, and what logic takes in each.

DSPs and block RAM follow Yosys's rules. A module's LUTs and FFs are sums of terms from its
structure, each weighted by a coefficient in `fits/`, which `benchmarks/fit.py` finds. A term is
written so that its coefficient is near 1.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dse.kernels.shared.arithmetic import tabulated
from dse.kernels.shared.grid_sum import GridSum, grid_sum

FITS = Path(__file__).with_name("fits")
FITTED = ("lut", "ff")
_NOISE = 1e-6  # more than the order of a sum's terms can move it


@dataclass(frozen=True)
class Area:
    lut: Any = 0
    ff: Any = 0
    bram: Any = 0
    dsp: Any = 0
    uram: Any = 0
    # Levels of multiplexers behind the deepest block RAM, where they set the clock.
    ram_levels: Any = field(default=0, kw_only=True)
    # For the fit: pairs of a count and more parts, or a module's name and its terms.
    parts: tuple[tuple[Any, Any], ...] = field(default=(), kw_only=True, repr=False)

    def __add__(self, other: "Area") -> "Area":
        sums = [one + two for one, two in zip(self.figures, other.figures, strict=True)]
        levels = np.maximum(self.ram_levels, other.ram_levels)
        return Area(*sums, ram_levels=levels, parts=((1, self.parts), (1, other.parts)))

    def times(self, count: Any) -> "Area":
        # A plain zero stays one, rather than grow to the shape of a grid of designs.
        products = [0 if type(v) is int and not v else v * count for v in self.figures]
        levels = self.ram_levels * (count > 0) if np.any(self.ram_levels) else 0
        return Area(*products, ram_levels=levels, parts=((count, self.parts),))

    @property
    def figures(self) -> tuple[Any, ...]:
        return self.lut, self.ff, self.bram, self.dsp, self.uram

    def terms(self, count: Any = 1) -> Iterator[tuple[str, str, list[float]]]:
        """Of one design: each module's name, `lut` or `ff`, and its terms over all instances."""
        return _terms(self.parts, count)


def _terms(parts: Any, count: Any) -> Iterator[tuple[str, str, list[float]]]:
    for key, inner in parts:
        if not isinstance(key, str):
            yield from _terms(inner, count * key)
            continue
        for resource, terms in inner.items():
            yield key, resource, [np.asarray(count * term, float).item() for term in terms]


def tabulated_area(function: Callable[..., Area], *columns: Any) -> Area:
    """As `tabulated`. A single design's area keeps its parts."""
    if all(np.size(column) == 1 for column in columns):
        return function(*(int(np.asarray(column).item()) for column in columns))
    table = tabulated(lambda *numbers: function(*numbers).figures, *columns)
    lut, ff, bram, dsp, uram = np.moveaxis(table, -1, 0)
    figures = lut, ff, bram, dsp.astype(int), uram.astype(int)
    return Area(*(figure if figure.any() else 0 for figure in figures))


@dataclass(frozen=True)
class BlockRam:
    depth: int
    width: int
    blocks: float  # in the device's own unit
    cost: int  # as Yosys weighs it
    grain: int  # bits that can be written alone


def _shapes(
    bits: int, widths: tuple[int, ...], blocks: float, cost: int, byte: int
) -> list[BlockRam]:
    return [BlockRam(bits >> i, w, blocks, cost, min(w, byte)) for i, w in enumerate(widths)]


@dataclass(frozen=True, eq=False)
class Fabric:
    family: str
    block_rams: list[BlockRam]
    logic: float  # LUTs for control logic, against 6-input LUTs
    mux: float  # LUTs for each 2:1 multiplexer in a tree of them
    gated_add: float  # LUTs a bit for (gate ? 0 : a) + b
    lut_ram: tuple[int, int, int] | None  # the depth, width and LUTs of one distributed RAM
    srl: bool = False
    dsp_adder_bits: int = 0  # the widest accumulator that Yosys moves into a DSP
    dsp_product_register: bool = False
    multiplier: tuple[int, int] = (18, 18)  # the signed operands of one DSP
    least_product_bits: int = 0  # Yosys builds a narrower product from LUTs
    counted: tuple[str, ...] = FITTED  # the others of those are not worked out

    @property
    def lut_inputs(self) -> int:
        return 6 if self.logic == 1 else 4

    def counting(self, names: Collection[str]) -> "Fabric":
        return _counting(self, tuple(name for name in FITTED if name in names))

    @cached_property
    def fit(self) -> dict[str, Any]:
        found: dict[str, Any] = json.loads((FITS / f"{self.family}.json").read_bytes())
        return found

    def module(
        self, name: str, lut: Sequence[Any] = (), ff: Sequence[Any] = (), **exact: Any
    ) -> Area:
        """One instance of an RTL module, without the modules inside it."""
        own, terms = self.fit["modules"].get(name, {}), {"lut": lut, "ff": ff}
        sums = {key: weighted(terms[key], own.get(key), name) for key in self.counted}
        single = not any(isinstance(total, GridSum) for total in sums.values())
        if "bram" in exact:
            exact["bram"] = grid_sum([exact["bram"]])
        return Area(**sums, **exact, parts=((name, terms),) if single and sums else ())

    def columns(self, total: Area, *, best_case: bool) -> dict[str, Any]:
        """A whole design's metrics. Its clock is known only where nextpnr can check it."""
        found = {name: np.asarray(getattr(total, name)) for name in ("dsp", "bram", "uram")}
        for name in self.counted:
            found[name] = np.rint(np.asarray(getattr(total, name)) - _NOISE * best_case)
        if weights := self.fit.get("clock"):
            period = np.asarray(weighted(period_terms(total), weights, "the clock"))
            found["fmax_mhz"] = np.round(1000 / period, 1)
        return found


@cache
def _counting(fabric: Fabric, counted: tuple[str, ...]) -> Fabric:
    return fabric if counted == fabric.counted else replace(fabric, counted=counted)


def weighted(terms: Sequence[Any], weights: Sequence[float] | None, name: str = "a module") -> Any:
    """The terms of a module that has no fit yet count as they are."""
    if weights is None or len(terms) == 0:
        return grid_sum(1.0 * term for term in terms)
    if len(weights) != len(terms):
        raise ValueError(
            f"{name} has {len(terms)} terms, but {len(weights)} weights in {FITS.name}/; "
            "delete those and run `make fit`"
        )
    return grid_sum(weight * term for weight, term in zip(weights, terms, strict=True) if weight)


def period_terms(total: Area) -> list[Any]:
    """In ns. A block RAM leaves little of a cycle for the multiplexers behind it."""
    return [8.5, total.ram_levels > 0, total.ram_levels / 2]


_WIDTHS = (1, 2, 4, 9, 18, 36, 72)
_AMD_RAMS = _shapes(1 << 14, _WIDTHS[:-1], 0.5, 129, 9) + _shapes(1 << 15, _WIDTHS, 1, 257, 9)
_ICE40_RAMS = [*_shapes(1 << 11, (2, 4, 8), 1, 64, 8), BlockRam(256, 16, 1, 64, 1)]
_XC7_RAMS = [*_AMD_RAMS, BlockRam(1 << 16, 1, 2, 513, 1)]
FABRICS = {
    "xc7": Fabric("xc7", _XC7_RAMS, 1, 0.57, 1, (32, 6, 4), True, 48, True, (25, 18), 9),
    "xcup": Fabric("xcup", _AMD_RAMS, 1, 0.57, 1, (32, 14, 8), True, 0, False, (27, 18), 9),
    "ecp5": Fabric("ecp5", _shapes(1 << 14, _WIDTHS[:-1], 1, 128, 9), 1.55, 0.92, 2, (16, 4, 6)),
    "ice40": Fabric("ice40", _ICE40_RAMS, 1.3, 1, 2, None, False, 32, True, (16, 16), 11),
}
