"""What the shared RTL modules cost. DSPs and block RAM follow Yosys's mapping; LUTs and FFs are
counted from each module's structure, with constants read off Yosys's results for that module.
"""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div, clog2, round_up


@dataclass(frozen=True)
class Area:
    lut: Any = 0
    ff: Any = 0
    bram: Any = 0
    dsp: Any = 0
    uram: Any = 0

    def __add__(self, other: "Area") -> "Area":
        return Area(*map(operator.add, vars(self).values(), vars(other).values()))

    def times(self, count: Any) -> "Area":
        # A plain zero stays one, rather than grow to the shape of a grid of designs.
        return Area(*(0 if type(v) is int and not v else v * count for v in vars(self).values()))

    def columns(self) -> dict[str, Any]:
        exact = {name: np.asarray(getattr(self, name)) for name in ("dsp", "bram", "uram")}
        return {"lut": np.rint(self.lut), "ff": np.rint(self.ff), **exact}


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


@dataclass(frozen=True)
class Fabric:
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


_WIDTHS = (1, 2, 4, 9, 18, 36, 72)
_AMD_RAMS = _shapes(1 << 14, _WIDTHS[:-1], 0.5, 129, 9) + _shapes(1 << 15, _WIDTHS, 1, 257, 9)
_ICE40_RAMS = [*_shapes(1 << 11, (2, 4, 8), 1, 64, 8), BlockRam(256, 16, 1, 64, 1)]
_XC7_RAMS = [*_AMD_RAMS, BlockRam(1 << 16, 1, 2, 513, 1)]
FABRICS = {
    "xc7": Fabric(_XC7_RAMS, 1, 0.57, 1, (32, 6, 4), True, 48, True, (25, 18), 9),
    "xcup": Fabric(_AMD_RAMS, 1, 0.57, 1, (32, 14, 8), True, 0, False, (27, 18), 9),
    "ecp5": Fabric(_shapes(1 << 14, _WIDTHS[:-1], 1, 128, 9), 1.55, 0.92, 2, (16, 4, 6)),
    "ice40": Fabric(_ICE40_RAMS, 1.3, 1, 2, None, False, 0, True, (16, 16), 11),
}


def ram(fabric: Fabric, depth: Any, width: Any) -> Area:
    """dse_ram. Yosys cuts the depth into slices, packs those side by side into one shape of block,
    and picks the shape with the least cost in blocks and multiplexers."""
    least: Any = np.inf
    blocks: Any = 0
    slices: Any = 0
    for shape in fabric.block_rams:
        cut = np.ceil(depth / shape.depth)
        count = np.ceil(cut * round_up(width, shape.grain) / shape.width)
        cost = count * shape.cost + (cut - 1) * (width / 2) + (cut > 1) * cut / 2
        better = cost < least
        least = np.minimum(cost, least)
        blocks = np.where(better, count * shape.blocks, blocks)
        slices = np.where(better, cut, slices)
    return Area((slices - 1) * (width * fabric.mux + 1), width, blocks)


def _lut_ram(fabric: Fabric, depth: Any, width: Any) -> Area:
    assert fabric.lut_ram
    entries, bits, luts = fabric.lut_ram
    deep = fabric.srl & (depth > entries)  # AMD's can be twice as deep, with half as many bits
    slices, bits = ceil_div(depth, entries * (1 + deep)), bits // (1 + deep)
    return Area(ceil_div(width, bits) * luts * slices + (slices - 1) * (width * fabric.mux + 1))


def styled_ram(fabric: Fabric, depth: Any, width: Any, style: Any) -> Area:
    """dse_ram in block, distributed or ultra RAM."""
    total = ram(fabric, depth, width).times(style == "block")
    if fabric.lut_ram and np.any(style == "distributed"):
        total += (_lut_ram(fabric, depth, width) + Area(ff=2 * width)).times(style == "distributed")
    if np.any(style == "ultra"):
        slices = ceil_div(depth, 4096)
        blocks = ceil_div(slices * round_up(width, 9), 72)
        total += Area((slices - 1) * width * fabric.mux, width, uram=blocks).times(style == "ultra")
    return total


def small_memory(fabric: Fabric, depth: Any) -> Any:
    """The style of a RAM that the user does not choose."""
    return np.where((depth <= 64) & bool(fabric.lut_ram), "distributed", "block")


def credit_fifo(fabric: Fabric, latency: Any, width: Any) -> Area:
    bits = clog2(latency + 3)
    return fifo(fabric, latency + 2, width) + Area(2 * bits * fabric.logic, latency + bits + 1)


def deep_fifo(fabric: Fabric, depth: Any, width: Any, style: Any) -> Area:
    stored = styled_ram(fabric, depth, width, style) + credit_fifo(fabric, 2, width)
    counters = Area(5 * clog2(depth) * fabric.logic, 3 * clog2(depth) + 2)
    return fifo(fabric, 2, width).times(depth == 2) + (stored + counters).times(depth > 2)


def fifo(fabric: Fabric, depth: Any, width: Any) -> Area:
    control = Area(4 * clog2(depth + 1) * fabric.logic, 2 * clog2(depth) + clog2(depth + 1) + 2)
    if fabric.lut_ram:
        return control + _lut_ram(fabric, depth, width)
    in_ram = Area(width, width, ceil_div(width, 16) * ceil_div(depth, 256)).times(depth > 4)
    return control + in_ram + Area(width * (depth - 1), width * depth).times(depth <= 4)


def delays(fabric: Fabric, lines: Any, cycles: Any, width: Any) -> Area:
    """`lines` instances of dse_delay that are `cycles` long on average."""
    if not fabric.srl:
        return Area(ff=lines * cycles * width)
    chained = cycles >= 3
    bits = lines * width
    return Area(
        np.where(chained, np.ceil(cycles / 32), 0) * bits, np.where(chained, 0, cycles) * bits
    )


def gearbox(fabric: Fabric, in_bytes: Any, out_bytes: Any, lane_bytes: Any, byte: Any = 8) -> Area:
    out = out_bytes // lane_bytes
    held = in_bytes // lane_bytes + out - 1
    muxes = (clog2(held) * (out - 1) + held * (held > 1)) * byte * lane_bytes
    bits = clog2(held + out + 1)
    return Area(
        muxes * fabric.mux + 12 * bits * fabric.logic, byte * lane_bytes * held + 3 * bits + 4
    )


def tile_rows(fabric: Fabric, address_bits: int) -> Area:
    return Area(1.9 * address_bits + 75 + 130 * (fabric.logic - 1), 2 * address_bits + 56)


def movers(fabric: Fabric, address_bits: int, bus_bytes: Any) -> Area:
    """dse_axi_reader and dse_axi_writer, without the writer's gearbox."""
    place = 2 * clog2(bus_bytes) + 4
    bursts = Area((address_bits + 28) * fabric.logic, address_bits + 15)
    return (
        (bursts + fifo(fabric, 2, address_bits + 12)).times(2)
        + fifo(fabric, OUTSTANDING, place)
        + fifo(fabric, 2, 8 * bus_bytes + place)
        + fifo(fabric, 2, 9 * bus_bytes + 1)
        + Area(45 * fabric.logic, 23)
    )


def rows(fabric: Fabric, address_bits: int) -> Area:
    return Area((1.5 * address_bits + 30) * fabric.logic, address_bits + 50)


def span_writer(fabric: Fabric, address_bits: int) -> Area:
    """Without the dse_axi_writer in it."""
    return fifo(fabric, 2, address_bits + 14) + Area(25 * fabric.logic, address_bits + 16)


def control(fabric: Fabric, words: int) -> Area:
    return Area((26 * words + 86) * fabric.logic, 32 * words + 101)
