"""The RTL of a design, and how a job lies in its memory."""

from pathlib import Path

import numpy as np

from dse.core.devices import Fpga
from dse.core.hardware import Argument, Hardware, Job, Region
from dse.core.kernel import Inputs
from dse.kernels import shared
from dse.kernels.gemm.geometry import STORE_QUEUE, Geometry
from dse.kernels.gemm.resources import bias_style
from dse.kernels.gemm.workload import BIAS, Arithmetic, GemmWorkload
from dse.kernels.shared.arithmetic import round_up
from dse.kernels.shared.sources import FILLER, rtl_files

_RTL = Path(__file__).parent / "rtl"
_SHARED = f"fifo ram delay {shared.MOVERS} tile_axis tile_rows"
_CORE = """
    pe pack drain skew transpose column array sequencer sum_flow
    held_column held_array held_sequencer walker rotator weight_flow input_flow
    operand_buffer result_buffer core
"""
_SIZES = "rows cols pack tile_m tile_k tile_n bus_bytes buffers bits c_bits size_bits b_row_words"


def core_files() -> dict[str, bytes]:
    return rtl_files(_RTL, "gemm", _CORE)


def hardware(workload: Arithmetic, geometry: Geometry, device: Fpga) -> Hardware:
    g = geometry
    parameters: dict[str, int | str] = {
        "DATAFLOW": int(g.flow),
        **{name.upper(): int(getattr(g, name)) for name in _SIZES.split()},
        **g.parameters(),
        "SIGNED": int(workload.operand.kind == "i"),
        "ADDR_BITS": device.address_bits,
        "OUTSTANDING": shared.OUTSTANDING,
        "STORE_QUEUE": STORE_QUEUE,
    }
    arguments = [
        *(Argument(name, f"address of {name.upper()}", bits=64) for name in "abc"),
        Argument("m", "rows of A and C, 1 to 16,777,215"),
        Argument("k", "columns of A and rows of B, 1 to 65,535"),
        Argument("n", "columns of B and C, 1 to 16,777,215"),
        Argument("tile_m", f"tile along M, 1 to {g.tile_m}", default=g.tile_m),
        Argument("tile_k", f"tile along K, 1 to {g.tile_k}", default=g.tile_k),
        Argument("tile_n", f"tile along N, 1 to {g.tile_n}", default=g.tile_n),
    ]
    usage = (
        f"It computes C = A·B. A (M × K) and B (K × N) hold `{workload.operand}`, and C (M × N) "
        f"holds `{workload.result}`. Each is row-major and little-endian. It starts, and "
        f"each of its rows starts, at a multiple of {g.bus_bytes} bytes: rows are padded to that. "
        "The padding of A and B may hold anything, and that of C is not written."
    )
    settings = g.stage.settings if g.stage else {}
    optional = [
        Argument("bias", "address of the bias", bits=64),
        Argument("shift", "0 to 63", default=settings.get("shift", 0)),
        Argument("relu", "0 to 1; 1 makes negative results zero", default=settings.get("relu", 0)),
        Argument("multiplier", "0 to 32,767", default=settings.get("multiplier", 0)),
    ]
    used = 0
    if g.stage:
        scales = g.stage.scale is not None
        used, style = 3 + scales, f'"{bias_style(g, device)}"'
        parameters |= {"REQUANTIZES": 1, "SCALES": int(scales), "BIAS_STYLE": style}
        usage += (
            f"\n\nWhat it stores is (A·B + bias){' × `multiplier`' * scales} / 2^`shift`, rounded "
            f"with halves going up, and saturated. The bias is one such row of N `{BIAS}`."
        )
    sources = rtl_files(shared.RTL, "dse", _SHARED) | core_files()
    sources |= rtl_files(_RTL, "gemm", "loader storer requantize output_stage engine")
    return Hardware(
        "gemm_engine",
        sources,
        usage,
        parameters,
        arguments + optional[:used],
        unused=optional[used:],
        driver=_RTL.with_name("driver.py.j2"),
        bus_bits=8 * g.bus_bytes,
    )


def regions(workload: GemmWorkload, bus_bytes: int) -> dict[str, Region]:
    """The inputs and C in turn, each from the start of a 4 KB page, as allocators place them."""
    w, placed, address = workload, {}, 0
    arrays = [("a", w.m, w.k, w.operand), ("b", w.k, w.n, w.operand)]
    arrays += [("bias", 1, w.n, BIAS)] if w.output_stage else []
    for name, rows, cols, dtype in (*arrays, ("c", w.m, w.n, w.result)):
        padded = round_up(cols * dtype.itemsize, bus_bytes) // dtype.itemsize
        placed[name] = Region(address, (rows, cols), dtype, (rows, padded))
        address = round_up(placed[name].end, 4096)
    return placed


def job(workload: GemmWorkload, geometry: Geometry, inputs: Inputs) -> Job:
    placed = regions(workload, geometry.bus_bytes)
    memory = np.full(placed["c"].end, FILLER, np.uint8)
    for name, values in inputs.items():
        placed[name].view(memory)[...] = values
    arguments = (
        {name: region.address for name, region in placed.items()}
        | {axis: getattr(workload, axis) for axis in "mkn"}
        | {f"tile_{axis}": getattr(geometry, f"tile_{axis}") for axis in "mkn"}
        | (geometry.stage.settings if geometry.stage else {})
    )
    return Job(memory, arguments, lambda after: placed["c"].view(after).copy())
