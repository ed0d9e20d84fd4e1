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


def _pair_bits(g: Core, bits: Any) -> Any:
    return g.pack * (bits + 1) - 1


def _pe(fabric: Fabric, g: Core, adder: float) -> Area:
    """`adder` is the LUTs for each bit of a sum."""
    in_dsp = np.logical_and(g.sum_bits <= fabric.dsp_adder_bits, g.pack == 1)
    outside_dsp, operands = g.pack * g.sum_bits * ~in_dsp, g.a_bits + _pair_bits(g, g.b_bits)
    product = 0 if fabric.dsp_product_register else g.pack * (g.a_bits + g.b_bits)
    registers = operands * (1 + 2 * g.dsp_margin) + 1 + product + outside_dsp
    return Area(outside_dsp * adder, registers, dsp=1)


def _drain(fabric: Fabric, sums: Any, bits: Any) -> Area:
    return Area((sums - 1) * 0.43 * fabric.logic**2.4, ceil_div(sums, 4) + 1).times(bits) + Area(
        ff=3
    )


def _skew(fabric: Fabric, lanes: Any, bits: Any) -> Area:
    return area.delays(fabric, lanes - 1, lanes / 2, bits)


def _pairs(g: Core, count: Any) -> Area:
    """gemm_pack, and the register behind it."""
    return Area((g.pack - 1) * (g.b_bits + 1), _pair_bits(g, g.b_bits)).times(count)


def _sum_flow(fabric: Fabric, g: Core) -> Area:
    sums = g.pack * g.sum_bits
    column = _pe(fabric, g, fabric.gated_add).times(g.rows) + _drain(fabric, g.rows, sums)
    return (
        Area(200 * fabric.logic, 120)  # the sequencer
        + _pairs(g, g.columns)
        + area.delays(fabric, 1, g.columns + 4, clog2(g.rows + 1) + 10)
        + _transposer(fabric, g)
        + column.times(g.columns)
        + _skew(fabric, g.columns, _pair_bits(g, g.b_bits) + sums)
    )


def _held_flow(fabric: Fabric, g: Core) -> Area:
    control = Area(210 * fabric.logic, 160 + g.drain) + area.delays(fabric, 1, g.drain - 4, 20)
    return control + _pe(fabric, g, 1).times(g.rows * g.columns)


def _weight_flow(fabric: Fabric, g: Core) -> Area:
    across = _skew(fabric, g.columns, _pair_bits(g, g.b_bits) + g.pack * g.sum_bits)
    down = _skew(fabric, g.rows, g.a_bits) + Area(ff=g.rows * g.a_bits)
    return _pairs(g, g.columns) + across + down + _held_flow(fabric, g)


def _input_flow(fabric: Fabric, g: Core) -> Area:
    rotator = _drain(fabric, g.cols, g.sum_bits).times(g.cols) + _skew(fabric, g.cols, g.sum_bits)
    hops = (g.rows * (g.a_bits + 1) + g.sum_bits) * g.columns + 2 * g.rows * g.a_bits
    edge = _pairs(g, g.rows) + _skew(fabric, g.rows, _pair_bits(g, g.a_bits))
    return (
        edge
        + _transposer(fabric, g)
        + rotator
        + Area(ff=hops * (g.pack - 1))
        + _held_flow(fabric, g)
    )


def _flow(fabric: Fabric, g: Core) -> Area:
    flows = (_sum_flow, _weight_flow, _input_flow)
    if g.flow.size == 1:
        return flows[g.flow.item()](fabric, g)
    return sum((flow(fabric, g).times(g.flow == i) for i, flow in enumerate(flows)), Area())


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
        _operand_buffer(fabric, a_in_bytes, g.a_word, g.a_bytes)
        + _operand_buffer(fabric, b_in_bytes, g.b_word, g.b_bytes)
        + Area(c_word * (fabric.gated_add + g.buffers - 1) + 30, c_word + 28)
        + _flow(fabric, g)
        + area.ram(fabric, g.buffers * g.a_depth, g.a_word * 8 * g.a_bytes).times(g.a_banks)
        + area.ram(fabric, g.buffers * g.b_depth, g.b_word * 8 * g.b_bytes).times(g.b_banks)
        + area.ram(fabric, g.c_depth, c_word).times(g.buffers)
    )


def bias_style(g: Geometry, device: Fpga) -> Any:
    return area.small_memory(area.FABRICS[device.family], 2 * g.buffers * g.row_words)


def _output_stage(fabric: Fabric, g: Geometry, device: Fpga) -> Area:
    if not g.stage:
        return Area()
    scales, total = g.stage.scale is not None, 2 * g.bits + 18
    product = total + 15 * scales
    slices = ceil_div(total - 1, fabric.multiplier[0] - 1) * scales
    lane = Area((3.2 * product + total) * fabric.logic, total + 2 * product + g.bits, dsp=slices)
    depth = 2 * g.buffers * g.row_words
    return (
        area.control(fabric, 4 + scales)
        + area.tile_rows(fabric, device.address_bits)
        + lane.times(g.cols)
        + _operand_buffer(fabric, g.bus_bytes, g.cols, g.bias_bytes)
        + area.styled_ram(fabric, depth, 8 * g.bias_bytes * g.cols, bias_style(g, device))
    )


def estimate(g: Geometry, device: Fpga) -> Columns:
    fabric, address_bits = area.FABRICS[device.family], device.address_bits
    out_word = g.cols * g.out_bytes
    shell = (
        area.control(fabric, _ARGUMENT_WORDS)
        + area.tile_rows(fabric, address_bits).times(3)
        + Area(380 * fabric.logic + address_bits, 230)  # the loader and the storer
        + area.fifo(fabric, 2, 64)
        + area.fifo(fabric, STORE_QUEUE, address_bits + 12)
        + area.movers(fabric, address_bits, g.bus_bytes)
        + area.fifo(fabric, STORE_QUEUE, 8 * out_word)
        + area.gearbox(fabric, out_word, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
        + _output_stage(fabric, g, device)
    )
    return (shell + core(fabric, g, g.bus_bytes, g.bus_bytes)).columns()
