"""The values to search, the defaults, and the structures that cannot be built."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dse.core.space import Columns
from dse.kernels.shared import bus_rule, bus_widths
from dse.kernels.shared.arithmetic import ceil_div, clog2, floor_power_of_two, tabulated
from dse.kernels.shared.fabric import FABRICS

if TYPE_CHECKING:
    from dse.kernels.stencil.kernel import Stencil

_BLOCK_BITS = 16 << 10  # in the smaller of the block RAMs
_URAM_BITS = 288 << 10


def _parts(extent: int, counts: Iterable[int], least: int = 1) -> list[int]:
    """The sizes that cut an extent into those numbers of parts."""
    sizes = {ceil_div(extent, count) for count in counts}
    return sorted(size for size in sizes if size >= min(least, extent))


def ranges(stencil: "Stencil") -> dict[str, list[Any]]:
    r, device, streams = stencil.recipe, stencil.platform.device, stencil.streams
    z, y, x = r.zyx
    stored = x.extent * r.cell.bits * (y.window - 1 + (z.window - 1) * y.extent)
    memories = ["block"] + ["distributed"] * bool(FABRICS[device.family].lut_ram)
    needed = stencil.needed_frac_bits
    return {
        "par": [n for n in (*range(1, 17), 20, 24, 32, 48, 64) if n <= x.extent],
        "row_par": [n for n in (1, 2, 3, 4) if n == 1 or (not streams and 8 * n <= y.extent)],
        "tap_par": _parts(r.taps, (1, 2, 3, 4, 6, 9, 16, 32, r.taps)),
        "tile_rows": _parts(y.extent, [1] if streams else (1, 2, 3, 4, 8, 16, 32), least=8),
        "tile_cols": _parts(x.extent, [1] if streams or not stored else (1, 2, 4, 8, 16), least=32),
        "chain": [r.steps]
        if streams
        else [n for n in _parts(r.steps, range(1, r.steps + 1)) if n <= 32],
        "line_memory": memories + ["ultra"] * (device.uram > 0 and stored >= _URAM_BITS),
        "frac_bits": list(range(max(needed - 8, 0), min(needed + 2, 60) + 1)) if r.rounds else [0],
        "bus_bits": [32] if streams else bus_widths(device),
    }


def complete(stencil: "Stencil", given: Columns) -> Columns:
    r, device, streams = stencil.recipe, stencil.platform.device, stencil.streams
    z, y, x = r.zyx
    row_par = given.get("row_par", np.array(1))
    chain = given.get("chain", np.array(min(r.steps, 256) if streams else 1))
    frac_bits = given.get("frac_bits", np.array(stencil.needed_frac_bits))

    def affordable(places: int, tap_par: int, lanes: int) -> bool:
        cost = stencil.rule_cost(r.netlist(places, tap_par)).times(lanes)
        return bool(
            cost.dsp <= device.dsp and cost.lut <= device.lut / 2 and cost.ff <= device.ff / 2
        )

    def most_taps(places: int, lanes: int) -> int:
        tap_par = r.taps
        while tap_par > 1 and not affordable(places, tap_par, lanes):
            tap_par = ceil_div(tap_par, 2)
        return tap_par

    engines = row_par * chain
    is_light = tabulated(lambda places, n: affordable(places, r.taps, 16 * n), frac_bits, engines)
    par = given.get("par", np.where(is_light, min(4, x.extent), 1))

    # Tiles are as large as a quarter of the block RAM allows.
    room = np.maximum(device.bram * _BLOCK_BITS // 4 // (r.cell.bits * engines), 64)
    lines = 16 * (z.window - 1) + z.window * (y.window - 1) + 4 * (row_par > 1)
    fitting = ceil_div(
        x.extent, ceil_div(x.extent * np.maximum(lines, 1), room * (1 + x.extent * (lines == 0)))
    )
    tile_cols = given.get("tile_cols", np.array(x.extent) if streams else fitting)
    plane = np.minimum(tile_cols, x.extent) * y.extent * (z.window - 1) * (not streams)
    tile_rows = ceil_div(y.extent, np.maximum(ceil_div(plane, room * row_par), 1) * row_par)

    cell_bits = 8 * max(r.cell.storage.itemsize, r.out.storage.itemsize)
    useful = np.clip(
        2 << clog2(par * row_par * cell_bits), 32, floor_power_of_two(device.port_bits)
    )
    defaults = {
        "par": par,
        "row_par": row_par,
        "tile_rows": tile_rows,
        "tile_cols": tile_cols,
        "chain": chain,
        "line_memory": np.array("block"),
        "frac_bits": frac_bits,
        "bus_bits": np.array(32) if streams else useful,
    }
    if "tap_par" not in given:
        defaults["tap_par"] = tabulated(most_taps, frac_bits, par * engines)
    return defaults | given


def rules(stencil: "Stencil", designs: Columns) -> Iterable[tuple[Any, str]]:
    r, device = stencil.recipe, stencil.platform.device
    _, y, x = r.zyx
    if stencil.streams:
        yield designs["chain"] == r.steps, f"on a stream, chain must equal steps, {r.steps}"
        yield designs["row_par"] == 1, "a stream brings one row at a time, so row_par must be 1"
        yield (
            (designs["tile_rows"] >= y.extent) & (designs["tile_cols"] >= x.extent),
            f"a stream has no tiles or strips: they must cover its {y.extent}×{x.extent} cells",
        )
    else:
        yield designs["chain"] <= r.steps, f"chain is more than steps, {r.steps}"
        yield designs["row_par"] <= y.extent, f"row_par is more than the grid's {y.extent} rows"
        yield bus_rule(designs, device)
    for style, present in (("ultra", device.uram), ("distributed", FABRICS[device.family].lut_ram)):
        if not present:
            yield designs["line_memory"] != style, f"{device.name} has no {style} RAM"
