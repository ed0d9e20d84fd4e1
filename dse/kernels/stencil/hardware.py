"""The RTL of a design, and how a job lies in its memory."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Fpga
from dse.core.hardware import Argument, Hardware, Job, Region
from dse.kernels import shared
from dse.kernels.shared.area import small_memory
from dse.kernels.shared.arithmetic import ceil_div, round_up
from dse.kernels.shared.circuit import verilog
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import FABRICS
from dse.kernels.shared.sources import FILLER, rendered, rtl_files
from dse.kernels.stencil.geometry import Geometry

_RTL = Path(__file__).parent / "rtl"
_CORE = "wrap edges lines core chain walker raster"
_MEMORY = f"fifo ram delay widen credit_fifo deep_fifo {shared.MOVERS} span_writer"
_MOST_PASSES = 2**31 - 1


def hardware(g: Geometry, rule: Netlist, device: Fpga) -> Hardware:
    r = g.recipe
    sources = rendered(_RTL / "stencil.sv.j2", **_package(g, rule, device))
    sources |= rtl_files(
        shared.RTL, "dse", "fifo ram delay widen credit_fifo" if g.streams else _MEMORY
    )
    sources |= _rule_module(g, rule) | rtl_files(_RTL, "stencil", _CORE)
    sizes = (" × ".join(map(str, shape)) for shape in (r.shape, r.shape_after(r.steps)))
    usage = " ".join(
        f"{name} is {size} cells of `{kind}`, each in {8 * kind.storage.itemsize} bits."
        for name, size, kind in zip(
            ("The input", "The output"), sizes, (r.cell, r.out), strict=True
        )
    )
    usage += " Fixed point is stored as its integer, and signed types are sign-extended."
    if g.streams:
        usage += (
            f" A beat carries {g.par} of a row's cells, lowest bits first. Each row starts"
            " a new beat; the rest of its last one is ignored in the input and zero in the output."
        )
        widths = (8 * g.par * g.in_bytes, 8 * g.par * g.out_bytes)
        sources |= rtl_files(_RTL, "stencil", "replay stream")
        return Hardware("stencil_stream", sources, usage, stream_bits=widths)
    usage += (
        f" Grids are row-major, little-endian and start at a multiple of {g.bus_bytes} bytes. In"
        f" all of them a row starts every {g.row_pitch} cells"
        + f" and a plane every {g.plane_pitch}"
        * (len(r.shape) == 3)
        + ", so give each the room of the input. x is never written. The scratch grid is used only "
        "when there is more than one pass."
    )
    least, skipped = least_length(g), f", less {g.skipped}" * bool(g.skipped)
    arguments = [
        Argument("x", "address of the input", bits=64),
        Argument("y", "address of the output", bits=64),
        Argument("scratch", "address of a grid for the passes between", bits=64),
        Argument("length", f"the input's first axis, {least} to {r.shape[0]}", default=r.shape[0]),
        Argument(
            "passes",
            f"1 to {_most_passes(g):,}; the steps are this times {g.chain}{skipped}",
            default=int(g.passes),
        ),
    ]
    sources |= rtl_files(_RTL, "stencil", "spans joiner inlet outlet passes engine")
    return Hardware(
        "stencil_engine",
        sources,
        usage,
        arguments=arguments,
        driver=_RTL.with_name("driver.py.j2"),
        bus_bits=8 * g.bus_bytes,
    )


def least_length(g: Geometry) -> int:
    """Below this, a boundary would repeat more often than the hardware was built for."""
    axis = g.recipe.axes[0]
    return int(min(axis.extent, max(g.chain * max(axis.reach), g.recipe.steps * axis.loss) + 1))


def _most_passes(g: Geometry) -> int:
    r = g.recipe
    return int(_MOST_PASSES if r.cell == r.out and r.shape_after(1) == r.shape else g.passes)


def _package(g: Geometry, rule: Netlist, device: Fpga) -> dict[str, Any]:
    r, first, fabric = g.recipe, 3 - len(g.recipe.shape), FABRICS[device.family]
    indexed = {node.data + first for node in rule.nodes if node.op == "index"}
    axes = {}
    for number, (name, axis) in enumerate(zip("zyx", r.zyx, strict=True)):
        lead, trail = int(getattr(g, f"{name}_lead")), int(getattr(g, f"{name}_trail"))
        fill = r.fills[number - first] if number >= first else 0
        axes[name.upper()] = {
            "mode": axis.mode.upper(),
            "before": axis.reach[0],
            "after": axis.reach[1],
            "extent": axis.extent,
            "lead": lead,
            "trail": trail,
            "turns": ceil_div(max(lead, trail), axis.extent) * axis.wraps,
            "varies": int(axis.loss > 0 or (number == first and not g.streams)),
            "indexed": int(number in indexed),
            "fill": f"{r.cell.bits}'d{fill % (1 << r.cell.bits)}",
        }
    numbers: list[tuple[str, Any, str]] = [
        ("AXES", len(r.shape), ""),
        ("PAR", g.par, ""),
        ("ROW_PAR", g.row_par, ""),
        ("CHAIN", g.chain, ""),
        ("SKIPPED", g.skipped, "cores that the first pass does not use"),
        ("FOLD", g.fold, "cycles for each beat"),
        ("CORE_LATENCY", g.core_latency, ""),
        ("CELL_BITS", r.cell.bits, str(r.cell)),
        ("CELL_BYTES", g.in_bytes, ""),
        ("OUT_BITS", r.out.bits, str(r.out)),
        ("OUT_BYTES", g.out_bytes, ""),
        ("LINE_BEATS", g.line_beats, "of a line buffer"),
        ("PLANE_BEATS", g.plane_beats, "of a plane buffer"),
    ]
    if g.streams:
        result = (1,) * first + r.shape_after(r.steps)
        numbers += [
            ("FRAME_BEATS", g.z.extent * g.y.extent * ceil_div(g.x.extent, g.par), "of input"),
            ("RASTER_BEATS", g.raster_beats, "in a line, with its halo"),
            ("REPLAY_BLOCKS", g.replay_blocks, ""),
            *zip(("RESULT_PLANES", "RESULT_ROWS", "RESULT_COLS"), result, ("",) * 3, strict=True),
        ]
        memory = "ENDS_MEMORY", small_memory(fabric, g.replay_blocks * g.block_rows)
    else:
        numbers += [
            ("ADDR_BITS", device.address_bits, ""),
            ("BUS_BYTES", g.bus_bytes, ""),
            ("OUTSTANDING", shared.OUTSTANDING, "read bursts in flight"),
            ("SIZE_BITS", g.size_bits, "for a row's bytes"),
            ("INDEX_BITS", int(g.plane_pitch * g.z.extent).bit_length(), "for a cell's number"),
            ("ROW_PITCH", g.row_pitch * (first < 2), "in cells"),
            ("PLANE_PITCH", g.plane_pitch * (first < 1), ""),
            ("IN_WORDS", g.in_words, "of each engine's queues"),
            ("OUT_WORDS", g.out_words, ""),
            ("LEAST_LENGTH", least_length(g), ""),
            ("MOST_LENGTH", r.shape[0], ""),
            ("MOST_PASSES", _most_passes(g), ""),
        ]
        memory = "QUEUE_MEMORY", small_memory(fabric, np.maximum(g.in_words, g.out_words))
    constants = [
        *(("int", name, int(value), doc) for name, value, doc in numbers),
        ("coord_t", "TILE_ROWS", int(g.tile_rows), ""),
        ("coord_t", "TILE_COLS", int(g.tile_cols), ""),
        ("bit", "OUT_SIGNED", int(r.out.signed), ""),
        ("", "LINE_MEMORY", f'"{g.line_memory}"', ""),
        ("", memory[0], f'"{memory[1]}"', ""),
    ]
    return {"coord_bits": int(g.coord_bits), "constants": constants, "axes": axes}


def _rule_module(g: Geometry, rule: Netlist) -> dict[str, bytes]:
    r, first, bits = g.recipe, 3 - len(g.recipe.shape), g.recipe.cell.bits
    held = [sum(axis.reach) + 1 for axis in r.zyx]

    def source(node: Node) -> str:
        if node.op == "index":
            return f"{node.bits}'(place_i.{'zyx'[first + node.data]})"
        pairs = zip((0,) * first + node.data, r.zyx, strict=True)
        place = [at + axis.reach[0] - axis.anchor for at, axis in pairs]
        return f"window_i[{np.ravel_multi_index(place, held, order='F') * bits}+:{bits}]"

    return rendered(
        _RTL / "stencil_rule.sv.j2",
        body=verilog.body(rule, source, r.out.bits, "clk_i, age_i, window_i, place_i"),
        cell=r.cell,
        out=r.out,
        latency=rule.latency,
        fold=rule.fold,
        window_bits=math.prod(held) * bits,
    )


def regions(g: Geometry, shape: tuple[int, ...]) -> dict[str, Region]:
    """Each from the start of a 4 KB page, as allocators place them."""
    r, placed, address = g.recipe, {}, 0
    grids = {"x": (shape, r.cell), "y": (r.shape_after(r.steps, shape), r.out)}
    if g.passes > 1:
        grids["scratch"] = (shape, r.out)
    for name, (size, kind) in grids.items():
        if g.streams:
            room = (*size[:-1], round_up(size[-1], g.par))
        else:
            room = (
                *shape[:-1],
                round_up(shape[-1], int(g.row_pitch) if len(shape) > 1 else g.bus_bytes),
            )
        placed[name] = Region(address, size, kind.storage, room)
        address = round_up(placed[name].end, 4096)
    return placed


def job(g: Geometry, cells: NDArray[Any]) -> Job:
    placed = regions(g, cells.shape)
    x, y = placed["x"], placed["y"]
    memory = np.full(round_up(max(region.end for region in placed.values()), 128), FILLER, np.uint8)
    x.view(memory)[...] = cells
    if g.streams:
        arguments = x.as_stream("in", g.par) | y.as_stream("out", g.par)
    else:
        arguments = {"scratch": 0} | {name: region.address for name, region in placed.items()}
        arguments |= {"length": len(cells), "passes": int(g.passes)}
    return Job(memory, arguments, lambda after: g.recipe.out.decode(y.view(after).copy()))
