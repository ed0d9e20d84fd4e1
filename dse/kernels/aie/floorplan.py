"""Whether designs can be placed, and in how many columns.

A chain lies along a row. Its buffers go in the kernels' own tiles if they fit, and else in the
neighbours that a core can reach: the tile before it in the cascade's direction, and the one above.
"""

from typing import Any

import numpy as np

from dse.kernels.aie.architecture import SWITCH_PORTS
from dse.kernels.aie.geometry import Geometry
from dse.kernels.shared.arithmetic import ceil_div

OWN, BEFORE, ABOVE = range(3)
# Where the smaller and the larger input lie, from the most compact on. No tile gets more inputs
# than its two DMA channels. C stays in the last kernel's own tile.
HOMES = ((OWN, OWN), (BEFORE, BEFORE), (OWN, ABOVE), (BEFORE, ABOVE))


class Floorplan:
    """Chains stand above one another in *strips*, which stand side by side."""

    def __init__(self, g: Geometry) -> None:
        device = g.platform.device
        a, b, c = (size * g.copies for size in g.buffer_bytes.values())
        small, large = np.minimum(a, b), np.maximum(a, b)
        last, before = g.private_bytes + c, (g.grid_k > 1) * g.private_bytes
        fullest = (
            last + a + b,
            np.maximum(last, before + a + b),
            np.maximum(last + small, large),
            np.maximum(np.maximum(last, before + small), large),
        )
        widths = [g.grid_k + (BEFORE in homes) for homes in HOMES]
        strips = [ceil_div(g.chains, max(device.rows // (1 + (ABOVE in h)), 1)) for h in HOMES]
        fits = [
            (size <= device.capacities["tile_bytes"]) & (width * count <= device.columns)
            for size, width, count in zip(fullest, widths, strips, strict=True)
        ][: None if device.rows > 1 else 2]
        # A design that fits in no way shows its figures for the first.
        self.homes: Any = np.select(fits, range(len(fits)))
        self.tile_bytes, self.width, least_strips = (
            np.choose(self.homes, options) for options in (fullest, widths, strips)
        )
        self.memory_bytes = g.kernels * (g.private_bytes + a + b) + g.chains * c
        self.channels_in = g.input_plios * g.channels_per_plio
        self.channels_out = g.chains * g.channels_per_plio

        # It spreads until its columns can carry its streams. Streams may also use other columns.
        carrying = np.maximum(
            ceil_div(g.input_plios, SWITCH_PORTS["in"]), ceil_div(g.chains, SWITCH_PORTS["out"])
        )
        spread = np.minimum(ceil_div(carrying, self.width), device.columns // self.width)
        self.strips = np.maximum(least_strips, np.minimum(spread, g.chains))
        self.columns = np.maximum(self.strips * self.width, carrying)

    def metrics(self) -> dict[str, Any]:
        names = ("tile_bytes", "memory_bytes", "columns", "channels_in", "channels_out")
        return {name: getattr(self, name) for name in names}
