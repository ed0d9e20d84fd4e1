"""What a program means, as a graph over real numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from dse.core.errors import SpecError
from dse.core.formats import Format
from dse.kernels.shared.circuit.graph import Builder, Node, Number, Span, terms_of
from dse.kernels.shared.circuit.tracing import Program

Spans = Callable[[tuple[int, ...]], Span]

MAX_TABLE = 4096
_MAX_SHIFT = 64
_BINARY_PLACES = 40  # a constant that needs more is taken as the decimal that was written


class Value(NamedTuple):
    node: Node
    is_bool: bool = False


@dataclass(frozen=True)
class Meaning:
    root: Node
    is_bool: bool
    places: int | None  # after the binary point; None if no number of them is exact


def exact(number: Any) -> Fraction:
    value = Fraction(number)
    return value if value.denominator <= 1 << _BINARY_PLACES else Fraction(repr(number))


def places_of(number: Number) -> int | None:
    denominator = Fraction(number).denominator
    return denominator.bit_length() - 1 if denominator.bit_count() == 1 else None


def meaning(
    program: Program, cell: Format, spans: Spans, shape: tuple[int, ...], least: int
) -> Meaning:
    """`spans` gives the range of the cell at each place. Division keeps at least `least` places."""
    reader = _Reader(cell, spans, shape, least)
    values: list[Value] = []
    for number, (op, *args) in enumerate(program.rows):
        try:
            if op not in ("tap", "index", "const"):
                args = [args[0]] * (op == "table") + [values[arg] for arg in args[op == "table" :]]
            values.append(getattr(reader, f"op_{op}")(*args))
        except SpecError as error:
            place = program.places[number] if program.places else f"step {number}"
            raise SpecError(": ".join(filter(None, [place, error.cause]))) from None
        except (AttributeError, TypeError, ValueError):
            if program.places:
                raise
            raise SpecError(f"step {number}, {op!r:.60}, is damaged") from None
    result = values[-1]
    return Meaning(result.node, result.is_bool, reader.places(result.node))


class _Reader:
    """Has a method for each operation of a program."""

    def __init__(self, cell: Format, spans: Spans, shape: tuple[int, ...], least: int) -> None:
        self._cell, self._spans, self._shape, self._least = cell, spans, shape, least
        self._build = Builder()
        self._places: dict[Node, int | None] = {}

    def places(self, node: Node) -> int | None:
        if node.op not in ("linear", "constant"):
            return self._places[node]
        terms, offset = terms_of(node)
        parts = [(places_of(weight), self._places[term]) for term, weight in terms.items()]
        return _most([places_of(offset), *(None if None in p else sum(p) for p in parts)])  # type: ignore[arg-type]

    def _node(self, op: str, *args: Value, data: Any = None, places: Any = "most") -> Value:
        nodes = [arg.node for arg in args]
        made = self._build.node(op, *nodes, data=data)
        self._places.setdefault(
            made, _most(map(self.places, nodes)) if places == "most" else places
        )
        return Value(made)

    def _sum(self, *terms: tuple[Number, Value], offset: Number = 0) -> Value:
        return Value(self._build.linear([(weight, term.node) for weight, term in terms], offset))

    def _whole(self, value: Value, purpose: str) -> Value:
        if self.places(value.node) != 0:
            raise SpecError(f"{purpose} needs a whole number; write np.floor(value) first")
        return value

    def _divisor(self, value: Value) -> Fraction:
        if value.node.op != "constant":
            raise SpecError(
                "only division by a constant is built; multiply by np.take(reciprocals, value)"
            )
        if value.node.low == 0:
            raise SpecError("division by zero")
        return Fraction(value.node.low)

    def op_tap(self, *place: int) -> Value:
        node = self._build.leaf("tap", place, self._spans(place))
        self._places[node] = self._cell.frac
        return Value(node, self._cell.is_bool)

    def op_index(self, axis: int) -> Value:
        node = self._build.leaf("index", axis, (0, max(self._shape[axis] - 1, 1)))
        self._places[node] = 0
        return Value(node)

    def op_const(self, number: Any) -> Value:
        return Value(self._build.constant(exact(number)), isinstance(number, bool))

    def op_result(self, value: Value) -> Value:
        return value

    def op_add(self, a: Value, b: Value) -> Value:
        return self._sum((1, a), (1, b))

    def op_subtract(self, a: Value, b: Value) -> Value:
        return self._sum((1, a), (-1, b))

    def op_multiply(self, a: Value, b: Value) -> Value:
        for one, other in ((a, b), (b, a)):
            if one.node.op == "constant":
                return self._sum((one.node.low, other))
        for one, other in ((a, b), (b, a)):
            if self._is_bit(one):
                return self.op_where(one, other, self.op_const(0))
        parts = self.places(a.node), self.places(b.node)
        places = None if parts[0] is None or parts[1] is None else parts[0] + parts[1]
        if a.node is b.node:
            return self._node("square", a, places=places)
        return self._node("multiply", a, b, places=places)

    def _floored(self, value: Value, divisor: Fraction, places: int) -> Value:
        if divisor == 1 and self.places(value.node) in range(places + 1):
            return value
        value = self._sum((divisor.denominator * (1 if divisor > 0 else -1), value))
        data = (abs(divisor.numerator), Fraction(1 << places))
        return self._node("floor_to", value, data=data, places=places)

    def op_divide(self, a: Value, b: Value) -> Value:
        divisor, places = self._divisor(b), self.places(a.node)
        if places is None or divisor.denominator > 1 or a.node.op == "constant":
            return self._sum((1 / divisor, a))
        return self._floored(a, divisor, max(places, self._least))

    def op_floor_divide(self, a: Value, b: Value) -> Value:
        return self._floored(a, self._divisor(b), 0)

    def op_remainder(self, a: Value, b: Value) -> Value:
        divisor, places = self._divisor(b), self.places(a.node)
        if divisor < 0 or divisor.denominator > 1 or places is None or a.node.op == "constant":
            return self._sum((1, a), (-divisor, self.op_floor_divide(a, b)))
        if a.node.low >= 0 and a.node.high < divisor:
            return a
        return self._node("remainder", a, data=(int(divisor), Fraction(1, 1 << places)))

    def op_trunc(self, a: Value) -> Value:
        down = self._floored(a, Fraction(1), 0)
        up = self._sum((-1, self._floored(self._sum((-1, a)), Fraction(1), 0)))
        return Value(a.node) if down is a else self.op_where(self._below(a), up, down)

    def _shift(self, op: str, a: Value, b: Value) -> Value:
        by = self._whole(b, "a shift").node
        if by.low < 0 or by.high > _MAX_SHIFT:
            raise SpecError(
                f"this shifts by {by.low} to {by.high}; np.clip it to within 0 to {_MAX_SHIFT}"
            )
        if by.op != "constant":
            return self._node(op, self._whole(a, "a shift by a cell's value"), b)
        if op == "left_shift":
            return self._sum((2**by.low, a))
        if a.node.op == "constant":
            return self._floored(a, Fraction(2**by.low), 0)
        places = self.places(a.node)
        scale = Fraction(2**by.low)
        return self._sum((1 / scale, a)) if places is None else self._floored(a, scale, places)

    def op_left_shift(self, a: Value, b: Value) -> Value:
        return self._shift("left_shift", a, b)

    def op_right_shift(self, a: Value, b: Value) -> Value:
        return self._shift("right_shift", a, b)

    def _bitwise(self, op: str, *args: Value) -> Value:
        made = self._node(op, *(self._whole(arg, "a bit operation") for arg in args))
        return Value(made.node, all(arg.is_bool for arg in args))

    def op_bitwise_and(self, a: Value, b: Value) -> Value:
        return self._bitwise("bitwise_and", a, b)

    def op_bitwise_or(self, a: Value, b: Value) -> Value:
        return self._bitwise("bitwise_or", a, b)

    def op_bitwise_xor(self, a: Value, b: Value) -> Value:
        return self._bitwise("bitwise_xor", a, b)

    def op_invert(self, a: Value) -> Value:
        inverse = self._sum((-1, self._whole(a, "~")), offset=1 if a.is_bool else -1)
        return Value(inverse.node, a.is_bool)

    def _is_bit(self, a: Value) -> bool:
        return a.node.low >= 0 and a.node.high <= 1 and self.places(a.node) == 0

    def _apart(self, a: Value) -> tuple[Value, Number, int | None]:
        """`a` as its varying part less a limit, so that the limit is never rounded wrongly."""
        limit = -terms_of(a.node)[1]
        varying = self._sum((1, a), offset=limit)
        return varying, limit, self.places(varying.node)

    def _below(self, a: Value) -> Value:
        weights = terms_of(a.node)[0].values()
        varying, limit, places = self._apart(a)
        if places is not None:
            limit = Fraction(math.ceil(limit * 2**places), 2**places)
            if weights and max(weights) < 0:  # -x < c is not x < -c + 1, which needs no negation
                other = self._sum((-1, varying), offset=limit - Fraction(1, 2**places))
                return self.op_invert(self._below(other))
        return Value(self._node("below", varying, data=limit, places=0).node, is_bool=True)

    def op_less(self, a: Value, b: Value) -> Value:
        return self._below(self.op_subtract(a, b))

    def op_equal(self, a: Value, b: Value) -> Value:
        varying, limit, places = self._apart(self.op_subtract(a, b))
        if varying.node.op == "constant" or (places is not None and limit * 2**places % 1):
            return self.op_const(varying.node.op == "constant" and limit == 0)
        if self._is_bit(varying) and limit in (0, 1):
            return Value(self._sum((2 * limit - 1, varying), offset=1 - limit).node, is_bool=True)
        return Value(self._node("equal", varying, data=limit, places=0).node, is_bool=True)

    def op_minimum(self, a: Value, b: Value) -> Value:
        return Value(self._node("minimum", a, b).node, a.is_bool and b.is_bool)

    def op_maximum(self, a: Value, b: Value) -> Value:
        return Value(self._node("maximum", a, b).node, a.is_bool and b.is_bool)

    def op_absolute(self, a: Value) -> Value:
        return self._node("absolute", a)

    def op_where(self, test: Value, yes: Value, no: Value) -> Value:
        if not self._is_bit(test):
            test, yes, no = self.op_equal(test, self.op_const(0)), no, yes
        if test.node.op == "linear" and test.node.data == ((-1,), 1):
            test, yes, no = Value(test.node.args[0]), no, yes
        return Value(self._node("where", test, yes, no).node, yes.is_bool and no.is_bool)

    def op_table(self, values: Any, *indices: Value) -> Value:
        table, reach = np.array(values), []
        for size, index in zip(table.shape, indices, strict=True):
            low, high = map(int, (self._whole(index, "a table's index").node.low, index.node.high))
            if low < -size or high >= size:
                raise SpecError(
                    f"the index can be {low} to {high}, but the table has {size} entries; "
                    f"write np.clip(index, 0, {size - 1})"
                )
            reach.append(range(low, high + 1))
        used = table[np.ix_(*reach)]
        if used.size > MAX_TABLE:
            raise SpecError(f"a table stops at {MAX_TABLE:,} entries, not {used.size:,}")
        strides = [math.prod(used.shape[axis + 1 :]) for axis in range(used.ndim)]
        flat = self._sum(*zip(strides, indices, strict=True))
        first = sum(stride * span.start for stride, span in zip(strides, reach, strict=True))
        entries = tuple(map(exact, used.ravel().tolist()))
        made = self._node(
            "table", flat, data=(first, entries), places=_most(map(places_of, entries))
        )
        return Value(made.node, table.dtype.kind == "b")


def _most(places: Any) -> int | None:
    listed = list(places)
    return None if None in listed else max(listed, default=0)
