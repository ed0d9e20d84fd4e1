"""Graphs of operations. Each node knows the exact range of its values, and so its width."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from dse.core.errors import SpecError
from dse.core.formats import bits_for

Number = int | Fraction
Span = tuple[Any, Any]

MAX_BITS = 256
_MAX_PLACES = 2048  # any float has fewer


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    op: str
    args: tuple["Node", ...]
    data: Any
    low: Any
    high: Any

    @functools.cached_property
    def bits(self) -> int:
        return bits_for(math.floor(self.low), math.ceil(self.high))

    @property
    def signed(self) -> bool:
        return bool(self.low < 0)

    @property
    def signed_bits(self) -> int:
        return self.bits + (not self.signed)


def _corners(function: Callable[[Any, Any], Any]) -> Callable[..., Span]:
    def span(_: Any, *spans: Span) -> Span:
        values = list(itertools.starmap(function, itertools.product(*spans)))
        return min(values), max(values)

    return span


def _linear_span(data: Any, *spans: Span) -> Span:
    weights, offset = data
    ends = [sorted((w * low, w * high)) for w, (low, high) in zip(weights, spans, strict=True)]
    return offset + sum(low for low, _ in ends), offset + sum(high for _, high in ends)


def _bitwise_span(_: Any, a: Span, b: Span) -> Span:
    low, high = int(min(a[0], b[0])), int(max(a[1], b[1]))
    size = 1 << bits_for(low, high)
    return (-size // 2, size // 2 - 1) if low < 0 else (0, size - 1)


def _and_span(_: Any, a: Span, b: Span) -> Span:
    masks = [high for low, high in (a, b) if low >= 0]
    return (0, min(masks)) if masks else _bitwise_span(_, a, b)


def _union(_: Any, *spans: Span) -> Span:
    return min(low for low, _ in spans), max(high for _, high in spans)


def _linear(data: Any, *values: Any) -> Any:
    weights, offset = data
    return sum((w * value for w, value in zip(weights, values, strict=True)), offset)


def _table(data: Any, index: Any) -> Any:
    first, values = data
    return np.take(np.array(values), (index.astype(np.int64) - first), mode="clip")


def _left_shift(_: Any, x: Any, by: Any) -> Any:
    return x * 2**by if x.dtype.kind == "f" else x << by


def _right_shift(_: Any, x: Any, by: Any) -> Any:
    return x // 2**by if x.dtype.kind == "f" else x >> by


def _floor_to(data: Any, x: Any) -> Any:
    divisor, steps = data
    return x * steps // divisor / steps


@dataclass(frozen=True)
class Op:
    span: Callable[..., Span]  # given the node's data, and its arguments' spans
    value: Callable[..., Any]  # given the data, and their values


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, *values: function(*values)


def _rising(value: Callable[[Any, Any], Any]) -> Op:
    return Op(lambda data, a: (value(data, a[0]), value(data, a[1])), value)


OPS = {
    "linear": Op(_linear_span, _linear),  # data: the weights, and an offset
    "multiply": Op(_corners(operator.mul), _plain(operator.mul)),
    "square": Op(
        lambda _, a: (max(a[0], -a[1], 0) ** 2, max(-a[0], a[1]) ** 2), lambda _, x: x * x
    ),
    "floor_to": _rising(_floor_to),  # data: a divisor, and how many steps make 1
    "quotient": _rising(lambda divisor, x: x // divisor),
    "remainder": Op(lambda data, _: (0, data[0] - data[1]), lambda data, x: x % data[0]),
    "left_shift": Op(_corners(lambda a, b: a * 2**b), _left_shift),
    "right_shift": Op(_corners(lambda a, b: a // 2**b), _right_shift),
    "bitwise_and": Op(_and_span, _plain(operator.and_)),
    "bitwise_or": Op(_bitwise_span, _plain(operator.or_)),
    "bitwise_xor": Op(_bitwise_span, _plain(operator.xor)),
    "below": Op(
        lambda limit, a: (int(a[1] < limit), int(a[0] < limit)), lambda limit, x: x < limit
    ),
    "equal": Op(lambda to, a: (0, int(a[0] <= to <= a[1])), lambda to, x: x == to),
    "minimum": Op(_corners(min), _plain(np.minimum)),
    "maximum": Op(_corners(max), _plain(np.maximum)),
    "absolute": Op(lambda _, a: (max(a[0], -a[1], 0), max(-a[0], a[1])), _plain(abs)),
    "where": Op(lambda _, test, *spans: _union(_, *spans), _plain(np.where)),
    "table": Op(lambda data, _: (min(data[1]), max(data[1])), _table),  # data: first index, values
    # Only in netlists:
    "add": Op(_corners(operator.add), _plain(operator.add)),
    "subtract": Op(_corners(operator.sub), _plain(operator.sub)),
    "scale": _rising(lambda bits, x: x << bits),
    "shift": _rising(lambda bits, x: x >> bits),
    "low_bits": Op(lambda bits, _: (0, (1 << bits) - 1), lambda bits, x: x & (1 << bits) - 1),
    "narrow": Op(lambda span, _: span, lambda _, x: x),
    # A folded sum takes several cycles. In NumPy those lie along a new first axis.
    "in_turn": Op(_union, _plain(lambda *values: np.stack(np.broadcast_arrays(*values)))),
    "accumulate": Op(lambda span, _: span, lambda _, x: x.sum(axis=0, dtype=x.dtype)),
}
LEAVES = ("tap", "index")
_WHOLE = ("bitwise_and", "bitwise_or", "bitwise_xor")


class Builder:
    """Makes each distinct node once, and drops those whose value is certain."""

    def __init__(self) -> None:
        self._made: dict[Any, Node] = {}

    def _shared(self, op: str, args: tuple[Node, ...], data: Any, span: Span) -> Node:
        return self._made.setdefault((op, args, data), Node(op, args, data, *span))

    def leaf(self, op: str, data: Any, span: Span) -> Node:
        return self._shared(op, (), data, span)

    def constant(self, value: Number) -> Node:
        return self._shared("constant", (), value, (value, value))

    def node(self, op: str, *args: Node, data: Any = None) -> Node:
        if op in _WHOLE and all(arg.op == "constant" for arg in args):
            return self.constant(OPS[op].value(data, *(int(arg.low) for arg in args)))
        low, high = OPS[op].span(data, *((arg.low, arg.high) for arg in args))
        if max(-low, high) >= 2**MAX_BITS:
            raise SpecError(f"a value in the rule needs over {MAX_BITS} bits")
        if low == high:
            return self.constant(low)
        if op in ("minimum", "maximum"):
            a, b = sorted(args, key=lambda arg: (arg.low, arg.high))
            if a is b or a.high <= b.low:
                return a if op == "minimum" else b
        if op == "absolute" and not args[0].signed:
            return args[0]
        if op == "where" and args[0].op == "constant":
            return args[1] if args[0].low else args[2]
        return self._shared(op, args, data, (low, high))

    def linear(self, terms: Sequence[tuple[Number, Node]], offset: Number = 0) -> Node:
        """A weighted sum, with the sums among its terms merged into it."""
        weights: dict[Node, Number] = {}
        for weight, term in terms:
            parts, constant = terms_of(term)
            offset += weight * constant
            for part, inner in parts.items():
                weights[part] = weights.get(part, 0) + weight * inner
        weights = {term: weight for term, weight in weights.items() if weight}
        if any(w.denominator.bit_length() > _MAX_PLACES for w in (*weights.values(), offset)):
            raise SpecError(f"a weight in the rule needs over {_MAX_PLACES:,} binary places")
        if list(weights.values()) == [1] and not offset:
            return next(iter(weights))
        return self.node("linear", *weights, data=(tuple(weights.values()), offset))


def terms_of(node: Node) -> tuple[Mapping[Node, Number], Number]:
    """Any node as the weights of its terms, and an offset."""
    if node.op == "linear":
        return dict(zip(node.args, node.data[0], strict=True)), node.data[1]
    return ({}, node.low) if node.op == "constant" else ({node: 1}, 0)


def ordered(root: Node) -> list[Node]:
    """The nodes that `root` needs, each after its arguments."""
    done: dict[Node, None] = {}
    stack = [root]
    while stack:
        if waiting := [arg for arg in reversed(stack[-1].args) if arg not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)


def _as_floats(data: Any) -> Any:
    if isinstance(data, tuple):
        return tuple(map(_as_floats, data))
    return float(data) if isinstance(data, Fraction) else data


def _holding(node: Node) -> Any:
    """The narrowest type in which NumPy can work the node out."""
    bits = max(part.signed_bits for part in (node, *node.args))
    if node.op == "linear":
        bits = max(
            bits, *(abs(number).bit_length() + 1 for number in (*node.data[0], node.data[1]))
        )
    elif node.op == "quotient":
        bits = max(bits, node.data.bit_length() + 1)
    return next((np.dtype(f"int{size}") for size in (16, 32, 64) if bits <= size), np.dtype(object))


def evaluator(root: Node, ndim: int, *, real: bool) -> Callable[[Callable[[Node], Any]], Any]:
    """A function that works `root` out on arrays: in float64 if `real`, and else exactly.

    It is given a function that gives each leaf's array. Partial sums may wrap; totals cannot.
    """
    nodes = ordered(root)
    last_user = {arg: node for node in nodes for arg in node.args}
    steps = [
        (
            node,
            _as_floats(node.data) if real else node.data,
            np.dtype(np.int64 if node.op in _WHOLE else float) if real else _holding(node),
            {arg for arg in node.args if last_user[arg] is node},
        )
        for node in nodes
    ]

    def evaluate(leaf: Callable[[Node], Any]) -> Any:
        values: dict[Node, Any] = {}
        for node, data, dtype, spent in steps:
            if node.op in LEAVES:
                values[node] = leaf(node)
            elif node.op == "constant":
                values[node] = np.full([1] * ndim, data, dtype)
            else:
                args = (values[arg].astype(dtype, copy=False) for arg in node.args)
                values[node] = OPS[node.op].value(data, *args)
                if values[node].dtype.kind == "b":
                    values[node] = values[node].view(np.int8)
            for arg in spent:
                del values[arg]
        return values[root]

    return evaluate
