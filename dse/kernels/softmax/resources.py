"""The `model` fidelity's resources, module by module."""

from functools import cache, partial
from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.shared import area
from dse.kernels.shared.arithmetic import ceil_div, clog2, tabulated
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.softmax.geometry import Core
from dse.kernels.softmax.shell import Geometry
from dse.kernels.softmax.units import Units

_ARGUMENT_WORDS = 6
_SIZE_BITS = 18  # of softmax_engine
_RISE_BITS = 6


def _power(units: Units) -> Area:
    return units.power.cost


def _lane(units: Units) -> Area:
    weights = 2 if units.arithmetic.normalize == "online" else 1
    return units.weight.cost.times(weights) + units.probability.cost


def _inverse(units: Units) -> Area:
    return units.inverse.cost


@cache
def _tree_shape(f: Fabric, count: int) -> list[int]:
    """The bits that its sums gain, its registers, and its shift registers."""
    nodes = [ceil_div(count, 1 << level) for level in range(clog2(count) + 1)]
    gained = sum(level * (below // 2) for level, below in enumerate(nodes, 1))
    # A level's last node only waits where count - 1 has a zero, so those nodes form delay lines.
    *after_pairs, from_leaf = map(len, f"{count - 1:b}".split("1"))
    lines = [from_leaf, *(waits + 1 for waits in after_pairs)]
    chained = [cycles for cycles in lines if area.shift_register(f, cycles)[0]]
    return [gained, sum(nodes[1:]) - sum(chained), len(chained)]


def _tree(f: Fabric, count: Any, bits: Any, largest: bool = False) -> Area:
    gained, registers, chains = np.moveaxis(tabulated(partial(_tree_shape, f), count), -1, 0)
    pairs, gained = count - 1, gained * (not largest)
    adders = (pairs * (bits - 1) + gained) * (not largest)
    lut = [adders + chains * bits, 1.7 * pairs * bits * largest * f.logic]
    return f.module("softmax_tree", lut, [registers * bits + gained])


def _peak(f: Fabric, g: Core) -> Area:
    kept = g.power_bits - g.online * g.power_frac
    own = f.module("softmax_peak", [g.power_bits * f.logic], [kept + 3])
    return own + _tree(f, g.lanes, g.power_bits, largest=True)


def _sum(f: Fabric, g: Core) -> Area:
    sums = g.partial_sums
    bits, shifts = sums * g.total_bits, g.online * clog2(g.total_bits + 1)
    lut = [bits * f.gated_add, bits * (sums > 1), bits * shifts * f.mux]
    return (
        f.module("softmax_sum", lut, [bits + sums * (sums > 1) + 1])
        + _tree(f, g.lanes, g.weight_bits)
        + _tree(f, sums, g.total_bits)
        + g.arithmetics.area(_inverse, g.design)
    )


def _buffer(f: Fabric, g: Core, size: tuple[Any, Any], bits: Any, note_bits: Any) -> Area:
    beats, rows = size
    address, count = clog2(beats), clog2(g.beats + 1)
    lut = [3 * address * f.logic, 3 * count * f.logic]
    return (
        f.module("softmax_buffer", lut, [3 * address + 2 * count + 1])
        + area.styled_ram(f, beats, g.lanes * bits, area.small_memory(f, beats))
        + area.fifo(f, rows, count)
        + area.fifo(f, rows, note_bits)
        + area.delays(f, 1, 2, note_bits)
    )


def _rescaling(f: Fabric, g: Core) -> Area:
    """What only `online` has."""
    whole, levels = g.power_bits - g.power_frac, clog2(g.lanes)
    return (
        f.module("softmax_core", [2 * whole * f.logic], [2 * whole])
        + area.delays(f, 1, levels + 1, g.lanes * g.power_bits)
        + area.delays(f, 1, g.weight_latency - 1, _RISE_BITS)
        + area.delays(f, 1, levels, _RISE_BITS)
        + area.delays(f, 1, g.sum_wait - g.peak_wait, g.power_bits)
        + area.delays(f, 1, g.weight_latency, g.inverse_bits)
    )


def core(f: Fabric, g: Core) -> Area:
    has_peak, held = g.two_buffers | g.online, np.where(g.online, g.power_bits, g.weight_bits)
    marked_cycles = g.sum_wait + g.two_buffers * g.peak_wait - has_peak
    return (
        _sum(f, g)
        + _peak(f, g).times(has_peak)
        + _rescaling(f, g).times(g.online)
        + g.arithmetics.area(_lane, g.design).times(g.lanes)
        + f.module("softmax_marks", [5], [2 * marked_cycles])
        + _buffer(f, g, g.peak_buffer, g.power_bits, g.power_bits).times(g.two_buffers)
        + _buffer(f, g, g.sum_buffer, held, g.inverse_bits + g.online * g.power_bits)
        + area.delays(f, 1, g.out_wait, 1)
        + area.credit_fifo(f, g.out_wait, g.lanes * g.out_bits + 1)
    )


def _unit(f: Fabric, g: Geometry) -> Area:
    lanes, count = g.core.lanes, clog2(g.core.beats + 1)
    return (
        f.module("softmax_unit", [2 * count * f.logic], [lanes * g.in_bits + count])
        + area.fifo(f, 2, lanes * g.in_bits + 1)
        + g.core.arithmetics.area(_power, g.core.design).times(lanes)
        + core(f, g.core)
    )


def _engine(f: Fabric, g: Geometry, address_bits: int) -> Area:
    """Without the softmax_unit in it."""
    beat = g.core.lanes * g.in_bytes
    checks = [30 * f.logic, (64 - address_bits) * f.logic]
    return (
        area.control(f, _ARGUMENT_WORDS)
        + f.module("softmax_engine", [*checks, 8 * beat], [3])
        + area.rows(f, address_bits, 24, 1).times(2)
        + area.span_writer(f, address_bits, _SIZE_BITS)
        + area.movers(f, address_bits, g.bus_bytes, _SIZE_BITS, 1)
        + area.gearbox(f, g.bus_bytes, beat, g.in_bytes)
        + area.gearbox(f, g.core.lanes * g.out_bytes, g.bus_bytes, g.out_bytes)
    )


def estimate(f: Fabric, g: Geometry, device: Fpga, streams: bool) -> Area:
    return _unit(f, g) if streams else _unit(f, g) + _engine(f, g, device.address_bits)
