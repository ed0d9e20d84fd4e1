"""The RTL of a design, and how a job lies in its memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Fpga
from dse.core.formats import Format
from dse.core.hardware import Argument, Hardware, Job, Region
from dse.kernels import shared
from dse.kernels.shared.area import small_memory
from dse.kernels.shared.arithmetic import round_up
from dse.kernels.shared.fabric import FABRICS
from dse.kernels.shared.sources import FILLER, package, rtl_files
from dse.kernels.softmax.geometry import Core
from dse.kernels.softmax.shell import Geometry

_RTL = Path(__file__).parent / "rtl"


def core_files(g: Core, device: Fpga, **more: int) -> dict[str, bytes]:
    """The `softmax` package, with `more` sizes in it, and the modules of softmax_core."""
    units, fabric = g.units, FABRICS[device.family]
    names = (
        "partial_sums online lead beats power_bits weight_bits total_bits inverse_bits out_bits "
        "signed weight_latency inverse_latency probability_latency"
    )
    sizes: dict[str, Any] = {name: getattr(g, name) for name in names.split()} | g.timing()
    sizes |= {
        "power_frac": units.arithmetic.power_frac,
        "peak_memory": str(small_memory(fabric, g.peak_buffer[0])),
        "sum_memory": str(small_memory(fabric, g.sum_buffer[0])),
    }
    return (
        package("softmax", "The sizes of this design's softmax.", **sizes, **more)
        | units.modules()
        | rtl_files(_RTL, "softmax", "marks tree peak sum buffer core")
    )


def hardware(g: Geometry, device: Fpga, streams: bool) -> Hardware:
    units = g.core.units
    length = g.core.arithmetics.length
    lanes = g.core.lanes
    a = units.arithmetic
    sizes = {name: getattr(g, name) for name in ("in_bits", "in_bytes", "out_bytes")}
    if not streams:
        sizes |= {name: getattr(g, name) for name in ("bus_bytes", "in_stride", "out_stride")}
        sizes |= {
            "length": length,
            "addr_bits": device.address_bits,
            "outstanding": shared.OUTSTANDING,
        }
    modules = "fifo ram delay widen credit_fifo" + f" {shared.MOVERS} span_writer rows" * (
        not streams
    )
    sources = (
        rtl_files(shared.RTL, "dse", modules)
        | core_files(g.core, device, **sizes)
        | units.power.module("softmax_power", f"A logit times log2(e), as {a.power}.", a.power.bits)
        | rtl_files(_RTL, "softmax", "unit" if streams else "unit engine")
    )
    usage = (
        f"A logit is a signed {a.in_bits}-bit integer, x·2^{a.in_frac}, in {8 * g.in_bytes} bits. "
        "The most negative of those marks a masked logit, whose probability is zero. "
        f"A probability is `{a.out}`, in {8 * g.out_bytes} bits. "
    )
    scales = {"x": 2.0**-a.in_frac, "y": 2.0**-a.out.frac}
    if streams:
        usage += (
            f"A beat carries {lanes} of a row's values, lowest bits first, and a row may take up "
            f"to {g.core.beats} beats. Mask the spare lanes of its last one."
        )
        widths = (8 * lanes * int(g.in_bytes), 8 * lanes * int(g.out_bytes))
        return Hardware(
            "softmax_unit", sources, usage, stream_bits=widths, framed=False, scales=scales
        )
    usage += (
        f"Both arrays are little-endian and start at a multiple of {g.bus_bytes} bytes. Whatever "
        f"the length, a row starts every {g.in_stride} bytes in x and every {g.out_stride} in y."
    )
    arguments = [
        Argument("x", "address of the logits", bits=64),
        Argument("y", "address of the probabilities", bits=64),
        Argument("rows", "1 to 16,777,215"),
        Argument("length", f"of a row, 1 to {length}", default=length),
    ]
    return Hardware(
        "softmax_engine",
        sources,
        usage,
        arguments=arguments,
        driver=_RTL.with_name("driver.py.j2"),
        bus_bits=8 * g.bus_bytes,
        scales=scales,
    )


def regions(g: Geometry, shape: tuple[int, ...], streams: bool) -> tuple[Region, Region]:
    a, (rows, length) = g.core.units.arithmetic, shape
    widths = (g.in_stride // g.in_bytes, g.out_stride // g.out_bytes)
    if streams:
        widths = (round_up(length, g.core.lanes),) * 2
    x = Region(0, shape, Format(a.in_bits, signed=True).storage, (rows, int(widths[0])))
    return x, Region(round_up(x.end, 4096), shape, a.out.storage, (rows, int(widths[1])))


def job(g: Geometry, logits: NDArray[Any], streams: bool) -> Job:
    a = g.core.units.arithmetic
    x, y = regions(g, logits.shape, streams)
    memory = np.full(y.end, FILLER, np.uint8)
    arguments = {"x": x.address, "y": y.address, "rows": len(logits), "length": logits.shape[1]}
    if streams:
        memory[: x.end].view(x.dtype)[...] = -(1 << a.in_bits - 1)
        arguments = x.as_stream("in", g.core.lanes) | y.as_stream("out", g.core.lanes)
    x.view(memory)[...] = a.quantised(logits)
    return Job(memory, arguments, lambda after: a.out.decode(y.view(after)))
