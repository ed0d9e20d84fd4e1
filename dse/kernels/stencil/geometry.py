"""The sizes that follow from a design. The model, the simulation and the RTL all read them here."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.kernels.shared.arithmetic import ceil_div, clog2, narrowed, round_up, tabulated
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.jit import record, records
from dse.kernels.stencil.recipe import Recipe

# What the timing depends on. Along each axis: the cells, how far the raster runs before and after
# a tile, whether it wraps round, and the cells that a step takes off.
_PER_AXIS = ("size", "lead", "trail", "wraps", "loss")
PLAN = record(
    *(f"{axis}_{name}" for axis in "zyx" for name in _PER_AXIS),
    *("tile_rows", "tile_cols", "par", "row_par", "chain", "skipped", "passes", "fold", "depth"),
    *("in_bytes", "out_bytes", "bus_bytes", "in_words", "out_words", "row_pitch", "plane_pitch"),
    *("replay_blocks", "latency", "rate"),
)


def of_rule(
    recipe: Recipe,
    design: Mapping[str, Any],
    figure: Callable[[Netlist], Any],
    table: Callable[..., Any] = tabulated,
) -> Any:
    """A figure of each design's netlist."""
    key = design["frac_bits"] * recipe.rounds, np.minimum(design["tap_par"], recipe.taps)
    return table(lambda *numbers: figure(recipe.netlist(*numbers)), *key)


class Geometry:
    """Of one design, or of columns of designs."""

    def __init__(
        self, recipe: Recipe, platform: Platform, streams: bool, design: Mapping[str, Any]
    ) -> None:
        self.recipe, self.streams, self.design = recipe, streams, design
        self.z, self.y, self.x = z, y, x = recipe.zyx
        self.par, self.row_par, self.chain = design["par"], design["row_par"], design["chain"]
        self.line_memory = design["line_memory"]
        self.tile_rows = np.minimum(design["tile_rows"], y.extent)
        self.tile_cols = np.minimum(design["tile_cols"], x.extent)
        self.passes = ceil_div(recipe.steps, self.chain)
        self.skipped = self.passes * self.chain - recipe.steps  # cores, in the first pass

        self.fold = of_rule(recipe, design, lambda rule: rule.fold)
        buffers = 3 * (z.window > 1) + 3 * (y.window > 1)
        self.core_latency = buffers + 2 + of_rule(recipe, design, lambda rule: rule.latency)
        self.depth = self.chain * self.core_latency + 1  # from the raster to its FIFO

        self.z_trail, self.y_trail, self.x_trail = (self.chain * a.reach[1] for a in recipe.zyx)
        self.z_lead = self.chain * z.reach[0] * z.wraps
        self.y_lead = self.chain * y.reach[0] * (y.wraps or narrowed(self.tile_rows < y.extent))
        self.x_lead = self.chain * x.reach[0] * (x.wraps or narrowed(self.tile_cols < x.extent))
        if streams:
            self.x_lead = round_up(self.x_lead, self.par)  # so that stored rows stay in their lanes
        span = self.x_lead + self.tile_cols
        self.line_cells = (span if x.wraps else np.minimum(span, x.extent)) + self.x_trail
        self.raster_beats = ceil_div(self.line_cells, self.par)
        self.line_beats = np.maximum(self.raster_beats, 2)
        self.plane_beats = self.line_beats * (self.y_lead + self.tile_rows + self.y_trail)

        # A stream stores a block to wrap it round: the frame once, or a smaller block twice.
        wrapping = [number for number, axis in enumerate(recipe.axes) if axis.wraps]
        self.replay_blocks = (2 if wrapping[0] else 1) if streams and wrapping else 0
        self.block_rows = z.extent * y.extent if z.wraps else y.extent if y.wraps else 1

        self.in_bytes, self.out_bytes = recipe.cell.storage.itemsize, recipe.out.storage.itemsize
        self.bus_bytes = design["bus_bits"] // 8
        per_word = np.maximum(self.bus_bytes // min(self.in_bytes, self.out_bytes), 1)
        self.row_pitch = round_up(x.extent, per_word)
        self.plane_pitch = self.row_pitch * y.extent
        # Engines take turns on the bus, so each holds two rows: one in use, and one on its way.
        spans = 2 + self.line_cells // x.extent if x.wraps else 1
        self.in_words = self._queue(self.line_cells * self.in_bytes, spans)
        self.out_words = self._queue(self.tile_cols * self.out_bytes, 0)
        self.latency, self.rate = platform.latency, platform.rate(design["bus_bits"])

    @property
    def size_bits(self) -> Any:
        """For a row's bytes, on the memory shell."""
        row_bytes = np.maximum(self.line_cells * self.in_bytes, self.tile_cols * self.out_bytes)
        return clog2(np.maximum(row_bytes, 4 * self.bus_bytes) + 1)

    def _queue(self, row_bytes: Any, spans: Any) -> Any:
        words = ceil_div(row_bytes, self.bus_bytes) + 2 * spans
        return np.where(self.row_par > 1, 1 << clog2(np.maximum(2 * words, 8)), 2)

    @cached_property
    def coord_bits(self) -> Any:
        """Holds any position, and the sums of positions and sizes that the walkers form."""
        along_z = self.z_lead + self.z.extent + self.z_trail
        along_y = self.y_lead + self.y.extent + self.y_trail + self.row_par * self.tile_rows
        along_x = self.x_lead + self.x.extent + self.x_trail + 2 * self.par + self.x.window
        return clog2(np.maximum(np.maximum(along_z, along_y), along_x) + 2) + 1

    def plans(self) -> NDArray[Any]:
        values = vars(self).copy()
        for name, axis in zip("zyx", self.recipe.zyx, strict=True):
            values |= {f"{name}_size": axis.extent, f"{name}_wraps": axis.wraps}
            values[f"{name}_loss"] = axis.loss
        return records(PLAN, values)
