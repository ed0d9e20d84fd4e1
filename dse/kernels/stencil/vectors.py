"""The cases that an export's testbench runs."""

import math
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from dse.core.hardware import Case
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.stencil import data, hardware, sim
from dse.kernels.stencil.geometry import Geometry

# Where registers allow, cases are cut down until they simulate in seconds.
_MAX_WORK = 4_000_000  # cycles, each counted again for every 100 operations of the rule
_MAX_CELLS = 1 << 21
_SMALL_CELLS = 1 << 16


def cases(g: Geometry, root: Node, operations: int, x: NDArray[Any], origin: str) -> list[Case]:
    r, cost = g.recipe, 1 + operations * g.par * g.row_par * g.chain / 100
    found = [_case(g, root, "workload", origin, x, *_affordable(g, cost, _MAX_CELLS))]
    length, passes = _affordable(g, cost, _SMALL_CELLS)
    if not g.streams:
        length = max(length - 1, hardware.least_length(g))
    if not g.streams or x.size <= _SMALL_CELLS:
        extremes = data.random_grid(r.given, (length, *r.shape[1:]), extreme=True)
        found.append(_case(g, root, "extremes", "extreme values", extremes, length, passes))
    tile = int((g.tile_cols, g.tile_rows * g.row_par, 1)[len(r.shape) - 1])
    if not g.streams and (fewer := tile + r.steps * r.axes[0].loss) < length:
        fewer = max(fewer, hardware.least_length(g))
        found.append(_case(g, root, "edges", "the first axis is short", x, fewer, passes))
    return found


def _plan(g: Geometry, length: int, passes: int) -> Any:
    plan = g.plans()[()]
    plan[f"{'zyx'[-len(g.recipe.shape)]}_size"], plan["passes"] = length, passes
    return plan


def _affordable(g: Geometry, cost: float, most_cells: int) -> tuple[int, int]:
    """A length and a number of passes. A stream's are fixed."""
    (length, *rest), passes, least = g.recipe.shape, int(g.passes), hardware.least_length(g)
    while not g.streams:
        cycles = sim.timing(_plan(g, length, 1), streams=False).cycles * passes
        if cycles * cost <= _MAX_WORK and length * math.prod(rest) <= most_cells:
            break
        if passes > 3:
            passes = max(passes // 2, 3)
        elif length > least:
            length = max(length // 2, least)
        else:
            break
    return length, passes


def _case(
    g: Geometry, root: Node, name: str, about: str, x: NDArray[Any], length: int, passes: int
) -> Case:
    r, cells = g.recipe, g.recipe.cells(x[:length])
    steps, placed = passes * g.chain - g.skipped, hardware.regions(g, cells.shape)
    job = hardware.job(g, cells)
    job.arguments.update({} if g.streams else {"passes": passes})
    expected = job.memory.copy()
    if g.streams:
        expected[placed["y"].address : placed["y"].end] = 0
    outputs = {}
    for left in range(passes, 0, -1):
        cells = r.stepped(root, cells, g.chain - g.skipped * (left == passes))
        grid = "y" if left % 2 else "scratch"
        outputs[grid] = replace(placed[grid], shape=cells.shape)
        outputs[grid].view(expected)[...] = cells

    def size(length: int, steps: int) -> str:
        return "×".join(map(str, (length, *r.shape[1:]))) + f", {steps} steps" * (steps > 1)

    description = f"{size(length, steps)}, {about}"
    if name == "workload" and (length, steps) != (r.shape[0], r.steps):
        description += f"; smaller than the workload, {size(r.shape[0], r.steps)}"
    cycles = sim.timing(_plan(g, length, passes), g.streams).cycles
    return Case(
        name, description, job, expected, cycles, () if g.streams else tuple(outputs.values())
    )
