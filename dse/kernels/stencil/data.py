"""The grid: the user's, or a random one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under
from dse.core.formats import Format, numeric
from dse.kernels.shared.arrays import is_image, is_text, read_array
from dse.kernels.stencil.recipe import Recipe
from dse.kernels.stencil.workload import StencilWorkload


def checked(recipe: Recipe, given: Any) -> NDArray[Any]:
    grid = numeric(given)
    if grid.size == 0:
        raise SpecError("the grid is empty")
    if grid.shape != recipe.shape:
        raise SpecError(f"has shape {grid.shape}, but the workload's is {recipe.shape}")
    recipe.given.encode(grid)
    return grid


def from_file(workload: StencilWorkload, recipe: Recipe) -> NDArray[Any] | None:
    if workload.data is None:
        return None
    with under("workload", "data"):
        grid, shape = read_array(workload.data, colour=len(recipe.shape) == 3), recipe.shape
        if is_image(workload.data) and recipe.given.is_bool and grid.dtype == np.uint8:
            grid = grid > 127
        if is_text(workload.data) and recipe.given.high > 2**53 <= np.abs(grid).max():
            raise SpecError("text is exact only below 2⁵³; save such numbers as .npy")
        # A table may hold a line as a row or a column, and planes one below another.
        layouts = {(1, *shape), (*shape, 1), (np.prod(shape[:-1]), shape[-1])}
        return checked(recipe, grid.reshape(shape) if grid.shape in layouts else grid)


def random_grid(kind: Format, shape: tuple[int, ...], *, extreme: bool = False) -> NDArray[Any]:
    """If `extreme`, most cells are the least or the most that the type holds."""
    rng = np.random.default_rng(0)
    whole = rng.integers(kind.low, kind.high, shape, kind.storage, endpoint=True)
    if extreme:
        draw = rng.random(shape)
        whole[draw < 0.4], whole[draw > 0.6] = kind.low, kind.high
    return kind.decode(whole)
