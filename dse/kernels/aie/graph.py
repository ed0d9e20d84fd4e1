"""A design as an ADF graph."""

from pathlib import Path

from dse.core.graph import Graph
from dse.core.templates import Templates
from dse.kernels.aie import streams
from dse.kernels.aie.architecture import HEAP_BYTES
from dse.kernels.aie.geometry import Geometry
from dse.kernels.aie.placement import place

_ADF = Path(__file__).with_name("adf")
_TYPES = {"bf16": "bfloat16", "float32": "float"}
_ROUNDING = {"floor": "floor", "half_up": "positive_inf", "half_even": "conv_even"}


def graph(g: Geometry) -> Graph:
    w, (nodes, plios) = g.workload, place(g)
    if g.mmul.sum_bits < w.needed_bits:
        raise g.too_narrow()
    # Left alone, Vitis drops three of the nine products that emulate a float32's.
    is_emulated = w.dtype == "float32" and "bf16" in g.core.shapes
    templates = Templates(
        _ADF,
        g=g,
        w=w,
        operand=_TYPES.get(w.operand, w.operand),
        result=_TYPES.get(w.result, w.result),
        sum="accfloat" if w.is_float else f"acc{g.mmul.sum_bits}",
        rounding=_ROUNDING["half_even" if w.is_float else w.rounding],
    )
    sources = templates.render("src/config.h", "src/kernels.h", "src/kernels.cpp")
    sources["streams.py"] = Path(streams.__file__).read_bytes()
    return Graph(
        nodes,
        plios,
        g.designs["plio_bits"],
        float(g.pl_mhz),
        g.copies == 2,
        HEAP_BYTES + int(g.partial_bytes),
        g.rounds * g.passes_k,
        sources,
        templates.one("usage.md").decode(),
        ("--aie.float-accuracy=safe",) * is_emulated,
    )
