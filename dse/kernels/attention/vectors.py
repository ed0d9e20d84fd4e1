"""The cases that an export's testbench runs."""

import numpy as np

from dse.core.hardware import Case
from dse.core.kernel import Inputs
from dse.kernels.attention import hardware, reference, sim
from dse.kernels.attention.geometry import Geometry, multipliers
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.arrays import repeated

_MAX_WORK = 130_000_000  # cycles × (PEs + the rest, counted as 200 PEs)


def cases(g: Geometry, inputs: Inputs) -> list[Case]:
    w = g.workload
    heads, tokens, cost = w.heads, w.tokens, multipliers(w, g.design) + 200
    while sim.timing(g, heads, tokens).cycles * cost > _MAX_WORK and tokens > 1:
        if heads > g.head_par:
            heads = ceil_div(heads, 2)
        else:
            tokens = ceil_div(tokens, 2)
    origin = "real ViT heads" if w.data is None else "the workload's data"
    if (heads, tokens) != w.shape[:2]:
        origin += f"; smaller than the workload, {'×'.join(map(str, w.shape))}"
    part = {name: values[:heads, :tokens] for name, values in inputs.items()}

    # One more head than engines, a block that is not full, and the largest scores of each sign.
    shape = (g.head_par + 1, min(g.rows + 2, w.tokens), w.head_dim)
    rng, extremes = np.random.default_rng(0), {}
    for name in inputs:
        extremes[name] = rng.uniform(-9, 9, shape) * rng.random((*shape[:2], 1)) ** 4
        extremes[name][:, 0], extremes[name][:, -1] = -9, 9
    whole = (3 * g.head_par, min(g.cols, w.tokens), w.head_dim)
    block = {name: repeated(values, whole) for name, values in inputs.items()}
    return [
        _case(g, "workload", origin, part),
        _case(g, "extremes", "fewer tokens, and huge scores", extremes),
        _case(g, "blocks", "three heads for each engine, and keys that fill a block", block),
    ]


def _case(g: Geometry, name: str, about: str, inputs: Inputs) -> Case:
    heads, tokens, _ = shape = inputs["q"].shape
    job, y = hardware.job(g, inputs), hardware.regions(g, heads, tokens)["y"]
    expected = job.memory.copy()
    y.view(expected)[...] = reference.output(g.units.arithmetic, g.design, inputs)
    description = f"{'×'.join(map(str, shape))}, {about}"
    return Case(name, description, job, expected, sim.timing(g, heads, tokens).cycles, (y,))
