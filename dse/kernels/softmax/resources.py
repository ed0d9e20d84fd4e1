"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.shared import area
from dse.kernels.shared.area import small_memory
from dse.kernels.shared.arithmetic import clog2
from dse.kernels.shared.fabric import FABRICS, Area, Fabric
from dse.kernels.softmax.geometry import Core
from dse.kernels.softmax.shell import Geometry
from dse.kernels.softmax.units import Units

_ARGUMENT_WORDS = 6


def flat(*costs: Area) -> list[float]:
    return [float(figure) for cost in costs for figure in (cost.lut, cost.ff, cost.dsp)]


def areas(columns: Any) -> list[Area]:
    return [Area(columns[i], columns[i + 1], dsp=columns[i + 2]) for i in range(0, len(columns), 3)]


def _core_costs(units: Units) -> list[float]:
    return flat(units.weight.cost, units.inverse.cost, units.probability.cost)


def _power_cost(units: Units) -> list[float]:
    return flat(units.power.cost)


def _buffer(fabric: Fabric, g: Core, size: tuple[Any, Any], bits: Any, note_bits: Any) -> Area:
    beats, rows = size
    stored = area.styled_ram(fabric, beats, g.lanes * bits, small_memory(fabric, beats))
    notes = area.fifo(fabric, rows, note_bits) + area.fifo(fabric, rows, clog2(g.beats + 1))
    return stored + notes + Area(6 * clog2(beats) * fabric.logic, 5 * clog2(beats) + 2 * note_bits)


def core(fabric: Fabric, g: Core) -> Area:
    weight, inverse, probability = areas(g.arithmetics.table(_core_costs, g.design))
    lanes, sums, levels = g.lanes, g.partial_sums, clog2(g.lanes)
    peak = Area(1.5 * g.power_bits * fabric.logic, g.power_bits).times(lanes)
    total = Area(g.weight_bits + 2, g.weight_bits + 2).times(lanes - 1) + Area(
        g.total_bits * (sums * fabric.gated_add + 2 * (sums - 1)), g.total_bits * (2 * sums - 1)
    )
    rescaling = (
        Area(sums * g.total_bits * 5 * fabric.mux + g.power_bits, 2 * g.power_bits)
        + area.delays(fabric, lanes, levels + 1, g.power_bits)
        + area.delays(fabric, 1, g.sum_wait - g.peak_wait, g.power_bits)
        + area.delays(fabric, 1, g.weight_latency, g.inverse_bits + 6)
    )
    held = np.where(g.online, g.power_bits, g.weight_bits)
    return (
        (weight.times(1 + g.online) + probability).times(lanes)
        + (inverse + total + Area(ff=2 * (g.sum_wait + g.peak_wait)))
        + peak.times(g.two_buffers | g.online)
        + rescaling.times(g.online)
        + _buffer(fabric, g, g.peak_buffer, g.power_bits, g.power_bits).times(g.two_buffers)
        + _buffer(fabric, g, g.sum_buffer, held, g.inverse_bits + g.online * g.power_bits)
        + area.credit_fifo(fabric, g.out_wait, lanes * g.out_bits + 1)
    )


def estimate(g: Geometry, device: Fpga, streams: bool) -> Area:
    fabric, lanes, address_bits = FABRICS[device.family], g.core.lanes, device.address_bits
    [power] = areas(g.core.arithmetics.table(_power_cost, g.core.design))
    total = (power + Area(ff=g.in_bits)).times(lanes) + area.fifo(fabric, 2, lanes * g.in_bits + 1)
    if not streams:
        total += (
            area.control(fabric, _ARGUMENT_WORDS)
            + Area(60 * fabric.logic, 4)
            + area.rows(fabric, address_bits).times(2)
            + area.span_writer(fabric, address_bits)
            + area.movers(fabric, address_bits, g.bus_bytes)
            + area.gearbox(fabric, g.bus_bytes, lanes * g.in_bytes, g.in_bytes)
            + area.gearbox(fabric, lanes * g.out_bytes, g.bus_bytes, g.out_bytes)
        )
    return total + core(fabric, g.core)
