"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.core.space import Columns
from dse.kernels.gemm.geometry import STORE_QUEUE, Core, Geometry
from dse.kernels.shared import area
from dse.kernels.shared.area import Area, Fabric
from dse.kernels.shared.arithmetic import ceil_div, clog2

_ARGUMENT_WORDS = 12


def _array(fabric: Fabric, g: Core) -> Area:
    outside_dsp, operands = g.sum_bits * (g.sum_bits > fabric.dsp_adder_bits), g.a_bits + g.b_bits
    product = 0 if fabric.dsp_product_register else operands
    pe = Area(
        outside_dsp * fabric.gated_add,
        operands * (1 + 2 * g.dsp_margin) + 1 + product + outside_dsp,
        dsp=1,
    )
    drain = Area((g.rows - 1) * 0.43 * fabric.logic**2.4, ceil_div(g.rows, 4) + 1).times(g.sum_bits)
    skews = area.delays(fabric, g.cols - 1, g.cols / 2, g.b_bits + g.sum_bits)
    return (pe.times(g.rows) + drain + Area(ff=3)).times(g.cols) + skews


def _transposer(fabric: Fabric, g: Core) -> Area:
    late_rows = np.maximum(g.rows - g.group, 0)
    words = Area((g.group - 1) * g.a_bits + 2, g.group * g.a_bits + 2).times(g.rows)
    return words + area.delays(fabric, late_rows, g.banks * g.group / 2, g.a_bits)


def _operand_buffer(fabric: Fabric, in_bytes: Any, elements: Any, element_bytes: Any) -> Area:
    regroup = area.gearbox(fabric, in_bytes, elements * element_bytes, element_bytes)
    return regroup + Area(22 * fabric.logic, 8 * elements * element_bytes + 29)


def core(fabric: Fabric, g: Core, a_in_bytes: Any, b_in_bytes: Any) -> Area:
    c_word = g.cols * g.c_bits
    # Summed from the terms with few parameters to those with many, which keeps a grid's sums small.
    return (
        Area(200 * fabric.logic, 120)  # the sequencer
        + _transposer(fabric, g)
        + _operand_buffer(fabric, a_in_bytes, g.group, g.a_bytes)
        + _operand_buffer(fabric, b_in_bytes, g.cols, g.b_bytes)
        + Area(c_word * (fabric.gated_add + g.buffers - 1) + 30, c_word + 28 + g.cols * g.b_bits)
        + area.delays(fabric, 1, g.cols + 4, clog2(g.rows + 1) + 10)
        + _array(fabric, g)
        + area.ram(fabric, g.buffers * g.a_depth, g.group * 8 * g.a_bytes).times(g.banks)
        + area.ram(fabric, g.buffers * g.b_depth, g.cols * 8 * g.b_bytes)
        + area.ram(fabric, g.c_depth, c_word).times(g.buffers)
    )


def estimate(g: Geometry, device: Fpga) -> Columns:
    fabric, address_bits = area.FABRICS[device.family], device.address_bits
    c_word = g.cols * g.c_bits
    shell = (
        area.control(fabric, _ARGUMENT_WORDS)
        + area.tile_rows(fabric, address_bits).times(3)
        + Area(380 * fabric.logic + address_bits, 230)  # the loader and the storer
        + area.fifo(fabric, 2, 64)
        + area.fifo(fabric, STORE_QUEUE, address_bits + 12)
        + area.movers(fabric, address_bits, g.bus_bytes)
        + area.fifo(fabric, STORE_QUEUE, c_word)
        + area.gearbox(fabric, c_word // 8, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
    )
    return (shell + core(fabric, g, g.bus_bytes, g.bus_bytes)).columns()
