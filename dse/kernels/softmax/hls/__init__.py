"""The HLS of a design: these headers, its sizes, and its traced arithmetic."""

from pathlib import Path
from typing import TYPE_CHECKING

from dse.core.hardware import Hls
from dse.core.space import Params
from dse.kernels.shared.sources import config_header, headers
from dse.kernels.softmax.geometry import Core
from dse.kernels.softmax.workload import NORMALIZERS

if TYPE_CHECKING:
    from dse.kernels.softmax.kernel import Softmax

_FOLDER = Path(__file__).parent
_SIZES = "lanes partial_sums beats power_bits weight_bits total_bits inverse_bits out_bits"
_DEPTHS = "peak_beats peak_rows sum_beats sum_rows"


def functions_header(name: str, namespace: str, *functions: str) -> dict[str, bytes]:
    lines = [
        "// This design's arithmetic.\n#pragma once\n\n#include <ap_int.h>\n",
        f"namespace {namespace} {{\n",
        *functions,
        f"}}  // namespace {namespace}\n",
    ]
    return {name: "\n".join(lines).encode()}


def core_files(g: Core) -> dict[str, bytes]:
    """`softmax_core.hpp`, and what it includes."""
    a, timing = g.units.arithmetic, g.timing()
    [config] = config_header(
        "softmax",
        normalize=NORMALIZERS.index(a.normalize),
        signed=a.signed,
        power_frac=a.power_frac,
        **{name: getattr(g, name) for name in _SIZES.split()},
        **{name: timing[name] for name in _DEPTHS.split()},
    ).values()
    files = {name: text for name, text in headers(_FOLDER).items() if name != "softmax.hpp"}
    units = functions_header("softmax_units.hpp", "softmax", *g.units.functions())
    return files | units | {"softmax_config.hpp": config}


def sources(kernel: "Softmax", params: Params) -> Hls:
    g = kernel.geometry(params)
    units = g.core.units
    config = config_header(
        "softmax",
        length=g.core.arithmetics.length,
        **{name: getattr(g, name) for name in ("in_bits", "in_bytes", "out_bytes")},
        bus_bits=8 * g.bus_bytes,
        in_stride=g.in_stride // g.bus_bytes,
        out_stride=g.out_stride // g.bus_bytes,
    )
    power = units.power.function("to_power", f"A logit times log2(e), as {units.arithmetic.power}.")
    own = config | headers(_FOLDER) | functions_header("softmax_power.hpp", "softmax", power)
    return Hls(own | core_files(g.core), written=("y",))
