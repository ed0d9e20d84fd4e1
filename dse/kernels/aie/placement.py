"""One design's kernels, buffers and PLIOs, each in its place on the array."""

import itertools
from collections import defaultdict

import numpy as np

from dse.core.devices import PL_CHANNELS
from dse.core.errors import Infeasible
from dse.core.graph import Buffer, Node, Plio, Tile
from dse.kernels.aie.floorplan import ABOVE, BEFORE, HOMES, OWN, Floorplan
from dse.kernels.aie.geometry import Geometry
from dse.kernels.aie.streams import input_name, output_name


def place(g: Geometry) -> tuple[list[Node], list[Plio]]:
    device, plan = g.platform.device, Floorplan(g)
    for name, needed in (plan.metrics() | {"aie_tiles": g.kernels}).items():
        if needed > device.capacities.get(name, needed):
            has = f"{device.name} has {device.capacities[name]:,}"
            raise Infeasible(f"it cannot be placed: {name} is {int(needed):,}, and {has}")
    nodes = _kernels(g, plan)
    return nodes, _plios(g, nodes)


def _kernels(g: Geometry, plan: Floorplan) -> list[Node]:
    device, width, strips = g.platform.device, int(plan.width), int(plan.strips)
    smaller_first = sorted("ab", key=lambda matrix: int(g.buffer_bytes[matrix]))
    homes = dict(zip(smaller_first, HOMES[plan.homes], strict=True))
    centred = device.pl_start + (device.pl_columns - strips * width) // 2
    left = min(max(centred, 0), device.columns - strips * width)
    nodes: list[Node] = []
    for chain, (i, j) in enumerate(itertools.product(range(g.grid_m), range(g.grid_n))):
        row = chain // strips * (1 + (ABOVE in homes.values()))
        step = -1 if g.core.snakes and row % 2 else 1
        start = left + chain % strips * width
        for k, column in enumerate(range(start, start + width)[::step][-g.grid_k :]):
            own = Tile(column, row)
            tiles = {OWN: own, BEFORE: Tile(column - step, row), ABOVE: Tile(column, row + 1)}
            inputs = tuple(
                Buffer(
                    input_name(g.designs["distribution"], matrix, i, k, j),
                    int(g.buffer_bytes[matrix]) // g.in_bytes,
                    tiles[homes[matrix]],
                    () if homes[matrix] == OWN else _offsets(g, matrix),
                )
                for matrix in "ab"
            )
            is_last = k == g.grid_k - 1
            outputs = (Buffer(output_name(i, j), int(g.tile_m * g.tile_n), own),) * is_last
            role = (("First", "Single"), ("Middle", "Last"))[k > 0][is_last]
            a_tile, b_tile = (index * g.grid_k + k if g.broadcast else 0 for index in (i, j))
            kind, upstream = f"{role}<{a_tile}, {b_tile}>", nodes[-1] if k else None
            nodes.append(Node(f"k_{i}_{k}_{j}", kind, own, inputs, outputs, upstream))
    return nodes


def _offsets(g: Geometry, matrix: str) -> tuple[int, ...]:
    """A lies at the bottom of a memory and B at the top, so that they seldom share a bank."""
    size, memory = int(g.buffer_bytes[matrix]), g.platform.device.capacities["tile_bytes"]
    start = 0 if matrix == "a" else memory - size * g.copies
    return tuple(start + copy * size for copy in range(g.copies))


def _plios(g: Geometry, nodes: list[Node]) -> list[Plio]:
    """Each takes the column nearest to its buffers that has channels left."""
    device, plios = g.platform.device, []
    for way in PL_CHANNELS:
        served = defaultdict(list)
        for node in nodes:
            for buffer in node.inputs if way == "in" else node.outputs:
                served[buffer.plio].append(buffer.tile.column)
        columns = range(device.pl_start, device.pl_start + device.pl_columns)
        free = list(columns) * (PL_CHANNELS[way] // g.channels_per_plio)
        for name, wanted in sorted(served.items(), key=lambda item: item[0][0]):
            column = free.pop(int(np.argmin(np.abs(np.array(free) - np.mean(wanted)))))
            plios.append(Plio(name, way == "in", column))
    return plios
