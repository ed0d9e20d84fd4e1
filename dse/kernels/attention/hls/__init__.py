"""The HLS of a design: these headers, its sizes, the GEMM's array and the softmax's core."""

from pathlib import Path
from typing import TYPE_CHECKING

from dse.core.hardware import Hls
from dse.core.space import Params
from dse.kernels.attention.geometry import scaler
from dse.kernels.gemm import hls as gemm
from dse.kernels.shared.sources import config_header, headers
from dse.kernels.softmax import hls as softmax

if TYPE_CHECKING:
    from dse.kernels.attention.kernel import Attention

_FOLDER = Path(__file__).parent
_SIZES = "rows cols head_par qk_bits v_bits score_bits context_bits qk_bytes v_bytes out_bytes"
_STRIDES = "q_stride k_stride v_stride out_stride"


def sources(kernel: "Attention", params: Params) -> Hls:
    g = kernel.geometry(params)
    config = config_header(
        "attention",
        **{name: getattr(g.workload, name) for name in ("tokens", "head_dim", "context")},
        **{name: getattr(g, name) for name in _SIZES.split()},
        q_group=g.scores.group,
        bus_bits=8 * g.bus_bytes,
        **{name: getattr(g, name) // g.bus_bytes for name in _STRIDES.split()},
    )
    doc = f"A score as a power, {g.units.arithmetic.power}."
    scale = scaler(g.units, int(g.score_bits)).function("to_power", doc)
    files = (
        config
        | headers(_FOLDER)
        | softmax.functions_header("attention_scale.hpp", "attention", scale)
        | softmax.core_files(g.softmax)
        | {"gemm_array.hpp": (gemm.FOLDER / "gemm_array.hpp").read_bytes()}
    )
    return Hls(files, written=("y",))
