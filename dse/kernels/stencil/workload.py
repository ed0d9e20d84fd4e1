"""What a spec says about a stencil: its workload and its parameters."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from dse.core.errors import SpecError, choose, under
from dse.core.formats import Format
from dse.core.schema import Count, Section, Whole, key
from dse.core.space import Parameter
from dse.kernels.shared import BUS_BITS
from dse.kernels.shared.arrays import ArrayFile, read_array
from dse.kernels.shared.circuit.tracing import Program
from dse.kernels.stencil.rules import Rule, read_rule

MAX_CELLS = 1 << 28
MAX_TAPS = 2048
BOUNDARIES = ("periodic", "reflect", "edge", "constant", "valid", "causal")


def _listed(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d+(\s*[xX×]\s*\d+)+", value.strip()):
        raise SpecError(f"write {value!r} as a list with the rows first, as in [1080, 1920]")
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(value) if isinstance(value, list | tuple) else [value]


def _boundary(given: Any) -> Any:
    if not isinstance(given, Mapping):
        name = choose("boundary", given, BOUNDARIES)
        return {"constant": 0} if name == "constant" else name
    if [str(name).lower() for name in given] != ["constant"]:
        raise SpecError(f"only a constant takes a value, as in {{constant: 0.1}}; not {given}")
    [value] = given.values()
    if not isinstance(value, int | float | np.number) or not -(2**63) <= value <= 2**63:
        raise SpecError(f"must be a number, not {value!r:.60}", ("constant",))
    return {"constant": np.array(value).item()}


def _rule(given: Any, info: ValidationInfo) -> Rule:
    return read_rule(given, (info.context or {}).get("folder", Path()))


Sizes = Annotated[list[Count], BeforeValidator(_listed, json_schema_input_type=list[int] | int)]
Places = Annotated[list[Whole], BeforeValidator(_listed, json_schema_input_type=list[int] | int)]
_Spelling = Literal[BOUNDARIES] | dict[Literal["constant"], float]  # type: ignore[valid-type]
Boundaries = Annotated[
    list[Annotated[Any, AfterValidator(_boundary)]],
    BeforeValidator(_listed, json_schema_input_type=_Spelling | list[_Spelling]),
]
TypeName = Annotated[Any, AfterValidator(lambda name: str(Format.parse(name)))]


class StencilWorkload(Section):
    """Once it is parsed, only `out_dtype` and `data` can be None, and each list has every axis."""

    model_config = Section.model_config | {"frozen": False}

    shape: Sizes = key("1 to 3 axes, the rows before the columns; by default, the data's", [])
    dtype: TypeName = key(
        "`bool`, `int8`, `uint12`, `q16.16` (whose 16 include the sign), `uq8.8` and so on. "
        "By default `uint8`; `bool` for automata, and `q16.16` for the differentiator",
        None,
    )
    out_dtype: TypeName = key(
        "Results round to it, half up, and saturate; by default, one that holds every result", None
    )
    rule: Annotated[
        Rule,
        PlainValidator(
            _rule, json_schema_input_type=str | dict[Literal["eca", "taps", "traced"], Any]
        ),
        PlainSerializer(lambda rule: rule.spelling),
    ] = key(
        "`sobel`, `life`, `differentiator`, `{eca: 110}`, `{taps: [[...]]}`, `file.py:name` "
        "or a function"
    )
    window: Sizes = key("Its size, for all axes or for each; by default the rule's, or 3", [])
    anchor: Places = key("Which of the window's cells is the output's; by default, the centre", [])
    boundary: Boundaries = key(
        "For all axes, or a list for each; a constant is written `{constant: 0.1}`. By default "
        "`edge`; `periodic` for automata, and `causal` for the differentiator",
        [],
    )
    steps: Annotated[Count, Field(le=1_000_000)] = key("How many times the rule is applied", 1)
    data: ArrayFile | None = key(
        "An `.npy`, `.csv` or image file, or an array; by default, seeded random cells", None
    )

    @model_validator(mode="after")
    def _filled_in(self) -> Self:
        rule = self.rule
        self.shape = self.shape or self._shape_of_data()
        if not 1 <= len(self.shape) <= 3:
            raise SpecError(f"a grid has 1 to 3 axes, not {len(self.shape)}", ("shape",))
        if math.prod(self.shape) > MAX_CELLS:
            raise SpecError(f"a grid stops at {MAX_CELLS:,} cells", ("shape",))
        if rule.window and len(rule.window) != len(self.shape):
            cause = f"its window is {len(rule.window)}-D, but the grid is {len(self.shape)}-D"
            raise SpecError(cause, ("rule",))
        self.dtype = self.dtype or rule.dtype
        guessed = not (self.window or rule.window)
        self.window = self._for_each_axis("window", list(rule.window or [3]))
        if rule.window and self.window != list(rule.window):
            raise SpecError(f"the rule's own is {list(rule.window)}; leave this out", ("window",))
        if math.prod(self.window) > MAX_TAPS:
            raise SpecError(f"a window stops at {MAX_TAPS:,} cells", ("window",))
        self.boundary = self._for_each_axis("boundary", [rule.boundary])
        stated = self._for_each_axis("anchor", [None])
        self.anchor = [self._anchor(axis, anchor) for axis, anchor in enumerate(stated)]
        try:
            program = rule.program(tuple(self.window))
            program.check(tuple(self.window))
        except SpecError as error:
            hint = "\nIts window is 3 cells a side, unless the workload has a `window`." * guessed
            raise SpecError(error.cause + hint, ("rule", *error.key), error.place) from None
        self.rule = Rule(program, rule.spelling or {"traced": program.rows})
        return self

    @property
    def program(self) -> Program:
        return self.rule.program(tuple(self.window))

    def _shape_of_data(self) -> list[int]:
        if self.data is None:
            raise SpecError("is required, unless there is `data`", ("shape",))
        axes = len(self.rule.window or self.window)
        with under("data"):
            grid = read_array(self.data)
            if grid.size == 0:
                raise SpecError("the grid is empty")
        is_line = grid.size == max(grid.shape, default=1) and axes < 2
        return [grid.size] if is_line else list(grid.shape)

    def _for_each_axis(self, name: str, default: list[Any]) -> list[Any]:
        values = getattr(self, name) or default
        if len(values) not in (1, len(self.shape)):
            cause = f"has {len(values)} entries, but the grid has {len(self.shape)} axes"
            raise SpecError(cause, (name,))
        return list(values) * (len(self.shape) // len(values))

    def _anchor(self, axis: int, stated: int | None) -> int:
        size, boundary = self.window[axis], self.boundary[axis]
        if boundary == "valid":
            if self.steps * (size - 1) >= self.shape[axis]:
                cause = f"`valid` leaves nothing of axis {axis}: each step takes {size - 1} cells"
                raise SpecError(f"{cause} of its {self.shape[axis]}", ("boundary",))
            return 0
        if boundary == "causal":
            if stated not in (None, size - 1):
                raise SpecError(
                    f"a causal window ends at its cell, so it is {size - 1}", ("anchor",)
                )
            return size - 1
        if stated is None and size % 2 == 0:
            raise SpecError(
                f"an even window has no centre, so state which of its cells is the output's: "
                f"{size // 2 - 1} or {size // 2} along axis {axis}",
                ("anchor",),
            )
        if stated is not None and stated >= size:
            raise SpecError(f"{stated} lies outside a window of {size}", ("anchor",))
        return size // 2 if stated is None else stated


LINE_MEMORIES = ("block", "distributed", "ultra")
PARAMETERS = (
    Parameter("par", "cells a cycle in each engine", high=256),
    Parameter("row_par", "engines, each on a tile of rows", high=32),
    Parameter("tap_par", "taps of a sum that a cell takes in one cycle", high=MAX_TAPS * 4),
    Parameter("tile_rows", "rows of results in a tile", high=MAX_CELLS),
    Parameter("tile_cols", "columns of results in a strip", high=MAX_CELLS),
    Parameter("chain", "steps done on chip, one after another", high=256),
    Parameter("line_memory", "the RAM that holds lines", choices=LINE_MEMORIES),
    Parameter("frac_bits", "binary places that the rule's constants keep", low=0, high=60),
    Parameter("bus_bits", "width of the AXI4 data bus", choices=BUS_BITS),
)
