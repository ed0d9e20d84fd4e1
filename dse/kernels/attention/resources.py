"""The `model` fidelity's resources, module by module."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.kernels.attention.geometry import Geometry, scaler
from dse.kernels.gemm import resources as gemm
from dse.kernels.gemm.geometry import Core
from dse.kernels.shared import area
from dse.kernels.shared.fabric import FABRICS, Area, Fabric
from dse.kernels.softmax import resources as softmax
from dse.kernels.softmax.units import Units

_ARGUMENT_WORDS = 11


def _scaler_cost(units: Units, score_bits: int) -> list[float]:
    return softmax.flat(scaler(units, score_bits).cost)


def _product(fabric: Fabric, core: Core, a_in_bytes: Any, b_in_bytes: Any) -> Area:
    drain = area.credit_fifo(fabric, 2, core.cols * core.c_bits + 10) + Area(
        130 * fabric.logic, 110
    )
    return gemm.core(fabric, core, a_in_bytes, b_in_bytes) + drain


def estimate(g: Geometry, device: Fpga) -> Area:
    fabric, lanes, address_bits = FABRICS[device.family], g.softmax.lanes, device.address_bits
    [scale] = softmax.areas(g.softmax.arithmetics.table(_scaler_cost, g.design, "score_bits"))
    arrays = _product(fabric, g.scores, g.bus_bytes, g.bus_bytes)
    arrays += area.gearbox(fabric, g.cols, lanes, 1, g.score_bits)
    beat = lanes * g.p_bytes
    if g.workload.context:
        arrays += _product(fabric, g.context, beat, g.bus_bytes) + Area(50 * fabric.logic, 35)
        beat = g.cols * g.out_bytes
    unit = (
        area.fifo(fabric, 2, lanes * (g.score_bits + 1) + 1)
        + (scale + Area(ff=g.score_bits + 1)).times(lanes)
        + softmax.core(fabric, g.softmax)
    )
    shell = (
        area.control(fabric, _ARGUMENT_WORDS)
        + Area(
            (9 * address_bits + 200) * fabric.logic, 8 * address_bits + 90
        )  # the order of blocks
        + area.rows(fabric, address_bits).times(2)
        + area.span_writer(fabric, address_bits)
        + area.movers(fabric, address_bits, g.bus_bytes)
        + area.gearbox(fabric, beat, g.bus_bytes, np.minimum(g.out_bytes, g.bus_bytes))
        + Area(8 * beat * (g.head_par - 1) * fabric.mux)
    )
    return shell + (arrays + unit).times(g.head_par)
