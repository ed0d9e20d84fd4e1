"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.attention.geometry import Geometry, scaler
from dse.kernels.gemm import resources as gemm
from dse.kernels.gemm.geometry import Core
from dse.kernels.shared import area
from dse.kernels.shared.arithmetic import clog2
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.softmax import resources as softmax
from dse.kernels.softmax.units import Units

_ARGUMENT_WORDS = 11


def _scale(units: Units, score_bits: int) -> Area:
    return scaler(units, score_bits).cost


def _product(f: Fabric, g: Geometry, core: Core, a_in_bytes: Any) -> Area:
    size, address = g.size_bits, clog2(core.c_depth)
    lut = [5 * size * f.logic, 2 * address * f.logic]
    return (
        f.module("attention_product", lut, [2 * size + 3, 2 * address])
        + area.tile_axis(f, size, size).times(2)
        + area.delays(f, 1, 2, size + 1)
        + area.credit_fifo(f, 2, core.cols * core.c_bits + size + 1)
        + gemm.core(f, core, a_in_bytes, g.bus_bytes, size)
    )


def _head(f: Fabric, g: Geometry) -> Area:
    lanes, size, context = g.softmax.lanes, g.size_bits, g.workload.context
    beat = lanes * (g.score_bits + 1)
    total = (
        f.module("attention_head", [2 * size * context * f.logic], [beat + (size + 1) * context])
        + area.gearbox(f, g.cols, lanes, 1, g.score_bits)
        + area.fifo(f, 2, beat + 1)
        + g.softmax.arithmetics.area(_scale, g.design, "score_bits").times(lanes)
        + softmax.core(f, g.softmax)
        + _product(f, g, g.scores, g.bus_bytes)
    )
    if context:
        total += area.tile_axis(f, size, size) + _product(f, g, g.context, lanes * g.p_bytes)
    return total


def _blocks(f: Fabric, g: Geometry, address_bits: int, tag_bits: Any) -> Area:
    """attention_blocks, and the dse_rows that it feeds."""
    lut = [3 * address_bits * f.logic, 60 * f.logic]
    own = f.module("attention_blocks", lut, [3 * address_bits + 23])
    size = g.size_bits
    return own + area.tile_axis(f, size, size) + area.rows(f, address_bits, size, tag_bits)


def estimate(f: Fabric, g: Geometry, device: Fpga) -> Area:
    address_bits, buffers = device.address_bits, 3 * g.head_par
    beat = g.out_bytes * (g.cols if g.workload.context else g.softmax.lanes)
    checks = [40 * f.logic, (64 - address_bits) * f.logic]
    loading = [3 * address_bits * f.logic, 30 * f.logic, 3 * buffers * f.logic]
    shell = (
        area.control(f, _ARGUMENT_WORDS)
        + f.module("attention_engine", [*checks, 2 * buffers * f.logic], [3])
        + f.module("attention_loader", loading, [2 * address_bits + buffers + 3])
        + _blocks(f, g, address_bits, buffers + 3)
        + _blocks(f, g, address_bits, np.maximum(clog2(g.head_par), 1) + 1)
        + area.span_writer(f, address_bits, g.size_bits, g.head_par, beat)
        + area.movers(f, address_bits, g.bus_bytes, g.size_bits, buffers + 1)
        + area.gearbox(f, beat, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
    )
    return shell + _head(f, g).times(g.head_par)
