"""The `model` fidelity's cycles, traffic and bound."""

from functools import cached_property
from typing import Any

import numpy as np

from dse.core.devices import WORD
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import for_each
from dse.kernels.shared.traffic import Flow, longest
from dse.kernels.stencil import pipeline
from dse.kernels.stencil.geometry import Geometry

# The bounds, in the order of `Estimate.busy`.
ADVICE = {
    "compute": "The engines take longest. Raise par, row_par, tap_par or chain.",
    "read": "Reading takes longest. A wider bus, larger tiles or a longer chain helps.",
    "write": "Writing takes longest. A wider bus, a narrower out_dtype or a longer chain helps.",
    "latency": "Waiting for memory takes longest. Wider strips and a longer chain hide that.",
}


class StreamEstimate(Flow):
    """Exact: nothing holds the raster up once it has started."""

    def __init__(self, g: Geometry) -> None:
        z, y, x = g.recipe.zyx
        lines = (g.z_lead + z.extent + g.z_trail * (not z.loss)) * (
            g.y_lead + y.extent + g.y_trail * (not y.loss)
        )
        beats = ceil_div(g.x_lead + x.extent + g.x_trail * (not x.loss), g.par)
        line = (beats - 1) * g.fold
        period = line + np.maximum(g.fold, np.maximum(4 - beats, 1))
        stored = g.block_rows * ceil_div(x.extent, g.par) + 6 if g.replay_blocks else 0
        shift = g.x_trail % g.par
        spills = (shift > 0) & (shift + (x.extent - g.chain * x.loss - 1) % g.par < g.par)
        self.least_cycles = stored + (lines - 1.0) * period + line + g.depth + spills + 4


class Estimate(Flow):
    """Of the memory shell."""

    def __init__(self, g: Geometry) -> None:
        z, y, x = g.recipe.zyx
        # Where the grid shrinks, the last pass stands for all, so that this stays a lower bound.
        planes, rows, cols = (axis.extent - g.recipe.steps * axis.loss for axis in g.recipe.zyx)
        strips, groups = ceil_div(cols, g.tile_cols), ceil_div(rows, g.row_par * g.tile_rows)
        last = np.minimum(rows - (groups - 1) * g.row_par * g.tile_rows, g.tile_rows)
        lines = (groups - 1) * g.tile_rows + last + groups * (g.y_lead + g.y_trail)
        lines = lines * 1.0 * (g.z_lead + planes + g.z_trail) * g.passes
        leads = g.x_lead * strips if x.wraps else np.minimum(g.x_lead, g.tile_cols) * (strips - 1)
        cells = cols + leads + strips * g.x_trail
        compute = lines * np.maximum(np.maximum(cells / g.par, strips) * g.fold, 3 * strips)
        loaded_planes = planes + (g.z_lead + g.z_trail) * z.wraps
        tiles = ceil_div(rows, g.tile_rows)
        loaded_rows = rows + (tiles - 1 + y.wraps) * np.minimum(g.y_lead, g.tile_rows)
        loads = loaded_rows * 1.0 * loaded_planes * g.passes
        read = loads * np.maximum((cols + leads) * g.in_bytes / g.bus_bytes, strips)
        written = (
            planes * rows * 1.0 * g.passes * np.maximum(cols * g.out_bytes / g.bus_bytes, strips)
        )
        shared, waits = (read + written) * (WORD / g.rate), 2.0 * g.latency * g.passes
        self._geometry = g
        self.busy = (
            compute,
            np.maximum(read, shared * (read >= written)),
            np.maximum(written, shared * (read < written)),
            np.maximum(waits, loads * strips * (g.latency / OUTSTANDING)),
        )
        self.least_cycles = np.floor(longest(*self.busy))
        self.least_bytes = np.floor(read + written) * g.bus_bytes

    @cached_property
    def _detailed(self) -> Any:
        return for_each(pipeline.estimate, self._geometry.plans(), outputs=2)

    @property
    def cycles(self) -> Any:
        return np.maximum(self.least_cycles, self._detailed[0])

    @property
    def dram_bytes(self) -> Any:
        return np.maximum(self.least_bytes, self._detailed[1])
