"""The built-in rules, and the ways in which a spec can name a rule."""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dse.core.errors import SpecError, choose, under, unknown
from dse.core.formats import numeric
from dse.core.reading import existing_file
from dse.core.schema import whole_number
from dse.kernels.shared.circuit.traced import numbers
from dse.kernels.shared.circuit.tracing import Program, blamed, trace

_SOBEL = np.array([[1, 2, 1], [0, 0, 0], [-1, -2, -1]])


def sobel(w: Any) -> Any:
    return abs((w * _SOBEL).sum()) + abs((w * _SOBEL.T).sum())


def life(w: Any) -> Any:
    neighbours = w.sum() - w[1, 1]
    return (neighbours == 3) | ((neighbours == 2) & (w[1, 1] != 0))


def differentiator(w: Any, index: Any) -> Any:
    slope = (w[8:].sum() / 16 - w[:8].sum() / 16) / 8
    return np.where(index[0] < 16, 0, slope)


@dataclass(frozen=True)
class Rule:
    """A function of the window, or its program, with the settings that suit it."""

    source: Callable[..., Any] | Program
    spelling: Any = None  # in a spec; a function has none, and is stored as its program
    window: tuple[int, ...] | None = None
    dtype: str = "uint8"
    boundary: str = "edge"

    def program(self, window: tuple[int, ...]) -> Program:
        return self.source if isinstance(self.source, Program) else trace(self.source, window)


_BUILT_IN = {
    "sobel": Rule(sobel, "sobel", (3, 3)),
    "life": Rule(life, "life", (3, 3), "bool", "periodic"),
    "differentiator": Rule(differentiator, "differentiator", (16,), "q16.16", "causal"),
}


def _eca(given: Any) -> Rule:
    if not 0 <= (number := whole_number(given)) <= 255:
        raise SpecError(f"must be from 0 to 255, not {number}")
    table = np.array([number >> pattern & 1 for pattern in range(8)], bool)
    return Rule(
        lambda w: table[4 * w[0] + 2 * w[1] + w[2]], {"eca": number}, (3,), "bool", "periodic"
    )


def _taps(given: Any) -> Rule:
    taps = numbers(numeric(given))
    if taps.size == 0 or taps.ndim == 0:
        raise SpecError("must be a list of numbers, or a list of rows of them")
    return Rule(lambda w: (w * taps).sum(), {"taps": taps.tolist()}, taps.shape)


def _traced(rows: Any) -> Rule:
    return Rule(Program(rows), {"traced": rows})


def _from_file(path: Path, name: str) -> Rule:
    try:
        found = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise blamed(error, {str(path)}, str(path)) from None
    if not callable(found.get(name)):
        functions = [key for key, value in found.items() if callable(value)]
        raise SpecError(f"{path.name}: {unknown('function', name, functions)}")
    return Rule(found[name])


def read_rule(given: Any, folder: Path) -> Rule:
    if callable(given):
        return Rule(given)
    if isinstance(given, Mapping) and len(given) == 1:
        [(key, value)] = given.items()
        forms = {"eca": _eca, "taps": _taps, "traced": _traced}
        form = forms[choose("kind of rule", key, forms)]
        with under(str(key)):
            return form(value)
    if not isinstance(given, str):
        raise SpecError("must be a name, {eca: 110}, {taps: [...]}, file.py:name or a function")
    file, _, name = given.strip().rpartition(":")
    if file:
        return _from_file(existing_file(folder, file), name.strip())
    if name.endswith(".py"):
        raise SpecError(f"name the function too, as in {name}:my_rule")
    return _BUILT_IN[choose("rule", name, _BUILT_IN)]
