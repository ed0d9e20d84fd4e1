"""A rule's meaning with its constants rounded, as a graph over integers."""

import math
from fractions import Fraction
from typing import NamedTuple

from dse.core.formats import Format
from dse.kernels.shared.circuit.graph import Builder, Node, Number, ordered, terms_of
from dse.kernels.shared.circuit.meaning import places_of


class Fixed(NamedTuple):
    """The real value is the node's, over 2 to the power of `places`."""

    node: Node
    places: int


def has_fractions(root: Node) -> bool:
    """Whether `frac_bits` has anything to round."""
    for node in ordered(root):
        numbers = node.data[1] if node.op == "table" else terms_of(node)[0].values()
        if any(n % 1 for n in numbers) or places_of(terms_of(node)[1]) is None:
            return True
    return False


def fixed(root: Node, cell: Format, out: Format, frac_bits: int) -> Node:
    """From cells as integers to the output as one: rounded to the nearest, and saturated."""
    rounder = _Rounder(cell, frac_bits)
    for node in ordered(root):
        rounder.done[node] = rounder.convert(node)
    build, (result, places) = rounder.build, rounder.done[root]
    if out.is_bool:
        if result.low >= 0 and result.high <= 1:
            return result
        return build.linear([(-1, build.node("equal", result, data=0))], 1)
    if (spare := places - out.frac) > 0:
        result = build.node(
            "quotient", build.linear([(1, result)], 1 << spare - 1), data=1 << spare
        )
    else:
        result = build.linear([(1 << -spare, result)])
    result = build.node("maximum", result, build.constant(out.low))
    return build.node("minimum", result, build.constant(out.high))


class _Rounder:
    def __init__(self, cell: Format, frac_bits: int) -> None:
        self.build, self._cell, self._frac_bits = Builder(), cell, frac_bits
        self.done: dict[Node, Fixed] = {}

    def _rounded(self, number: Number, places: int = 0) -> tuple[Fraction, int]:
        steps = 1 << max(places, self._frac_bits)
        value = Fraction(round(number * steps), steps)
        return value, value.denominator.bit_length() - 1

    def _aligned(self, *values: Fixed) -> tuple[list[Node], int]:
        places = max(value.places for value in values)
        return [self.build.linear([(1 << places - own, node)]) for node, own in values], places

    def _linear(self, node: Node) -> Fixed:
        weights, offset = terms_of(node)
        terms = [(*self._rounded(weight), *self.done[term]) for term, weight in weights.items()]
        places = max((more + own for weight, more, _, own in terms if weight), default=0)
        offset, more = self._rounded(offset, max(places, places_of(offset) or self._cell.frac))
        places = max(places, more)
        whole = [(int(w * 2 ** (places - own)), term) for w, _, term, own in terms if w]
        return Fixed(self.build.linear(whole, int(offset * 2**places)), places)

    def convert(self, node: Node) -> Fixed:
        build, op, data = self.build, node.op, node.data
        if op in ("linear", "constant"):
            return self._linear(node)
        if op == "tap":
            low, high = (int(end * 2**self._cell.frac) for end in (node.low, node.high))
            return Fixed(build.leaf(op, data, (low, high)), self._cell.frac)
        if op == "index":
            return Fixed(build.leaf(op, data, (node.low, node.high)), 0)
        args = [self.done[arg] for arg in node.args]
        x, places = args[0]
        if op in ("multiply", "square"):
            made = build.node(op, *(arg.node for arg in args))
            return Fixed(made, places + args[-1].places)
        if op == "floor_to":
            kept = places_of(1 / data[1]) or 0
            ratio = Fraction(1 << kept, data[0] << places)
            scaled = build.linear([(ratio.numerator, x)])
            return Fixed(build.node("quotient", scaled, data=ratio.denominator), kept)
        if op == "remainder":
            return Fixed(build.node(op, x, data=(data[0] << places, 1)), places)
        if op == "below":
            return Fixed(build.node(op, x, data=math.ceil(data * 2**places)), 0)
        if op == "equal":
            return Fixed(build.node(op, x, data=round(data * 2**places)), 0)
        if op == "table":
            entries = [self._rounded(entry) for entry in data[1]]
            places = max(own for _, own in entries)
            values = tuple(int(entry * 2**places) for entry, _ in entries)
            return Fixed(build.node(op, x, data=(data[0], values)), places)
        if op == "where":
            choices, places = self._aligned(*args[1:])
            return Fixed(build.node(op, x, *choices), places)
        nodes, places = self._aligned(*args)
        return Fixed(build.node(op, *nodes), places)
