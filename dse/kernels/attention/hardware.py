"""The RTL of a design, and how a job lies in its memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Fpga
from dse.core.formats import Format
from dse.core.hardware import Argument, Hardware, Job, Region
from dse.core.kernel import Inputs
from dse.kernels import shared
from dse.kernels.attention import data
from dse.kernels.attention.geometry import Geometry, scaler
from dse.kernels.gemm import hardware as gemm
from dse.kernels.shared.arithmetic import round_up
from dse.kernels.shared.sources import FILLER, package, rtl_files
from dse.kernels.softmax import hardware as softmax

_RTL = Path(__file__).parent / "rtl"
_SHARED = f"fifo ram delay widen credit_fifo {shared.MOVERS} span_writer rows tile_axis"
_SIZES = (
    "rows cols head_par qk_bits v_bits score_bits qk_bytes v_bytes p_bytes out_bytes bus_bytes "
    "q_stride k_stride v_stride out_stride size_bits"
)
_ARRAYS = {"q": "Q", "k": "K, transposed", "v": "V, if it is used", "y": "the output"}
_USAGE = """\
Arrays are little-endian integers, and start at a multiple of {g.bus_bytes} bytes. K is \
transposed. Q and K must fit {g.qk_bits} bits, and V {g.v_bits}. With fewer tokens, the strides \
stay the same.

A real value is its integer times the scale. These scales suit the workload's data. For other \
data, choose them so that scale(q) · scale(k) · log2(e) / sqrt(head_dim) = 2^({unshifted} - shift).

| Array | A head | Type | Bytes to the next row | To the next head | Scale |
|---|---|---|---|---|---|"""


def scales(g: Geometry, inputs: Inputs) -> dict[str, float]:
    """The real value of 1 in each array."""
    qk, place = data.Scales.of(inputs, g.qk_bits), 2.0**-g.units.arithmetic.out.frac
    if not g.workload.context:
        return {"q": qk.q, "k": qk.k, "y": place}
    v = data.unit(inputs["v"], g.v_bits)
    return {"q": qk.q, "k": qk.k, "v": v, "y": v * place}


def shift(g: Geometry, inputs: Inputs) -> int:
    return data.Scales.of(inputs, g.qk_bits).shift(g.units.arithmetic.power_frac)


def hardware(g: Geometry, device: Fpga, inputs: Inputs) -> Hardware:
    w, a, found = g.workload, g.units.arithmetic, scales(g, inputs)
    sizes: dict[str, Any] = {name: getattr(g, name) for name in _SIZES.split()}
    sizes |= {"tokens": w.tokens, "head_dim": w.head_dim, "context": w.context}
    sizes |= {"addr_bits": device.address_bits, "outstanding": shared.OUTSTANDING}
    for prefix, core in (("s", g.scores), ("c", g.context)):
        sizes |= {f"{prefix}_{name}": value for name, value in core.parameters().items()}
    doc = "This design's sizes. S_ marks the core for the scores, and C_ that for the context."
    scale = scaler(g.units, int(g.score_bits))
    sources = (
        package("attention", doc, **sizes)
        | rtl_files(shared.RTL, "dse", _SHARED)
        | gemm.core_files()
        | softmax.core_files(g.softmax, device)
        | scale.module("attention_scale", f"A score as a power, {a.power}.", a.power.bits)
        | rtl_files(_RTL, "attention", "product head blocks loader engine")
    )
    arguments = [
        *(Argument(name, f"address of {what}", bits=64) for name, what in _ARRAYS.items()),
        Argument("heads", "1 to 65,535", default=w.heads),
        Argument("tokens", f"1 to {w.tokens}", default=w.tokens),
        Argument("shift", "0 to 63; it sets the scores' scale", default=shift(g, inputs)),
    ]
    layouts = [
        f"| `{name}` | {r.shape[1]} × {r.shape[2]} | `{r.dtype}` | {r.stride} | "
        f"{r.stride * r.room[1]} | {found[name]!r} |"
        for name, r in regions(g, w.heads, w.tokens).items()
    ]
    usage = "\n".join([_USAGE.format(g=g, unshifted=data.RAISED - a.power_frac), *layouts])
    return Hardware(
        "attention_engine",
        sources,
        usage,
        arguments=arguments,
        driver=_RTL.with_name("driver.py.j2"),
        bus_bits=8 * g.bus_bytes,
        scales=found,
    )


def regions(g: Geometry, heads: int, tokens: int) -> dict[str, Region]:
    """Each from the start of a 4 KB page, as allocators place them."""
    w, qk = g.workload, Format(g.qk_bits, signed=True).storage
    arrays = {
        "q": ((tokens, w.head_dim), qk, w.tokens, g.q_stride),
        "k": ((w.head_dim, tokens), qk, w.head_dim, g.k_stride),
    }
    if w.context:
        arrays["v"] = ((tokens, w.head_dim), np.dtype(f"i{g.v_bytes}"), w.tokens, g.v_stride)
        arrays["y"] = ((tokens, w.head_dim), np.dtype(f"i{g.out_bytes}"), w.tokens, g.out_stride)
    else:
        arrays["y"] = ((tokens, tokens), g.units.arithmetic.out.storage, w.tokens, g.out_stride)
    placed, address = {}, 0
    for name, (shape, dtype, rows, stride) in arrays.items():
        room = (heads, rows, int(stride) // dtype.itemsize)
        placed[name] = Region(address, (heads, *shape), dtype, room)
        address = round_up(placed[name].end, 4096)
    return placed


def operands(g: Geometry, inputs: Inputs) -> dict[str, NDArray[Any]]:
    q, k = data.Scales.of(inputs, g.qk_bits).operands(inputs)
    if not g.workload.context:
        return {"q": q, "k": k}
    return {"q": q, "k": k, "v": data.whole(inputs["v"], data.unit(inputs["v"], g.v_bits))}


def job(g: Geometry, inputs: Inputs) -> Job:
    heads, tokens, _ = inputs["q"].shape
    placed, scale = regions(g, heads, tokens), scales(g, inputs)["y"]
    memory = np.full(placed["y"].end, FILLER, np.uint8)
    for name, values in operands(g, inputs).items():
        placed[name].view(memory)[...] = values
    arguments = {"v": 0} | {name: region.address for name, region in placed.items()}
    arguments |= {"heads": heads, "tokens": tokens, "shift": shift(g, inputs)}
    return Job(memory, arguments, lambda after: placed["y"].view(after) * scale)
