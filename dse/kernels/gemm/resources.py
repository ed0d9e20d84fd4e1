"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.gemm.geometry import STORE_QUEUE, Core, Geometry
from dse.kernels.shared import area
from dse.kernels.shared.arithmetic import ceil_div, clog2
from dse.kernels.shared.fabric import FABRICS, Area, Fabric
from dse.kernels.shared.grid_sum import grid_sum

_ARGUMENT_WORDS = 12
_LOW_BITS = 17  # of gemm_requantize


def _pair_bits(g: Core, bits: Any) -> Any:
    return g.pack * (bits + 1) - 1


def _pe(f: Fabric, g: Core, holds: bool) -> Area:
    single = g.pack == 1
    outside_dsp = g.pack * g.sum_bits * np.logical_not(single & (g.sum_bits <= f.dsp_adder_bits))
    operands, product = g.a_bits + _pair_bits(g, g.b_bits), g.pack * (g.a_bits + g.b_bits)
    adders = [outside_dsp * f.gated_add * (not holds), outside_dsp * holds]
    margin, late_product = (
        (operands + product) * g.dsp_margin,
        product * (not f.dsp_product_register),
    )
    ff = [operands + 1, outside_dsp, margin + late_product]
    return f.module("gemm_pe", [*adders, g.sum_bits * (g.pack - 1) / 4], ff, dsp=1)


def _drain(f: Fabric, sums: Any, bits: Any) -> Area:
    groups = ceil_div(sums, 4)
    lut = [(sums - groups) * bits * f.mux, (groups - 1) * bits * f.mux, groups * f.logic]
    return f.module("gemm_drain", lut, [(groups + 1) * bits + np.maximum(clog2(sums), 3)])


def _skew(f: Fabric, lanes: Any, bits: Any) -> Area:
    short = np.minimum(lanes, 3) if f.srl else lanes  # the lanes that are not in shift registers
    chains = lanes - short + np.maximum(lanes - 33, 0) * f.srl
    return f.module("gemm_skew", [chains * bits], [short * (short - 1) / 2 * bits])


def _pack(f: Fabric, g: Core, pairs: Any) -> Area:
    return f.module("gemm_pack", [(g.pack - 1) * g.b_bits * pairs])


def _bank_skew(f: Fabric, g: Core) -> Area:
    """Each bank's rows wait `group` cycles longer than those of the bank before."""

    def rows_over(cycles: int) -> Any:
        return np.maximum(g.rows - (cycles // g.group + 1) * g.group, 0)

    if f.srl:
        short = rows_over(0) - rows_over(2)
        lut, ff = sum(map(rows_over, range(32, np.max(g.rows), 32)), rows_over(2)), 2 * short
    else:
        lut, ff = 0, g.group * (g.banks - 1) * (g.rows - g.group * g.banks / 2)
    return f.module("dse_delay", [lut * g.a_bits], [ff * g.a_bits])


def _transposer(f: Fabric, g: Core) -> Area:
    lut = [(g.group - 1) * g.a_bits * g.rows, 3 * g.rows * f.logic]
    own = f.module("gemm_transpose", lut, [(g.group * g.a_bits + 2) * g.rows])
    return own + _bank_skew(f, g)


def _address_bits(g: Core) -> Any:
    return clog2(g.a_depth), clog2(g.b_depth), clog2(g.c_depth)


def _sum_flow(f: Fabric, g: Core, size_bits: Any) -> Area:
    (a, b, c), sums, pair = _address_bits(g), g.pack * g.sum_bits, _pair_bits(g, g.b_bits)
    lut, addresses = [9 * size_bits * f.logic, 30 * f.logic], grid_sum([a, b, c]) * 2
    return (
        f.module("gemm_array", [3], [g.rows + 6])
        + f.module("gemm_sum_flow", [4], [g.columns * pair, g.columns + 11])
        + _pack(f, g, g.columns)
        + _transposer(f, g)
        + (_pe(f, g, holds=False).times(g.rows) + _drain(f, g.rows, sums)).times(g.columns)
        + _skew(f, g.columns, pair + sums)
        + area.delays(f, 1, g.drain - 4, c + clog2(g.rows + 1) + 2)
        + f.module("gemm_sequencer", [*lut, addresses * f.logic], [5 * size_bits + 12, addresses])
    )


def _held_flow(f: Fabric, g: Core, size_bits: Any) -> Area:
    a, b, c = _address_bits(g)
    addresses = grid_sum([a, b, c])
    return (
        f.module("gemm_held_array", ff=[g.rows - 1])
        + _pe(f, g, holds=True).times(g.rows * g.columns)
        + f.module("gemm_held_sequencer", [15 * size_bits * f.logic], [5 * size_bits, 16])
        + area.delays(f, 1, g.drain - 4, c + size_bits + 2)
        + f.module("gemm_walker", [addresses * 2.5 * f.logic], [addresses * 3])
    )


def _weight_flow(f: Fabric, g: Core, size_bits: Any) -> Area:
    pair = _pair_bits(g, g.b_bits)
    return (
        f.module("gemm_weight_flow", [9], [g.rows * g.a_bits + g.columns * pair + g.drain - 2])
        + _pack(f, g, g.columns)
        + _skew(f, g.rows, g.a_bits)
        + _skew(f, g.columns, pair + g.pack * g.sum_bits)
        + _held_flow(f, g, size_bits)
    )


def _input_flow(f: Fabric, g: Core, size_bits: Any) -> Area:
    pair, packs = _pair_bits(g, g.a_bits), g.pack - 1
    staggered = (2 * g.rows * g.a_bits + g.columns * g.sum_bits) * packs
    lut = [20 * f.logic, g.rows * g.a_bits * packs, g.rows * g.a_bits * g.dsp_margin]
    return (
        f.module("gemm_input_flow", lut, [g.rows * pair + g.drain + 1, staggered])
        + _pack(f, g, g.rows)
        + _skew(f, g.rows, pair)
        + _transposer(f, g)
        + area.delays(f, g.columns - 1, packs, g.rows * (g.a_bits + 1))
        + f.module("gemm_rotator", [3], [4])
        + _drain(f, g.cols, g.sum_bits).times(g.cols)
        + _skew(f, g.cols, g.sum_bits)
        + _held_flow(f, g, size_bits)
    )


def _flow(f: Fabric, g: Core, size_bits: Any) -> Area:
    flows = (_sum_flow, _weight_flow, _input_flow)
    if g.flow.size == 1:
        return flows[g.flow.item()](f, g, size_bits)
    return sum((flow(f, g, size_bits).times(g.flow == i) for i, flow in enumerate(flows)), Area())


def _operand_buffer(f: Fabric, in_bytes: Any, lanes: Any, lane_bytes: Any, depth: Any) -> Area:
    bits, word = clog2(depth), lanes * lane_bytes
    own = f.module("gemm_operand_buffer", [2 * bits * f.logic, 10], [8 * word + 3 * bits, 8])
    return area.gearbox(f, in_bytes, word, lane_bytes) + own


def _result_buffer(f: Fabric, g: Core) -> Area:
    word, bits = g.cols * g.c_bits, clog2(g.c_depth)
    lut = [word * f.gated_add, word * (g.buffers - 1) * 2, (3 * bits + 20) * f.logic]
    own = f.module("gemm_result_buffer", lut, [word, bits + 24])
    return own + area.delays(f, 1, 3, bits) + area.ram(f, g.c_depth, word).times(g.buffers)


def core(f: Fabric, g: Core, a_in_bytes: Any, b_in_bytes: Any, size_bits: Any = 10) -> Area:
    return (
        _result_buffer(f, g)
        + _flow(f, g, size_bits)
        + _operand_buffer(f, a_in_bytes, g.a_word, g.a_bytes, g.a_depth)
        + _operand_buffer(f, b_in_bytes, g.b_word, g.b_bytes, g.b_depth)
        + area.ram(f, g.buffers * g.a_depth, g.a_word * 8 * g.a_bytes).times(g.a_banks)
        + area.ram(f, g.buffers * g.b_depth, g.b_word * 8 * g.b_bytes).times(g.b_banks)
    )


def bias_style(g: Geometry, device: Fpga) -> Any:
    return area.small_memory(FABRICS[device.family], 2 * g.buffers * g.row_words)


def _output_stage(f: Fabric, g: Geometry, device: Fpga) -> Area:
    if not g.stage:
        return Area()
    scales, total = g.stage.scale is not None, 2 * g.bits + 18
    product, slices = total + 15 * scales, 1 + ceil_div(total - _LOW_BITS, f.multiplier[0])
    lut = [3 * product * f.logic, total, product * scales * (slices - 1)]
    ff = [3 * total + g.bits + 3, 45 * scales]
    lane = f.module("gemm_requantize", lut, ff, dsp=slices * scales)
    depth = 2 * g.buffers * g.row_words
    return (
        f.module("gemm_output_stage", [product], [product])
        + lane.times(g.cols)
        + _operand_buffer(f, g.bus_bytes, g.cols, g.bias_bytes, g.row_words)
        + area.styled_ram(f, depth, 8 * g.bias_bytes * g.cols, bias_style(g, device))
    )


def estimate(f: Fabric, g: Geometry, device: Fpga) -> Area:
    address_bits = device.address_bits
    # Nearly `size_bits`. Leaving the array out of it keeps the shell's terms small over a grid.
    widest = np.maximum(g.tile_k, 4 * g.tile_n) * g.in_bytes
    size = clog2(np.maximum(g.tile_m, widest) + 1)
    out_word, staged = g.cols * g.out_bytes, g.stage is not None
    words = _ARGUMENT_WORDS + (4 + (g.stage.scale is not None) if g.stage else 0)
    shell = (
        area.control(f, words)
        + f.module("gemm_engine", [110 * f.logic, 50 * staged * f.logic], [2 * size + 5])
        + f.module("gemm_loader", [(address_bits + 25) * f.logic, address_bits * staged], [4])
        + f.module("gemm_storer", [5 * size * f.logic], [size + 16 + 5 * staged])
        + area.tile_axis(f, 16, size)
        + area.tile_axis(f, 24, size).times(2)
        + area.tile_rows(f, address_bits, g.bus_bytes, size).times(3 + staged)
        + area.movers(f, address_bits, g.bus_bytes, size, 3)
        + area.fifo(f, g.buffers, 3 * size + 7)
        + area.fifo(f, g.buffers, 2 * size + 3)
        + area.fifo(f, STORE_QUEUE, address_bits + size + 2)
        + area.fifo(f, STORE_QUEUE, 8 * out_word)
        + area.gearbox(f, out_word, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
    )
    return shell + _output_stage(f, g, device) + core(f, g, g.bus_bytes, g.bus_bytes, size)
