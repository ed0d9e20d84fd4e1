"""All that follows from a workload before a design is chosen: types, axes and the rule's forms."""

import math
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.errors import SpecError, under
from dse.core.formats import Format
from dse.kernels.shared.circuit.fixed import fixed, has_fractions
from dse.kernels.shared.circuit.graph import Node, ordered
from dse.kernels.shared.circuit.meaning import Meaning, meaning
from dse.kernels.shared.circuit.netlist import Netlist, netlist, widest_sum
from dse.kernels.stencil.grid import Axis, Sweep
from dse.kernels.stencil.workload import StencilWorkload

_MOST_NEW_PLACES = 16  # that a default output type adds to the input's, to be exact
_GROWTH_STEPS = 256


class Recipe:
    def __init__(self, workload: StencilWorkload, multiplier: tuple[int, int]) -> None:
        self._workload, self._multiplier, w = workload, multiplier, workload
        self.shape, self.steps = tuple(w.shape), w.steps
        self.axes = list(map(Axis.of, w.shape, w.window, w.anchor, w.boundary))
        self.zyx = [Axis()] * (3 - len(self.axes)) + self.axes
        self.given = Format.parse(w.dtype)
        stated = w.out_dtype and Format.parse(w.out_dtype)
        self._least_places = stated.frac if stated else 0
        self.out: Format = stated or (
            self._one_step_type() if w.steps == 1 else self._lasting_type()
        )
        # With more than one step, results become cells, and so the input takes their type.
        self.cell = self.given if w.steps == 1 else self.out
        self._check_cell()
        with under("boundary"):
            self.fills = [int(self.cell.encode(axis.fill)) for axis in self.axes]
        self.meaning = self._meaning(self.cell, self.cell.span)
        self.rounds = has_fractions(self.meaning.root)
        self.indexed = any(node.op == "index" for node in ordered(self.meaning.root))
        self.taps = widest_sum(self.meaning.root)
        self.integer, self.netlist = cache(self._integer), cache(self._netlist)

    def _meaning(self, cell: Format, span: Any) -> Meaning:
        with under("rule"):
            return meaning(
                self._workload.program, cell, lambda _: span, self.shape, self._least_places
            )

    def _is_bool(self, found: Meaning) -> bool:
        is_bit = found.places == 0 and found.root.low >= 0 and found.root.high <= 1
        return is_bit and (self.given.is_bool or (found.is_bool and self.steps == 1))

    def _one_step_type(self) -> Format:
        found = self._meaning(self.given, self.given.span)
        if self._is_bool(found):
            return Format.parse("bool")
        exact = found.places is not None and found.places <= self.given.frac + _MOST_NEW_PLACES
        for places in [found.places or 0] * exact + [self.given.frac]:
            holding = Format.holding(found.root.low, found.root.high, places)
            if holding.bits <= holding.most_bits:
                return holding
        raise SpecError(
            f"the results need {holding.bits} bits; state a type to saturate to", ("out_dtype",)
        )

    def _lasting_type(self) -> Format:
        """Follows the range of the cells from step to step."""
        cell, (low, high) = self.given, self.given.span
        unit = Fraction(1, 1 << cell.frac)
        for _ in range(min(self.steps, _GROWTH_STEPS)):
            found = self._meaning(cell, (low, high))
            ends = [
                math.floor(end / unit + Fraction(1, 2)) * unit
                for end in (found.root.low, found.root.high)
            ]
            if low <= ends[0] and ends[1] <= high:
                return cell
            low, high = min(low, ends[0]), max(high, ends[1])
            if (cell := Format.holding(low, high, cell.frac)).bits > cell.most_bits:
                break
        else:
            if self.steps <= _GROWTH_STEPS:
                return cell
        cause = f"no type is sure to hold {self.steps} steps of this rule; state one to saturate to"
        raise SpecError(cause, ("out_dtype",))

    def _check_cell(self) -> None:
        (low, high), (least, most) = self.given.span, self.cell.span
        if low < least or high > most or self.given.frac > self.cell.frac:
            cause = f"each step feeds the next, so it must hold the input's {self.given} too"
            raise SpecError(cause, ("out_dtype",))

    def _integer(self, frac_bits: int) -> Node:
        with under("workload", "rule"):
            return fixed(self.meaning.root, self.cell, self.out, frac_bits)

    def _netlist(self, frac_bits: int, tap_par: int) -> Netlist:
        return netlist(self.integer(frac_bits), tap_par, self._multiplier)

    def shape_after(self, steps: int, shape: tuple[int, ...] | None = None) -> tuple[int, ...]:
        pairs = zip(shape or self.shape, self.axes, strict=True)
        return tuple(size - steps * axis.loss for size, axis in pairs)

    @cached_property
    def updates(self) -> int:
        """Cells worked out, over all steps."""
        if not any(axis.loss for axis in self.axes):
            return self.steps * math.prod(self.shape)
        return sum(math.prod(self.shape_after(step + 1)) for step in range(self.steps))

    @cached_property
    def products(self) -> int:
        """For one cell: each term of a sum, and each product of two values."""
        nodes = ordered(self.meaning.root)
        terms = sum(len(node.args) for node in nodes if node.op == "linear")
        return terms + sum(node.op in ("multiply", "square") for node in nodes)

    def cells(self, x: NDArray[Any]) -> NDArray[Any]:
        """The user's grid as the integers that hardware holds."""
        whole = self.given.encode(x).astype(self.cell.storage, copy=False)
        return (
            whole << self.cell.frac - self.given.frac if self.cell.frac > self.given.frac else whole
        )

    def stepped(self, root: Node, cells: NDArray[Any], steps: int) -> NDArray[Any]:
        """Steps of an integer graph or a netlist."""
        sweep = Sweep(root, self.axes, self.fills, self.out.storage)
        for _ in range(steps):
            cells = sweep(cells)
        return cells

    def in_floats(self, x: NDArray[Any], steps: int, fills: list[float]) -> NDArray[Any]:
        sweep, x = Sweep(self.meaning.root, self.axes, fills, float), x.astype(float)
        with np.errstate(all="ignore"):
            for _ in range(steps):
                x = (sweep(x) != 0).astype(float) if self.out.is_bool else sweep(x)
        return x
