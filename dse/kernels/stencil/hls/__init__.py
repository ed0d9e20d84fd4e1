"""The HLS of a design: these headers, its sizes, and its rule."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.core.errors import SpecError
from dse.core.hardware import Hls
from dse.core.space import Params
from dse.kernels.shared.arithmetic import ceil_div, round_up
from dse.kernels.shared.circuit import cpp
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import Netlist, widest_sum
from dse.kernels.shared.sources import config_header, headers, rendered
from dse.kernels.stencil import hardware
from dse.kernels.stencil.geometry import Geometry

if TYPE_CHECKING:
    from dse.kernels.stencil.kernel import Stencil

FOLDER = Path(__file__).parent
_STORAGE = {"block": "bram", "distributed": "lutram", "ultra": "uram"}
_MOST_BEAT_BITS = 4096


def sources(stencil: "Stencil", params: Params) -> Hls:
    g, r = stencil.geometry(params), stencil.recipe
    if g.streams and (bits := 8 * g.par * max(g.in_bytes, g.out_bytes)) > _MOST_BEAT_BITS:
        raise SpecError(f"a beat has {bits} bits, and HLS takes {_MOST_BEAT_BITS}; lower par")
    places = params["frac_bits"] * r.rounds
    rule = r.netlist(places, widest_sum(r.integer(places)))  # HLS folds it, given the II
    files = _config(g, rule) | _rule_header(g, rule) | headers(FOLDER)
    memory, stream = files.pop("stencil_memory.hpp"), files.pop("stencil_stream.hpp")
    files["stencil.hpp"] = stream if g.streams else memory
    return Hls(files, written=() if g.streams else ("y", "scratch"))


def _config(g: Geometry, rule: Netlist) -> dict[str, bytes]:
    r, products = g.recipe, sum(node.op == "multiply" for node in rule.nodes)
    in_bits, out_bits = 8 * g.in_bytes, 8 * g.out_bytes
    shell: dict[str, Any]
    if g.streams:
        tile_cols, in_part, out_part = g.tile_cols, r.cell.bits, out_bits
        shell = {"in_bits": in_bits, "block_rows": g.block_rows, "blocks": g.replay_blocks}
    else:
        # A pointer cannot write part of a word, so no two strips may share one.
        tile_cols = min(round_up(g.tile_cols, ceil_div(g.bus_bytes, g.out_bytes)), g.x.extent)
        in_part, out_part = min(in_bits, 8 * g.bus_bytes), min(out_bits, 8 * g.bus_bytes)
        shell = {
            "axes": len(r.shape),
            "bus_bits": 8 * g.bus_bytes,
            "row_pitch": g.row_pitch,
            "least_length": hardware.least_length(g),
            "most_length": r.shape[0],
        }
    config = config_header(
        "stencil",
        **{name: getattr(g, name) for name in ("par", "row_par", "chain", "skipped", "fold")},
        multipliers=max(ceil_div(products * g.par * g.row_par, g.fold), 1),
        tile_rows=g.tile_rows,
        tile_cols=tile_cols,
        coord_bits=g.coord_bits + 1,
        in_part_bits=in_part,
        in_parts=1 if g.streams else in_bits // in_part,
        out_part_bits=out_part,
        out_parts=out_bits // out_part,
        **shell,
    )
    config["config.hpp"] += f"\n#define STENCIL_LINE_MEMORY {_STORAGE[g.line_memory]}\n".encode()
    return config


def _rule_header(g: Geometry, rule: Netlist) -> dict[str, bytes]:
    r, first = g.recipe, 3 - len(g.recipe.shape)

    def source(node: Node) -> str:
        if node.op == "index":
            return f"index.{'zyx'[first + node.data]}"
        pairs = zip((0,) * first + node.data, r.zyx, strict=True)
        return "window" + "".join(f"[{at + axis.reach[0] - axis.anchor}]" for at, axis in pairs)

    axes = [
        {
            "name": name.upper(),
            "axis": axis,
            "lead": int(getattr(g, f"{name}_lead")),
            "trail": int(getattr(g, f"{name}_trail")),
            "fill": cpp.literal(fill),
        }
        for name, axis, fill in zip("zyx", r.zyx, [0] * first + r.fills, strict=True)
    ]
    return rendered(
        FOLDER / "rule.hpp.j2",
        axes=axes,
        cell=r.cell,
        out=r.out,
        integer=cpp.integer,
        body=cpp.body(rule, source),
    )
