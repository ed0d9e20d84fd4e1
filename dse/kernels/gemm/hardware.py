"""The RTL of a design, and how a job lies in its memory."""

from pathlib import Path

import numpy as np

from dse.core.devices import Fpga
from dse.core.hardware import Argument, Hardware, Job, Region
from dse.core.kernel import Inputs
from dse.kernels import shared
from dse.kernels.gemm.geometry import STORE_QUEUE, Geometry
from dse.kernels.gemm.workload import GemmWorkload
from dse.kernels.shared.arithmetic import round_up
from dse.kernels.shared.sources import FILLER, rtl_files

_RTL = Path(__file__).parent / "rtl"
_SHARED = f"fifo ram delay {shared.MOVERS} tile_axis tile_rows"
_CORE = "pe column array transpose operand_buffer result_buffer sequencer core"
_SIZES = "rows cols tile_m tile_k tile_n bus_bytes buffers bits c_bits size_bits"


def core_files() -> dict[str, bytes]:
    return rtl_files(_RTL, "gemm", _CORE)


def hardware(workload: GemmWorkload, geometry: Geometry, device: Fpga) -> Hardware:
    g = geometry
    parameters = {name.upper(): int(getattr(g, name)) for name in _SIZES.split()} | {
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
    sources = rtl_files(shared.RTL, "dse", _SHARED) | core_files()
    sources |= rtl_files(_RTL, "gemm", "loader storer engine")
    return Hardware("gemm_engine", sources, usage, parameters, arguments, 8 * g.bus_bytes)


def regions(workload: GemmWorkload, bus_bytes: int) -> dict[str, Region]:
    """A, B and C in turn, each from the start of a 4 KB page, as allocators place them."""
    w, placed, address = workload, {}, 0
    for name, rows, cols in (("a", w.m, w.k), ("b", w.k, w.n), ("c", w.m, w.n)):
        dtype = w.result if name == "c" else w.operand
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
    )
    return Job(memory, arguments, lambda after: placed["c"].view(after).copy())
