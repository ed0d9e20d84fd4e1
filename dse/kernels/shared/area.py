"""What the shared RTL modules take."""

from typing import Any

import numpy as np

from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div, clog2, round_up
from dse.kernels.shared.fabric import Area, Fabric


def _block_rams(fabric: Fabric, depth: Any, width: Any) -> tuple[Any, Any]:
    """Blocks, and slices. Yosys cuts the depth into slices, packs those side by side into one shape
    of block, and picks the shape with the least cost in blocks and multiplexers."""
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
    return blocks, slices


def _lut_rams(fabric: Fabric, depth: Any, width: Any) -> tuple[Any, Any]:
    """The LUTs that hold the bits, and the slices to choose among."""
    assert fabric.lut_ram
    entries, bits, luts = fabric.lut_ram
    deep = fabric.srl & (depth > entries)  # AMD's can be twice as deep, with half as many bits
    slices, bits = ceil_div(depth, entries * (1 + deep)), bits // (1 + deep)
    return ceil_div(width, bits) * luts * slices, slices


def _ram(
    fabric: Fabric, width: Any, slices: Any, stored: Any, registers: int, **exact: Any
) -> Area:
    muxes = (slices - 1) * width * fabric.mux
    lut = [stored, muxes, (slices > 1) * width * (1 - fabric.mux), slices - 1]
    return fabric.module("dse_ram", lut, [registers * width, clog2(slices)], **exact)


def ram(fabric: Fabric, depth: Any, width: Any) -> Area:
    blocks, slices = _block_rams(fabric, depth, width)
    levels = clog2(slices) if fabric.family == "ecp5" else 0
    return _ram(fabric, width, slices, 0, 1, bram=blocks, ram_levels=levels)


def styled_ram(fabric: Fabric, depth: Any, width: Any, style: Any) -> Area:
    """dse_ram in block, distributed or ultra RAM."""
    total = ram(fabric, depth, width).times(style == "block")
    if fabric.lut_ram and np.any(style == "distributed"):
        stored, slices = _lut_rams(fabric, depth, width)
        total += _ram(fabric, width, slices, stored, 2).times(style == "distributed")
    if np.any(style == "ultra"):
        slices = ceil_div(depth, 4096)
        blocks = ceil_div(slices * round_up(width, 9), 72)
        total += _ram(fabric, width, slices, 0, 1, uram=blocks).times(style == "ultra")
    return total


def small_memory(fabric: Fabric, depth: Any) -> Any:
    """The style of a RAM that the user does not choose."""
    return np.where((depth <= 64) & bool(fabric.lut_ram), "distributed", "block")


def fifo(fabric: Fabric, depth: Any, width: Any) -> Area:
    """Yosys chooses its memory: distributed, or else FFs, unless block RAM costs it less."""
    index, count = np.maximum(clog2(depth), 1), clog2(depth + 1)
    stored, slices, blocks, in_block = 0, depth, 0, False
    if fabric.lut_ram:
        stored, slices = _lut_rams(fabric, depth, width)
    if np.any(depth > (fabric.lut_ram[0] if fabric.lut_ram else 2)):
        (blocks, _), block = _block_rams(fabric, depth, width), fabric.block_rams[0]
        in_luts = stored * (2 if fabric.srl else 2 / 3) + (slices - 1) * (width + 1) / 2
        cost = in_luts if fabric.lut_ram else depth * width
        in_block = cost > blocks * block.cost / block.blocks
    outside = np.logical_not(in_block)
    in_luts, in_ffs = outside & (depth > 1), outside & ((depth == 1) | (not fabric.lut_ram))
    muxes = (slices - 1) * width * fabric.mux * outside
    lut = [4, 4 * count * fabric.logic, stored * in_luts, muxes, width * in_block]
    ff = [2 * index + count + 2, width * depth * in_ffs, (width + index) * in_block]
    return fabric.module("dse_fifo", lut, ff, bram=blocks * in_block)


def credit_fifo(fabric: Fabric, latency: Any, width: Any) -> Area:
    bits = clog2(latency + 3)
    own = fabric.module("dse_credit_fifo", [3 * bits * fabric.logic], [latency + bits + 1])
    return own + fifo(fabric, latency + 2, width)


def deep_fifo(fabric: Fabric, depth: Any, width: Any, style: Any) -> Area:
    stored = styled_ram(fabric, depth, width, style) + credit_fifo(fabric, 2, width)
    own = fabric.module(
        "dse_deep_fifo", [3 * clog2(depth) * fabric.logic, 4], [3 * clog2(depth) + 2]
    )
    return fifo(fabric, 2, width).times(depth == 2) + (stored + own).times(depth > 2)


def shift_register(fabric: Fabric, cycles: Any) -> tuple[Any, Any]:
    """The LUTs and FFs for one bit."""
    chained = fabric.srl & (cycles >= 3)
    return ceil_div(cycles, 32) * chained, cycles * np.logical_not(chained)


def delays(fabric: Fabric, lines: Any, cycles: Any, width: Any) -> Area:
    """`lines` instances of dse_delay."""
    lut, ff = shift_register(fabric, cycles)
    return fabric.module("dse_delay", [lut * width], [ff * width]).times(lines)


def gearbox(fabric: Fabric, in_bytes: Any, out_bytes: Any, lane_bytes: Any, byte: Any = 8) -> Area:
    out, lane = out_bytes // lane_bytes, byte * lane_bytes
    held = in_bytes // lane_bytes + out - 1
    bits, mux = clog2(held + out + 1), lane * fabric.mux
    shifter = [clog2(held) * (out - 1) * mux, (held - 1) * mux, out * lane / 2]
    control = [10 * bits * fabric.logic, out * fabric.logic]
    return fabric.module("dse_gearbox", shifter + control, [lane * held, 3 * bits + 4])


def tile_rows(fabric: Fabric, address_bits: int, bus_bytes: Any, size_bits: Any) -> Area:
    words = address_bits - clog2(bus_bytes)
    lut = [2 * words * fabric.logic, 3 * size_bits * fabric.logic, 50 * fabric.logic]
    return fabric.module("dse_tile_rows", lut, [2 * words, 2 * size_bits, 48 - clog2(bus_bytes)])


def movers(
    fabric: Fabric, address_bits: int, bus_bytes: Any, size_bits: Any = 12, tag_bits: Any = 2
) -> Area:
    """dse_axi_reader and dse_axi_writer, without the writer's gearbox."""
    place = 2 * clog2(bus_bytes) + tag_bits + 2
    lut = [address_bits * fabric.logic, 3 * size_bits * fabric.logic]
    bursts = fabric.module("dse_axi_bursts", lut, [address_bits, size_bits + tag_bits])
    return (
        bursts.times(2)
        + fifo(fabric, 2, address_bits + size_bits + tag_bits)
        + fifo(fabric, 2, address_bits + size_bits + 1)
        + fabric.module("dse_axi_reader", [7 * fabric.logic])
        + fabric.module("dse_axi_writer", [38 * fabric.logic], [23])
        + fifo(fabric, OUTSTANDING, place)
        + fifo(fabric, 2, 8 * bus_bytes + place)
        + fifo(fabric, 2, 9 * bus_bytes + 1)
    )


def tile_axis(fabric: Fabric, extent_bits: Any, size_bits: Any) -> Area:
    lut = [3 * extent_bits * fabric.logic, size_bits * fabric.logic]
    return fabric.module("dse_tile_axis", lut, [extent_bits + size_bits + 2])


def rows(fabric: Fabric, address_bits: int, count_bits: Any, tag_bits: Any) -> Area:
    lut = [address_bits * fabric.logic, 2 * count_bits * fabric.logic, 24 * fabric.logic]
    return fabric.module("dse_rows", lut, [address_bits + count_bits + tag_bits + 2])


def span_writer(
    fabric: Fabric, address_bits: int, size_bits: Any, sources: Any = 1, in_bytes: Any = 0
) -> Area:
    """Without the dse_axi_writer in it."""
    span = address_bits + size_bits + np.maximum(clog2(sources), 1) + 1
    lut = [2 * size_bits * fabric.logic, (sources - 1) * (8 * in_bytes + 2) * fabric.mux]
    return fabric.module("dse_span_writer", lut, [span + 2]) + fifo(fabric, 2, span)


def control(fabric: Fabric, words: int) -> Area:
    """Yosys maps each size in its own way, so those that our kernels use have a term each."""
    luts, sizes = (26 * words + 86) * fabric.logic, (6, 8, 11, 12, 16, 17)
    lut = [luts * (words not in sizes), *(luts * (words == size) for size in sizes)]
    return fabric.module("dse_control", lut, [32 * words + 101])
