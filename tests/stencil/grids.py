"""Stencils, and their answers by SciPy."""

import numpy as np
from scipy import ndimage

import dse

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
