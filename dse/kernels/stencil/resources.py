"""The `model` fidelity's resources, module by module."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.shared import area
from dse.kernels.shared.area import small_memory
from dse.kernels.shared.arithmetic import ceil_div, clog2
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import FABRICS, Area, Fabric, tabulated_area
from dse.kernels.stencil.geometry import Geometry
from dse.kernels.stencil.grid import Axis

_ARGUMENT_WORDS = 8


def _edges(fabric: Fabric, axis: Axis, lanes: Any, item_bits: Any, coord_bits: Any) -> Area:
    span = lanes + sum(axis.reach)
    if axis.mode in ("open", "periodic"):
        return Area(ff=span * item_bits)
    choices = sum(side * lanes + side * (side - 1) / 2 for side in axis.reach)
    muxes = 0 if axis.mode == "constant" else choices * item_bits * fabric.mux
    flags = sum(side + lanes - 1 for side in axis.reach if side)
    return Area(muxes + (2 * flags + coord_bits) * fabric.logic, span * item_bits + flags)


def _lines(fabric: Fabric, g: Geometry, axis: Axis, item_bits: Any, depth: Any) -> Area:
    if axis.window == 1:
        return Area()
    control = Area(2 * clog2(depth), 3 * clog2(depth) + 2 * item_bits + g.coord_bits)
    stored = area.styled_ram(fabric, depth, sum(axis.reach) * item_bits, g.line_memory)
    return _edges(fabric, axis, 1, item_bits, g.coord_bits) + control + stored


def _engine(fabric: Fabric, g: Geometry, rule: Area, indexed: bool) -> Area:
    bits, (planes, rows, cols) = g.recipe.cell.bits, (sum(a.reach) + 1 for a in g.recipe.zyx)
    column, waits = planes * rows * bits, 3 * (planes > 1) + 3 * (rows > 1)
    positions = area.delays(fabric, 1, waits, g.coord_bits * (1 + 3 * indexed))
    index = Area(g.coord_bits, 6 * g.coord_bits).times(indexed)
    core = (
        (rule + index).times(g.par)
        + Area(ff=(g.par + cols - 1) * column + g.core_latency)
        + _edges(fabric, g.x, g.par, column, g.coord_bits)
        + positions
        + _lines(fabric, g, g.y, planes * g.par * bits, g.line_beats)
        + _lines(fabric, g, g.z, g.par * bits, g.plane_beats)
    )
    used = sum(indexed or axis.mode not in ("open", "periodic") for axis in g.recipe.axes)
    link = area.delays(fabric, 1, g.core_latency, 2 + used * g.coord_bits) + Area(
        used * g.coord_bits
    )
    skip = area.delays(fabric, g.par, g.core_latency - waits - 2, bits) + Area(g.par * bits)
    inputs = Area(3.5 * g.coord_bits * fabric.logic, g.par * bits + 2 * g.coord_bits + 2)
    return core.times(g.chain) + link.times(g.chain - 1) + skip.times(g.skipped) + inputs


def _walker(fabric: Fabric, g: Geometry) -> Area:
    axes = len(g.recipe.axes)
    return Area((2 + 3 * axes) * g.coord_bits * fabric.logic, (4 + 2 * axes) * g.coord_bits + 9)


def _raster(fabric: Fabric, g: Geometry) -> Area:
    notes = g.row_par + 2 * clog2(g.par + 1) + 3
    results = area.credit_fifo(fabric, g.depth, g.row_par * g.par * g.recipe.out.bits + notes)
    control = Area(10 * g.coord_bits * fabric.logic, 6 * g.coord_bits + 16)
    return _walker(fabric, g) + control + area.delays(fabric, 1, g.depth, notes) + results


def _stream_shell(fabric: Fabric, g: Geometry) -> Area:
    beat, results = g.par * g.recipe.cell.bits, g.par * g.recipe.out.bits
    total = area.fifo(fabric, 2, beat + 1) + area.fifo(fabric, 2, results + 2)
    total += Area(35 * fabric.logic + results / 2, 22 + results * (g.x_trail % g.par > 0))
    if g.replay_blocks:
        slots = g.replay_blocks * g.block_rows
        depth = np.maximum(slots * ceil_div(g.x.extent, g.par), 2)
        total += area.styled_ram(fabric, depth, beat, g.line_memory)
        total += area.credit_fifo(fabric, 5, beat)
        total += Area(
            12 * g.coord_bits * fabric.logic, 3 * beat + 7 * g.coord_bits + 4 * clog2(depth)
        )
        if g.x.wraps:
            ends = g.chain * sum(g.x.reach) * g.recipe.cell.bits
            total += area.styled_ram(fabric, max(slots, 2), ends, small_memory(fabric, slots))
            total += Area(ends + 3 * g.coord_bits, 2 * ends + 3 * g.coord_bits)
    return total


def _memory_shell(fabric: Fabric, g: Geometry, address_bits: int) -> Area:
    beat, word = g.par * g.recipe.cell.bits, 8 * g.bus_bytes
    in_lane, out_lane = (np.minimum(size, g.bus_bytes) for size in (g.in_bytes, g.out_bytes))
    style = small_memory(fabric, np.maximum(g.in_words, g.out_words))
    joiner = area.fifo(fabric, 2, beat + 6) + Area(
        beat * (2 + 1.5 * clog2(g.par)) * fabric.mux, beat + 6
    )
    ports = (
        area.gearbox(fabric, g.bus_bytes, g.par * g.in_bytes, in_lane)
        + area.gearbox(fabric, g.par * g.out_bytes, g.bus_bytes, out_lane)
        + (area.fifo(fabric, 2, beat) + joiner.times(g.x.wraps & (g.par > 1)))
        + area.deep_fifo(fabric, g.in_words, word + 2 * clog2(g.bus_bytes + 1) + 2, style)
        + area.deep_fifo(fabric, g.out_words, word + 1, style)
    )
    spans = _walker(fabric, g) + Area(
        (9 * g.coord_bits + 2 * address_bits) * fabric.logic, 8 * g.coord_bits + address_bits + 20
    )
    fixed = (
        area.control(fabric, _ARGUMENT_WORDS)
        + Area(105 * fabric.logic + 2 * address_bits, 2 * address_bits + 84)  # stencil_passes
        + area.span_writer(fabric, address_bits)
        + area.movers(fabric, address_bits, g.bus_bytes)
        + area.gearbox(fabric, g.bus_bytes, g.bus_bytes, out_lane)
    )
    return (
        fixed + spans.times(2) + Area(word * (g.row_par - 1) * fabric.mux) + ports.times(g.row_par)
    )


def estimate(g: Geometry, device: Fpga, cost: Callable[[Netlist], Area]) -> Area:
    """`cost` gives that of the rule for one cell."""
    fabric = FABRICS[device.family]
    rule = g.of_rule(cost, tabulated_area)
    shell = _stream_shell(fabric, g) if g.streams else _memory_shell(fabric, g, device.address_bits)
    return _engine(fabric, g, rule, g.recipe.indexed).times(g.row_par) + _raster(fabric, g) + shell
