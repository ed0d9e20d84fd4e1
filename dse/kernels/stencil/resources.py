"""The `model` fidelity's resources, module by module."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.shared import area
from dse.kernels.shared.area import small_memory
from dse.kernels.shared.arithmetic import ceil_div, clog2
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import Area, Fabric, tabulated_area
from dse.kernels.stencil.geometry import Geometry, of_rule
from dse.kernels.stencil.grid import Axis

_ARGUMENT_WORDS = 8
_NOTE_BITS = 9  # that go along with a span


def _replaces(axis: Axis) -> bool:
    return axis.mode not in ("open", "periodic")


def _varies(g: Geometry, axis: Axis) -> bool:
    """Whether its extent is known only at run time."""
    return axis.loss > 0 or (axis is g.recipe.axes[0] and not g.streams)


def _ones(factor: Any) -> Any:
    """The rows that a product with a constant adds up."""
    return np.bitwise_count(factor).astype(int)


def _edges(f: Fabric, g: Geometry, axis: Axis, lanes: Any, item_bits: Any) -> Area:
    span, sides = lanes + sum(axis.reach), [side for side in axis.reach if side and _replaces(axis)]
    flags = sum(side + lanes - 1 for side in sides)
    copied = item_bits * (axis.mode != "constant")  # a fill is a register's set or reset
    items = np.minimum(flags, span)
    choices = sum(side * lanes + side * (side - 1) // 2 for side in sides)
    comparers = (len(sides) / 3 + (axis.reach[1] > 0 and _replaces(axis))) * g.coord_bits
    lut = [items * copied, (choices - items) * copied * f.mux, 2 * flags, comparers * f.logic]
    return f.module("stencil_edges", lut, [span * item_bits + flags])


def _lines(f: Fabric, g: Geometry, axis: Axis, item_bits: Any, depth: Any) -> Area:
    if axis.window == 1:
        return Area()
    address = clog2(depth)
    ff = [3 * address + 2 * item_bits + g.coord_bits]
    return (
        f.module("stencil_lines", [address * f.gated_add], ff)
        + area.styled_ram(f, depth, sum(axis.reach) * item_bits, g.line_memory)
        + _edges(f, g, axis, 1, item_bits)
    )


def _wraps(f: Fabric, g: Geometry) -> Area:
    """A stencil_wrap for each axis."""
    halos = (g.z_lead, g.z_trail), (g.y_lead, g.y_trail), (g.x_lead, g.x_trail)
    pairs = zip(g.recipe.zyx, halos, strict=True)
    turns = sum(ceil_div(np.maximum(*halo), axis.extent) for axis, halo in pairs if axis.wraps)
    return f.module("stencil_wrap", [4 * turns * g.coord_bits * f.logic])


def _cores(f: Fabric, g: Geometry, rule: Area) -> Area:
    """Those of one engine."""
    r, coord, bits = g.recipe, g.coord_bits, g.recipe.cell.bits
    planes, rows, cols = (sum(axis.reach) + 1 for axis in r.zyx)
    column, at_rows = planes * rows * bits, 3 * (planes > 1)
    at_cols, indexed = at_rows + 3 * (rows > 1), coord * r.indexed
    ff = [(g.par + cols - 1) * column + g.core_latency, (2 + 4 * g.par) * indexed]
    core = (
        f.module("stencil_core", [1, (1 + g.par / 2) * indexed, 0], ff)
        + _lines(f, g, g.z, g.par * bits, g.plane_beats)
        + _lines(f, g, g.y, planes * g.par * bits, g.line_beats)
        + _edges(f, g, g.x, g.par, column)
        + area.delays(f, rows > 1, at_rows, 1 + coord)
        + area.delays(f, 1, at_cols, coord + 3 * indexed)
        + (rule + _wraps(f, g) if r.indexed else rule).times(g.par)
    )
    bypass = area.delays(f, 1, g.core_latency - at_cols - 2, bits)
    bypass += f.module("stencil_core", [0, 0, bits], [0, 0])
    return core.times(g.chain) + bypass.times(g.skipped * g.par)


def _chain(f: Fabric, g: Geometry, rule: Area) -> Area:
    used = [axis for axis in g.recipe.axes if g.recipe.indexed or _replaces(axis)]
    link = f.module("stencil_chain", [sum(axis.reach[1] > 0 for axis in used) * g.coord_bits])
    link += area.delays(f, 1, g.core_latency, 2 + len(used) * g.coord_bits)
    return _cores(f, g, rule) + link.times(g.chain - 1)


def _walker(f: Fabric, g: Geometry, engines: Any = False) -> Area:
    """A loop that runs only once, over groups of tiles or over strips, folds away."""
    coord, groups = g.coord_bits, g.row_par * g.tile_rows < g.y.extent
    strips, varying = g.tile_cols < g.x.extent, sum(_varies(g, axis) for axis in g.recipe.axes)
    adders = [3.5 * coord, 3 * coord * groups, 4 * coord * strips, coord * varying]
    lut = [bits * f.logic for bits in (*adders, (2 * coord + 8) * engines)]
    coords = 5 + groups + np.where(strips, 4, _varies(g, g.x))
    return f.module("stencil_walker", lut, [coords * coord + 6 + groups + strips, 17 * engines])


def _raster(f: Fabric, g: Geometry, rule: Area) -> Area:
    r, coord, notes = g.recipe, g.coord_bits, g.row_par + 2 * clog2(g.par + 1) + 3
    varying = _varies(g, g.z) + _varies(g, g.y) * g.row_par + _varies(g, g.x)
    lut = [bits * coord * f.logic for bits in (8, 1.5 * g.row_par, varying)]
    ff = [6 * coord + 16, g.row_par * (2 * coord + 2), g.row_par * g.par * r.cell.bits]
    return (
        f.module("stencil_raster", lut, ff)
        + _walker(f, g)
        + area.delays(f, 1, g.depth, notes)
        + area.credit_fifo(f, g.depth, g.row_par * g.par * r.out.bits + notes)
        + _chain(f, g, rule).times(g.row_par)
    )


def _replay(f: Fabric, g: Geometry) -> Area:
    coord, bits, slots = g.coord_bits, g.recipe.cell.bits, g.replay_blocks * g.block_rows
    beat, beats = g.par * bits, ceil_div(g.x.extent, g.par)
    depth, ends = np.maximum(slots * beats, 2), g.chain * sum(g.x.reach) * bits * g.x.wraps
    address, slot = clog2(depth), clog2(max(slots, 2))
    lut = [(4 * coord + 5 * slot) * f.logic, _ones(beats) * address * f.logic, ends]
    seam = ends + np.minimum(ends, beat) + (coord + slot + 1) * g.x.wraps
    total = (
        f.module("stencil_replay", lut, [beat + 2 * address + 2, 5 * (coord + slot), seam])
        + area.delays(f, 1, 2, 1 + address + beat)
        + area.styled_ram(f, depth, beat, g.line_memory)
        + area.credit_fifo(f, 5, beat)
    )
    if g.x.wraps:
        total += area.delays(f, 1, 2, 1 + slot) + area.delays(f, 1, 4, coord)
        total += area.styled_ram(f, max(slots, 2), ends, small_memory(f, slots))
    return total


def _stream(f: Fabric, g: Geometry) -> Area:
    r = g.recipe
    count = clog2(g.z.extent * g.y.extent * ceil_div(g.x.extent, g.par) + 1)
    held, blanked = -g.x_trail % g.par, -r.shape_after(r.steps)[-1] % g.par  # lanes
    lut, ff = [count * f.logic, blanked * r.out.bits], [count + 3, held * r.out.bits]
    return (
        f.module("stencil_stream", lut, ff)
        + area.fifo(f, 2, g.par * r.cell.bits + 1)
        + area.fifo(f, 2, g.par * r.out.bits + 2)
        + (_replay(f, g) if g.replay_blocks else Area())
    )


def _spans(f: Fabric, g: Geometry, address_bits: int, size_bits: Any, reads: bool) -> Area:
    coord, axes, wraps = g.coord_bits, len(g.recipe.axes), reads and g.x.wraps
    index = clog2(g.plane_pitch * g.z.extent + 1) * (axes > 1)
    rows = _ones(g.row_pitch) * (axes > 1) + _ones(g.plane_pitch) * (axes > 2)
    cells = np.minimum(coord, size_bits - clog2(g.in_bytes if reads else g.out_bytes))
    # The notes and the size only pass through the three stages, unless a row can take two spans.
    passing = _NOTE_BITS + cells
    shifted, held = (0, 3) if wraps else area.shift_register(f, 3)
    lut = [address_bits, rows * index * f.logic, (3 + 3 * wraps) * coord * f.logic]
    ff = [address_bits + index + (axes + 1) * coord, passing * held, 2 * coord * wraps]
    own = f.module("stencil_spans", [*lut, passing * shifted], ff)
    return own + _walker(f, g, g.row_par > 1) + (_wraps(f, g) if reads else Area())


def _joiner(f: Fabric, g: Geometry) -> Area:
    """With the FIFO before it, and the part of stencil_inlet that counts its cells."""
    bits, count, stages = g.recipe.cell.bits, clog2(g.par + 1), clog2(g.par)
    moved = stages * (g.par - 1) + 2 * ((1 << stages) - 1)  # lanes, over the shifter's stages
    lut = [moved * bits * f.mux, g.par * bits, 6 * count * f.logic]
    return (
        f.module("stencil_joiner", lut, [g.par * bits + count + 1])
        + f.module("stencil_inlet", [g.par * f.logic], [1])
        + area.fifo(f, 2, g.par * bits + count + 1)
    )


def _ports(f: Fabric, g: Geometry) -> Area:
    """An engine's stencil_inlet and stencil_outlet."""
    word, style = 8 * g.bus_bytes, small_memory(f, np.maximum(g.in_words, g.out_words))
    return (
        area.deep_fifo(f, g.in_words, word + 2 * clog2(g.bus_bytes + 1) + 2, style)
        + area.gearbox(f, g.bus_bytes, g.par * g.in_bytes, np.minimum(g.in_bytes, g.bus_bytes))
        + (_joiner(f, g).times(g.par > 1) if g.x.wraps else Area())
        + area.fifo(f, 2, g.par * g.recipe.cell.bits)
        + area.gearbox(f, g.par * g.out_bytes, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
        + area.deep_fifo(f, g.out_words, word + 1, style)
    )


def _engine(f: Fabric, g: Geometry, address_bits: int) -> Area:
    coord, lossy = g.coord_bits, sum(axis.loss > 0 for axis in g.recipe.axes)
    size_bits = g.size_bits
    lut = [2 * address_bits, 115 * f.logic, (1 + lossy) * coord]
    return (
        area.control(f, _ARGUMENT_WORDS)
        + f.module("stencil_engine", [3 * g.row_par * f.logic])
        + f.module("stencil_passes", lut, [2 * address_bits + 6 * coord + 38])
        + _spans(f, g, address_bits, size_bits, reads=True)
        + _spans(f, g, address_bits, size_bits, reads=False)
        + area.span_writer(f, address_bits, size_bits, g.row_par, g.bus_bytes)
        + area.movers(f, address_bits, g.bus_bytes, size_bits, np.maximum(clog2(g.row_par), 1) + 1)
        + area.gearbox(f, g.bus_bytes, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
        + _ports(f, g).times(g.row_par)
    )


def estimate(f: Fabric, g: Geometry, device: Fpga, cost: Callable[[Netlist], Area]) -> Area:
    """`cost` gives that of the rule for one cell."""
    shell = _stream(f, g) if g.streams else _engine(f, g, device.address_bits)
    return shell + _raster(f, g, of_rule(g.recipe, g.design, cost, tabulated_area))
