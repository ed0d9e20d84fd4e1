"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Device
from dse.core.space import Columns
from dse.kernels.gemm.geometry import STORE_QUEUE, Geometry
from dse.kernels.shared import area
from dse.kernels.shared.area import Area, Fabric
from dse.kernels.shared.arithmetic import ceil_div, clog2

_ARGUMENT_WORDS = 12


def _array(fabric: Fabric, g: Geometry) -> Area:
    outside_dsp = g.sum_bits * (g.sum_bits > fabric.dsp_adder_bits)
    product = 0 if fabric.dsp_product_register else 2 * g.bits
    pe = Area(
        outside_dsp * fabric.gated_add,
        2 * g.bits * (1 + 2 * g.dsp_margin) + 1 + product + outside_dsp,
    )
    drain = Area((g.rows - 1) * 0.43 * fabric.logic**2.4, ceil_div(g.rows, 4) + 1).times(g.sum_bits)
    skews = area.delays(fabric, g.cols - 1, g.cols / 2, g.bits + g.sum_bits)
    return (pe.times(g.rows) + drain + Area(ff=3)).times(g.cols) + skews


def _transposer(fabric: Fabric, g: Geometry) -> Area:
    late_rows = np.maximum(g.rows - g.group, 0)
    words = Area((g.group - 1) * g.bits + 2, g.group * g.bits + 2).times(g.rows)
    return words + area.delays(fabric, late_rows, g.banks * g.group / 2, g.bits)


def _operand_buffer(fabric: Fabric, g: Geometry, word_bytes: Any) -> Area:
    regroup = area.gearbox(fabric, g.bus_bytes, word_bytes, g.in_bytes)
    return regroup + Area(22 * fabric.logic, 8 * word_bytes + 29)


def estimate(g: Geometry, device: Device) -> Columns:
    fabric, address_bits = area.FABRICS[device.family], device.address_bits
    c_word = g.cols * g.c_bits
    lane_bytes = np.minimum(g.out_bytes, g.bus_bytes)
    control = (
        area.control(fabric, _ARGUMENT_WORDS)
        + area.tile_rows(fabric, address_bits).times(3)
        + Area(580 * fabric.logic + address_bits, 350)  # the loader, sequencer and storer
        + area.fifo(fabric, 2, 64)
        + area.fifo(fabric, STORE_QUEUE, address_bits + 12)
    )
    store = (
        Area(c_word * (fabric.gated_add + g.buffers - 1) + 30, c_word + 28)
        + area.fifo(fabric, STORE_QUEUE, c_word)
        + area.gearbox(fabric, c_word // 8, g.bus_bytes, lane_bytes)
        + area.delays(fabric, 1, g.cols + 4, clog2(g.rows + 1) + 10)
        + Area(ff=g.cols * g.bits)
    )
    # Summed from the terms with few parameters to those with many, which keeps a grid's sums small.
    total = (
        control
        + area.movers(fabric, address_bits, g.bus_bytes)
        + _transposer(fabric, g)
        + _operand_buffer(fabric, g, g.group * g.in_bytes)
        + _operand_buffer(fabric, g, g.cols * g.in_bytes)
        + store
        + _array(fabric, g)
        + area.ram(fabric, g.buffers * g.a_depth, g.group * g.bits).times(g.banks)
        + area.ram(fabric, g.buffers * g.b_depth, g.cols * g.bits)
        + area.ram(fabric, g.c_depth, c_word).times(g.buffers)
    )
    return (total + Area(dsp=g.rows * g.cols)).columns()
