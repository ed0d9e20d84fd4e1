"""Random stencils, and their answers by SciPy."""

import numpy as np
from helpers import log_uniform, random_memory
from scipy import ndimage

import dse

BOUNDARIES = ("periodic", "reflect", "edge", {"constant": 1}, "valid", "causal")
_SCIPY = {"periodic": "wrap", "reflect": "reflect", "edge": "nearest"}


def stencil(shape, rule="sobel", interface="memory", device="kv260", spec=None, **workload):
    workload = {"shape": shape, "rule": rule, **workload}
    return dse.Problem(
        kernel="stencil", device=device, interface=interface, workload=workload, **(spec or {})
    )


def shifted(grid, axis, offset, boundary):
    """Each cell's neighbour at that offset along one axis."""
    weights = np.zeros(2 * abs(offset) + 1)
    weights[abs(offset) + offset] = 1
    name = "constant" if isinstance(boundary, dict) else boundary
    fill = boundary["constant"] if isinstance(boundary, dict) else 0
    return ndimage.correlate1d(grid, weights, axis, mode=_SCIPY.get(name, "constant"), cval=fill)


def windows(grid, workload):
    """The window's cells as grids, indexed as a rule's `w` is."""
    cells = []
    for place in np.ndindex(*workload["window"]):
        moved = grid.astype(float)
        for axis, (at, anchor, boundary) in enumerate(
            zip(place, workload["anchor"], workload["boundary"], strict=True)
        ):
            moved = shifted(moved, axis, at - anchor, boundary)
            if boundary == "valid":
                moved = moved.take(range(grid.shape[axis] - workload["window"][axis] + 1), axis)
        cells.append(moved)
    return np.reshape(cells, (*workload["window"], *cells[0].shape))


def correlated(x, workload, low=-np.inf, high=np.inf):
    for _ in range(workload["steps"]):
        x = np.tensordot(workload["rule"]["taps"], windows(x, workload), x.ndim).clip(low, high)
    return x


def random_problem(rng, interface, longest=40, device="alveo-u50"):
    """Integer taps on int8. With more than one step, results saturate to int12."""
    axes, steps = int(rng.choice([1, 2, 2, 3])), int(rng.choice([1, 1, 2, 3, 5]))
    window = rng.integers(1, (8, 6, 4)[axes - 1], axes).tolist()
    shape = [log_uniform(rng, 1, round(longest ** (2 / max(axes, 1.5)))) for _ in window]
    boundary = [BOUNDARIES[i] for i in rng.integers(len(BOUNDARIES), size=axes)]
    anchor = [
        n - 1 if b == "causal" else rng.integers(n) for n, b in zip(window, boundary, strict=True)
    ]
    for axis in range(axes):
        shape[axis] += (boundary[axis] == "valid") * steps * (window[axis] - 1)
    taps = rng.choice([0, 1, -1, 2, -3, 87], window) if steps == 1 else rng.integers(-1, 2, window)
    taps.flat[rng.integers(taps.size)] = 1
    return stencil(
        shape,
        {"taps": taps.tolist()},
        interface,
        device,
        {"memory": random_memory(rng)},
        dtype="int8",
        out_dtype="int12" if steps > 1 else None,
        boundary=boundary,
        anchor=anchor,
        steps=steps,
    )


def random_design(rng, problem):
    workload = problem.spec["workload"]
    rows, cols = [1, *workload["shape"]][-2:]
    params = {
        "par": log_uniform(rng, 1, 9),
        "tap_par": 999 if rng.random() < 0.7 else rng.integers(1, 4),
    }
    if problem.spec["interface"] == "memory":
        params |= {
            "row_par": min(rng.choice([1, 1, 2, 3]), rows),
            "tile_rows": log_uniform(rng, 1, 3 * rows),
            "tile_cols": log_uniform(rng, 1, 3 * cols),
            "chain": rng.integers(1, min(workload["steps"], 3) + 1),
            "bus_bits": 32 << rng.integers(4),
        }
    return problem.design(**params)
