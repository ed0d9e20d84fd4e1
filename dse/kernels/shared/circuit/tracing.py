"""Running a rule once, on a window that records what is done to it."""

import inspect
import sys
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from dse.core.errors import SpecError
from dse.core.formats import numeric
from dse.kernels.shared.circuit.traced import (
    MAX_STEPS,
    Recorder,
    Traced,
    call,
    check_entries,
    is_traced,
    look_up,
    numbers,
)


@dataclass(frozen=True)
class Program:
    """A rule as `Recorder`'s rows, the last of which is its result. JSON can hold them."""

    rows: list[list[Any]]
    places: list[str] = field(default_factory=list)

    def check(self, window: tuple[int, ...]) -> None:
        """For rows that came from a file."""
        if not isinstance(self.rows, list) or not 0 < len(self.rows) <= MAX_STEPS:
            raise SpecError(f"must be a list of 1 to {MAX_STEPS:,} steps")
        entries = 0
        for number, row in enumerate(self.rows):
            match row:
                case ["const", int() | float() as value] if abs(value) <= sys.float_info.max:
                    continue
                case ["tap", *args] if len(args) == len(window):
                    limits = window
                case ["index", *args] if len(args) == 1:
                    limits = (len(window),)
                case ["table", list() as table, *args]:
                    check_entries(entries := entries + numbers(numeric(table)).size)
                    limits = (number,) * len(args)
                case [str() as op, *args] if args and op not in ("tap", "const", "index", "table"):
                    limits = (number,) * len(args)
                case _:
                    args, limits = [None], (0,)
            if not all(type(a) is int and 0 <= a < n for a, n in zip(args, limits, strict=True)):
                raise SpecError(
                    f"step {number} is damaged, or lies outside the window: {row!s:.60}"
                )


def trace(rule: Callable[..., Any], window: tuple[int, ...]) -> Program:
    recorder = Recorder()
    taps = [recorder.row("tap", *place) for place in np.ndindex(window)]
    arguments = [Traced(recorder, np.reshape(taps, window))]
    if _takes_index(rule):
        arguments.append(Traced(recorder, [recorder.row("index", a) for a in range(len(window))]))
    try:
        result = _Surroundings(recorder).adapted(rule)(*arguments)
        if result is None:
            raise SpecError("the rule returns nothing")
        if (rows := recorder.rows_of(result)).size != 1:
            raise SpecError(f"the rule must give one value, not {rows.shape}; add .sum()")
    except (Exception, SystemExit) as error:
        raise blamed(error, recorder.user_files, _start_of(rule)) from None
    recorder.row("result", int(rows.item()))
    return Program(recorder.rows, recorder.places)


def blamed(error: BaseException, files: set[str], otherwise: str) -> SpecError:
    """The error, at the last line of those files that it passed through."""
    lines = [line for line in traceback.extract_tb(error.__traceback__) if line.filename in files]
    cause = error.cause if isinstance(error, SpecError) else f"{type(error).__name__}: {error}"
    if not lines:
        return SpecError(f"{otherwise}: {cause}")
    source = f" `{lines[-1].line}`:" if lines[-1].line else ""
    return SpecError(f"{lines[-1].filename}:{lines[-1].lineno}:{source} {cause}")


def _start_of(rule: Any) -> str:
    code = getattr(rule, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else repr(rule)


def _takes_index(rule: Callable[..., Any]) -> bool:
    try:
        parameters = list(inspect.signature(rule).parameters.values())
    except ValueError:  # one of Python's own, such as sum
        return False
    needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return len(needed) > 1 or any(p.name == "index" for p in parameters[1:2])


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, key: Any) -> Any:
        if is_traced(key):
            return look_up(np.asarray(self), *(key if isinstance(key, tuple) else [key]))
        return super().__getitem__(key)


class _List(list[Any]):
    def __getitem__(self, key: Any) -> Any:
        return look_up(list(self), key) if is_traced(key) else super().__getitem__(key)


class _NumPy:
    """NumPy would not ask a traced value that is an index, or that is inside a list."""

    def __getattr__(self, name: str) -> Any:
        real = getattr(np, name)
        if not callable(real) or isinstance(real, type | np.ufunc):
            return real

        def function(*values: Any, **options: Any) -> Any:
            if is_traced([*values, *options.values()]):
                return call(name, *values, **options)
            made = real(*values, **options)
            return made.view(_Array) if isinstance(made, np.ndarray) else made

        return function


def _extreme(own: Callable[..., Any]) -> Callable[..., Any]:
    def function(*values: Any, **options: Any) -> Any:
        cells = list(values[0] if len(values) == 1 else values)
        return (partial(call, own.__name__) if is_traced(cells) else own)(cells, **options)

    return function


class _Surroundings:
    """Copies of the user's functions, in which tables, `np`, `min` and `max` take traced values."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._copies: dict[Any, Any] = {}

    def adapted(self, value: Any, beside: Any = None) -> Any:
        if value is np:
            return _NumPy()
        if type(value) is np.ndarray:
            return value.view(_Array)
        if type(value) is list:
            return _List(value)
        if type(value) is types.FunctionType and (beside is None or value.__globals__ is beside):
            return self._copies.get(value) or self._copy(value)
        return value

    def _copy(self, function: types.FunctionType) -> Any:
        code, outer = function.__code__, function.__globals__
        self._recorder.user_files.add(code.co_filename)
        names = {"min": _extreme(min), "max": _extreme(max), **outer}
        cells = tuple(types.CellType() for _ in code.co_freevars)
        copy = self._copies[function] = types.FunctionType(code, names, closure=cells)
        for name in _names_in(code) & outer.keys():
            names[name] = self.adapted(outer[name], outer)
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # a name that is not bound yet
                cell.cell_contents = self.adapted(original.cell_contents, outer)
        copy.__defaults__ = tuple(self.adapted(v, outer) for v in function.__defaults__ or ())
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, types.CodeType))
    return set(code.co_names).union(*inner)
