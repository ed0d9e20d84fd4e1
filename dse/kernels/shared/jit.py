"""Numba, set up the same way for every kernel."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from dse.core.files import digest

_COMPILE_ABOVE = 200  # designs; for fewer, starting Numba takes longer than Python does

Function = TypeVar("Function", bound=Callable[..., Any])


def record(*scalars: str, **rings: int) -> np.dtype[Any]:
    """A type for the state of compiled code: whole numbers, and arrays of them."""
    fields: list[Any] = [(name, np.int64) for name in scalars]
    return np.dtype(fields + [(name, np.int64, (size,)) for name, size in rings.items()])


def records(kind: np.dtype[Any], values: Mapping[str, Any]) -> NDArray[Any]:
    """From broadcastable columns, one for each field."""
    names = kind.names or ()
    made = np.empty(np.broadcast_shapes(*(np.shape(values[name]) for name in names)), kind)
    for name in names:
        made[name] = values[name]
    return made


def new(kind: np.dtype[Any]) -> Any:
    return np.zeros(1, kind)[0]


def _ingredients(function: Any, seen: set[Any]) -> Iterator[Any]:
    """The code and the constants that are compiled into a function."""
    seen.add(function)
    code, known = function.__code__, function.__globals__
    yield code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]
    modules = [known[name] for name in code.co_names if inspect.ismodule(known.get(name))]
    scopes = [known, *(vars(module) for module in modules if module is not np)]
    for value in (scope.get(name) for scope in scopes for name in code.co_names):
        if isinstance(value, int | float | tuple | type):
            yield getattr(value, "_fields", value)
        elif inspect.isfunction(part := getattr(value, "py_func", value)) and part not in seen:
            yield from _ingredients(part, seen)


def _renamed(function: Function) -> Function:
    """Numba's cache watches only a function's own file, and would miss a change to its parts."""
    function.__qualname__ += "_" + digest(repr(list(_ingredients(function, set()))))[:8]
    return function


def compiled(function: Function) -> Function:
    """An entry point. Its machine code is kept on disk, and it lets other threads run."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy")
    return cast(Function, jit(_renamed(function)))


def inlined(function: Function) -> Function:
    """A part of compiled code. It allocates nothing, so it need not count references."""
    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return cast(Function, numba.njit(no_cpython_wrapper=True, **options)(function))


def formula(function: Function) -> Function:
    """A part of a function given to `over_columns`. Called from Python, it is plain Python."""
    return cast(Function, register_jitable(forceinline=True, error_model="numpy")(function))


def for_each(loop: Any, records: Any, outputs: int) -> Any:
    """Calls a `compiled` loop of `formula`s, which sets a row of numbers for each record."""
    # Designs often differ only in what their records leave out.
    distinct, inverse = np.unique(records.ravel().view(f"V{records.itemsize}"), return_inverse=True)
    flat, results = distinct.view(records.dtype), np.empty((len(distinct), outputs))
    if len(flat) <= _COMPILE_ABOVE and not loop.signatures:
        loop, flat = loop.py_func, flat.view(np.recarray)
    loop(flat, results)
    return results[inverse].T.reshape(outputs, *records.shape)


def over_columns(function: Callable[..., float]) -> Callable[..., Any]:
    """Makes a function of one design's numbers take broadcastable columns."""

    @cache
    def ufunc() -> Any:
        arguments = [numba.float64] * len(inspect.signature(function).parameters)
        return numba.vectorize([numba.float64(*arguments)], cache=True)(_renamed(function))

    def apply(*columns: Any) -> Any:
        arrays = [np.asarray(column, np.float64) for column in columns]
        few = np.broadcast(*arrays).size <= _COMPILE_ABOVE and not ufunc.cache_info().currsize
        with np.errstate(invalid="ignore", divide="ignore"):  # raised by results that go unused
            return (np.vectorize(function, [np.float64]) if few else ufunc())(*arrays)

    return apply
