"""Number formats."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dse.core.errors import SpecError


def exactly(values: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    """`values` as integers of `dtype`. One that does not fit is refused, never wrapped or cut."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise SpecError("its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise SpecError(f"must hold numbers, not {array.dtype}")
    if not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        fits = (array >= limits.min) & (array <= limits.max) & (array == np.round(array))
        if not fits.all():
            where = np.argwhere(~fits)[0].tolist()
            raise SpecError(f"{array[*where]} at {where} does not fit {dtype}")
    return np.ascontiguousarray(array, dtype)


def quantised(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Real values scaled to fill `dtype`: about zero if it is signed, else from their least."""
    real = values.astype(np.float64)
    if dtype.kind == "u":
        real -= real.min()
    return np.rint(real * np.iinfo(dtype).max / (np.abs(real).max() or 1)).astype(dtype)
