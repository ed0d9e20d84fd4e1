"""Arrays that record what is done to them, in NumPy's spelling."""

import functools
import inspect
import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from dse.core.errors import SpecError

MAX_STEPS = 20_000
MAX_ENTRIES = 1 << 17  # of a rule's tables, counted for each look-up


class Recorder:
    """A row is an operation and its arguments, most of which are the numbers of earlier rows."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self.places: list[str] = []  # where the user's code made each row
        self.user_files: set[str] = set()
        self.entries = 0

    def row(self, *row: Any) -> int:
        if len(self.rows) == MAX_STEPS:
            raise SpecError(f"the rule takes over {MAX_STEPS:,} operations")
        frame = inspect.currentframe()
        while frame and frame.f_code.co_filename not in self.user_files:
            frame = frame.f_back
        self.places.append(f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "")
        self.rows.append(list(row))
        return len(self.rows) - 1

    def rows_of(self, value: Any) -> NDArray[np.int64]:
        """For a traced array, numbers, or nested lists of either."""
        if isinstance(value, Traced):
            return value.rows
        if is_traced(value):
            return np.stack([self.rows_of(item) for item in value])
        array = numbers(value)
        rows = [self.row("const", number) for number in map(np.generic.item, array.flat)]
        return np.array(rows, np.int64).reshape(array.shape)

    def each(self, op: str, *values: Any, data: tuple[Any, ...] = ()) -> "Traced":
        cells = np.broadcast(*map(self.rows_of, values))
        rows = [self.row(op, *data, *map(int, arguments)) for arguments in cells]
        return Traced(self, np.reshape(rows, cells.shape))


def numbers(value: Any) -> NDArray[Any]:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise SpecError(f"a rule works on finite numbers, not {value!r:.60}")
    return array


def check_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise SpecError(f"the rule's look-ups have over {MAX_ENTRIES:,} table entries in all")


def is_traced(value: Any) -> bool:
    return bool(recorder_in(value))


def recorder_in(value: Any) -> Recorder | None:
    if isinstance(value, list | tuple):
        return next(filter(None, map(recorder_in, value)), None)
    return value.recorder if isinstance(value, Traced) else None


def _refuse(cause: str) -> Callable[..., NoReturn]:
    def method(*_: Any, **__: Any) -> NoReturn:
        raise SpecError(cause)

    return method


class Traced(NDArrayOperatorsMixin):
    def __init__(self, recorder: Recorder, rows: Any) -> None:
        self.recorder, self.rows = recorder, np.asarray(rows, np.int64)

    __bool__ = _refuse(
        "hardware cannot branch on a cell's value. For `if`, write np.where(test, a, b); "
        "for `and`, `or` and `not`, write &, | and ~; for a < x < b, write (a < x) & (x < b)"
    )
    __index__ = _refuse("a cell's value cannot index or count here; write np.take(table, value)")
    __float__ = __int__ = __array__ = _refuse(
        "a cell's value is not known until the hardware runs. Use arithmetic, np.floor, "
        "or a table of the function's values with np.take(table, value)"
    )

    def __getitem__(self, key: Any) -> "Traced":
        if is_traced(key):
            raise SpecError("a cell's value cannot select from the window; write np.where")
        return Traced(self.recorder, self.rows[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        if is_traced(key):
            raise SpecError("a cell's value cannot select from the window; write np.where")
        self.rows[key] = self.recorder.rows_of(value)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[i] for i in range(len(self)))

    def __round__(self) -> Any:
        return np.rint(self)

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size"):
            return getattr(self.rows, name)
        if name in ("T", "flat"):
            return Traced(self.recorder, getattr(self.rows, name))
        if name in ("reshape", "flatten"):
            return lambda *shape: Traced(self.recorder, getattr(self.rows, name)(*shape))
        if name == "astype":
            return self._astype
        if name in FUNCTIONS and name != "sort":
            return functools.partial(call, name, self)
        raise AttributeError(f"a traced array has no .{name}")

    def _astype(self, dtype: Any) -> Any:
        kind = np.dtype(dtype).kind
        if kind == "b":
            return self != 0
        return self + 0 if kind == "f" else np.trunc(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        if out := options.pop("out", None):  # as from `+=`
            result = getattr(ufunc, method)(*values, **options)
            if not isinstance(out[0], Traced) or out[0].ndim == 0:  # NumPy's scalars never change
                return result
            out[0][...] = result
            return out[0]
        name = ufunc.__name__
        if method == "reduce" and name in _PRIMITIVES:
            return _reduced(ufunc, *values, **{"axis": 0, **options})
        if method != "__call__":
            raise SpecError(f"np.{name}.{method} cannot be traced")
        if "where" in options:
            raise SpecError(f"np.{name} cannot be traced with `where`; write np.where")
        if name in _PRIMITIVES:
            return self.recorder.each(name, *values)
        return call(name, *values)

    def __array_function__(self, function: Any, _: Any, values: Any, options: Any) -> Any:
        return call(function.__name__, *values, **options)


def traced(value: Any, recorder: Recorder | None = None) -> Traced:
    recorder = recorder or recorder_in(value)
    assert recorder
    return Traced(recorder, recorder.rows_of(value))


def call(name: str, *values: Any, **options: Any) -> Any:
    """NumPy's function of that name, on arguments of which some are traced."""
    if name not in FUNCTIONS:
        raise SpecError(
            f"np.{name} cannot be traced. Put its values in a table and write np.take(table, value)"
        )
    dtype = options.pop("dtype", None)  # nothing overflows, but a conversion drops fractions
    result = FUNCTIONS[name](*values, **options)
    return result.astype(dtype) if dtype and name in ("array", "asarray") else result


def _along(
    action: Callable[[list[Traced]], Any], value: Any, axis: Any = None, keepdims: bool = False
) -> Traced:
    value = traced(value)
    axes = tuple(range(value.ndim)) if axis is None else tuple(np.atleast_1d(axis).tolist())
    moved = np.moveaxis(value.rows, axes, range(-len(axes), 0))
    lines = moved.reshape(*moved.shape[: value.ndim - len(axes)], -1)

    def one(line: NDArray[np.int64]) -> Any:
        return value.recorder.rows_of(action(list(Traced(value.recorder, line))))

    rows = np.apply_along_axis(one, -1, lines)
    return Traced(value.recorder, np.expand_dims(rows, axes) if keepdims else rows)


def _tree(pair: Callable[[Any, Any], Any], cells: list[Traced]) -> Any:
    half = len(cells) // 2
    return pair(_tree(pair, cells[:half]), _tree(pair, cells[half:])) if half else cells[0]


def _reduced(pair: Callable[[Any, Any], Any], value: Any, *axis: Any, **options: Any) -> Traced:
    return _along(functools.partial(_tree, pair), value, *axis, **options)


def _sorted(cells: list[Traced]) -> list[Traced]:
    """Batcher's merge exchange, which works for any length."""
    top = 1 << max(len(cells) - 1, 1).bit_length() - 1
    bit = top
    while bit:
        span, wanted, distance = top, 0, bit
        while distance:
            for i in range(len(cells) - distance):
                if i & bit == wanted:
                    pair = cells[i], cells[i + distance]
                    cells[i], cells[i + distance] = np.minimum(*pair), np.maximum(*pair)  # type: ignore[assignment]
            span, wanted, distance = span // 2, bit, span - bit
        bit //= 2
    return cells


def _sort(value: Any, axis: int | None = -1) -> Any:
    ordered = _along(_sorted, value, axis)
    return (
        ordered if axis is None else Traced(ordered.recorder, np.moveaxis(ordered.rows, -1, axis))
    )


def _middle(cells: list[Traced]) -> Any:
    half, ordered = len(cells) // 2, _sorted(cells)
    return ordered[half] if len(cells) % 2 else (ordered[half - 1] + ordered[half]) * 0.5


def look_up(table: Any, *indices: Any) -> Traced:
    if is_traced(table):
        raise SpecError("a table holds constants; to choose among cells, write np.where")
    recorder, values = recorder_in(indices), numbers(table)
    if not recorder or len(indices) != values.ndim:
        raise SpecError(f"this table takes {values.ndim} indices, not {len(indices)}")
    indices = tuple(traced(index, recorder) for index in indices)
    recorder.entries += values.size * np.broadcast(*(index.rows for index in indices)).size
    check_entries(recorder.entries)
    return recorder.each("table", *indices, data=(values.tolist(),))


def _take(table: Any, index: Any, mode: str = "raise") -> Any:
    if not is_traced(index):
        return np.ravel(traced(table))[index]
    cells = table if is_traced(table) else np.ravel(table)
    within = {"clip": np.clip(index, 0, len(cells) - 1), "wrap": index % len(cells)}
    return look_up(cells, within.get(mode, index))


def _clip(value: Any, low: Any = None, high: Any = None, **named: Any) -> Any:
    low, high = (
        named.get(key, named.get(f"a_{key}", v)) for key, v in (("min", low), ("max", high))
    )
    value = value if low is None else np.maximum(value, low)
    return value if high is None else np.minimum(value, high)


def _power(base: Any, exponent: Any) -> Any:
    if is_traced(exponent) or exponent not in range(9):
        raise SpecError("a power must be a whole number from 0 to 8; for others, use a table")
    return math.prod([base] * int(exponent), start=base * 0 + 1)


def _dot(left: Any, right: Any) -> Any:
    recorder = recorder_in([left, right])
    left, right = traced(left, recorder), traced(right, recorder)
    if 0 in (left.ndim, right.ndim):
        return left * right
    return np.sum(left * right, -1) if right.ndim < 2 else np.sum(left[..., None] * right, -2)


def _rint(value: Any) -> Any:
    near = np.floor(value + 0.5)
    return near - ((near == value + 0.5) & (near % 2 == 1))


def _rearranging(name: str) -> Callable[..., Traced]:
    def rearrange(value: Any, *values: Any, **options: Any) -> Traced:
        recorder = recorder_in(value)
        assert recorder
        joins = name.endswith(("stack", "concatenate"))
        rows = [recorder.rows_of(part) for part in value] if joins else recorder.rows_of(value)
        return Traced(recorder, getattr(np, name)(rows, *values, **options))

    return rearrange


def _where(test: Any, yes: Any, no: Any) -> Traced:
    recorder = recorder_in([test, yes, no])
    assert recorder
    return recorder.each("where", test, yes, no)


_PRIMITIVES = (
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "absolute"),
    *("left_shift", "right_shift", "bitwise_and", "bitwise_or", "bitwise_xor", "invert"),
    *("less", "equal", "minimum", "maximum"),
)
_REARRANGING = (
    "ravel reshape transpose copy flip fliplr flipud rot90 roll delete diag diagonal squeeze "
    "stack hstack vstack concatenate"
)
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _rearranging(name) for name in _REARRANGING.split()},
    "array": lambda value: np.copy(traced(value)),
    "asarray": traced,
    "negative": lambda x: 0 - x,
    "positive": np.copy,
    "square": lambda x: x * x,
    "fabs": abs,
    "power": _power,
    "floor": lambda x: x // 1,
    "ceil": lambda x: -(-x // 1),
    "trunc": lambda x: x.recorder.each("trunc", x),
    "rint": _rint,
    "round": _rint,
    "sign": lambda x: (x > 0) - (x < 0),
    "greater": lambda x, y: np.less(y, x),
    "greater_equal": lambda x, y: ~np.less(x, y),
    "less_equal": lambda x, y: ~np.less(y, x),
    "not_equal": lambda x, y: ~np.equal(x, y),
    "logical_not": lambda x: x == 0,
    "logical_and": lambda x, y: (x != 0) & (y != 0),
    "logical_or": lambda x, y: (x != 0) | (y != 0),
    "logical_xor": lambda x, y: (x != 0) ^ (y != 0),
    "where": _where,
    "clip": _clip,
    "take": _take,
    "choose": lambda index, table: look_up(table, index),
    "dot": _dot,
    "matmul": _dot,
    "sum": functools.partial(_reduced, np.add),
    "prod": functools.partial(_reduced, np.multiply),
    **dict.fromkeys(("min", "amin"), functools.partial(_reduced, np.minimum)),
    **dict.fromkeys(("max", "amax"), functools.partial(_reduced, np.maximum)),
    "ptp": lambda x, **options: np.max(x, **options) - np.min(x, **options),
    "count_nonzero": lambda x, *axis, **options: np.sum(traced(x) != 0, *axis, **options),
    "any": lambda x, *axis, **options: np.count_nonzero(x, *axis, **options) > 0,
    "all": lambda x, *axis, **options: np.count_nonzero(traced(x) == 0, *axis, **options) == 0,
    "mean": functools.partial(_along, lambda cells: _tree(np.add, cells) / len(cells)),
    "median": functools.partial(_along, _middle),
    "sort": _sort,
}
