"""The HLS of a design: these headers, and its sizes."""

from pathlib import Path

from dse.core.hardware import Hls
from dse.kernels.gemm.geometry import Geometry
from dse.kernels.gemm.workload import Arithmetic
from dse.kernels.shared.sources import config_header, headers

FOLDER = Path(__file__).parent


def sources(workload: Arithmetic, g: Geometry) -> Hls:
    sizes = "rows cols pack tile_m tile_k tile_n buffers group bits sum_bits"
    config = config_header(
        "gemm",
        dataflow=g.flow,
        **{name: getattr(g, name) for name in sizes.split()},
        signed=workload.operand.kind == "i",
        out_bits=8 * g.out_bytes,
        bus_bits=8 * g.bus_bytes,
        scales=bool(g.stage and g.stage.scale),
    )
    return Hls(config | headers(FOLDER), written=("c",))
