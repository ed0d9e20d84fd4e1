"""The right answer, in plain NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def product(a: NDArray[Any], b: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    # Exact, and far faster than integers: no sum of 65,535 16-bit products reaches 2**53.
    exact: NDArray[Any] = a.astype(np.float64) @ b.astype(np.float64)
    return exact.astype(dtype)
