"""An integer graph as a pipeline of steps that each take one cycle, or are only wires."""

import heapq
import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.circuit.graph import LEAVES, Builder, Node, ordered

WIRES = ("scale", "shift", "low_bits", "narrow")
_ICE40_MULTIPLIER = (16, 16)
_CHEAP_DIGITS = 3  # a constant with no more than this many signed binary digits needs no DSP


class Term(NamedTuple):
    sign: int
    node: Node
    shift: int = 0


@dataclass(frozen=True, eq=False)
class Netlist:
    root: Node
    nodes: list[Node]
    stage: dict[Node, int]  # cycles after the window in which each value is ready
    fold: int  # cycles that the window must be held for
    multiplier: tuple[int, int]

    @property
    def latency(self) -> int:
        return max(self.stage[self.root], 1)

    def start(self, node: Node) -> int:
        """The cycle in which the node reads its arguments."""
        return self.stage[node] - _cycles(node, self.fold)

    def kept_products(self) -> set[Node]:
        """Those whose register must stay outside an iCE40's DSP: Yosys 0.71 loses a product if it
        pulls a second register in after it."""
        if self.multiplier != _ICE40_MULTIPLIER:
            return set()
        delayed = {node for node, cycles in self.delays().items() if cycles}
        for node in reversed(self.nodes):
            if node in delayed and self.stage[node] == self.start(node):
                delayed.update(node.args)
        return {node for node in delayed if node.op == "multiply"}

    def delays(self) -> dict[Node, int]:
        """For how many cycles each value must be carried along after it is ready."""
        uses = [(arg, self.start(node)) for node in self.nodes for arg in node.args]
        longest: dict[Node, int] = defaultdict(int)
        for arg, cycle in [*uses, (self.root, self.latency)]:
            while arg.op == "scale":
                arg = arg.args[0]
            if arg.op != "constant":
                longest[arg] = max(longest[arg], cycle - self.stage[arg])
        return longest


def _cycles(node: Node, fold: int) -> int:
    if node.op in (*WIRES, *LEAVES, "constant"):
        return 0
    return fold + 1 if node.op == "accumulate" else 1


def widest_sum(root: Node) -> int:
    return max((len(node.args) for node in ordered(root) if node.op == "linear"), default=1)


def netlist(root: Node, tap_par: int, multiplier: tuple[int, int]) -> Netlist:
    """`multiplier` is the widths of a DSP's signed operands."""
    lowering = _Lowering(ceil_div(widest_sum(root), tap_par), tap_par, multiplier)
    done: dict[Node, Node] = {}
    for node in ordered(root):
        made = lowering.lower(node, [done[arg] for arg in node.args])
        if made.low < node.low or made.high > node.high:
            made = lowering.node("narrow", made, data=(node.low, node.high))
        done[node] = made
    nodes = ordered(done[root])
    return Netlist(
        done[root], nodes, {n: lowering.stage.get(n, 0) for n in nodes}, lowering.fold, multiplier
    )


def signed_digits(number: int) -> list[tuple[int, int]]:
    """The fewest (sign, shift) pairs that add up to `number`."""
    digits, shift = [], 0
    while number:
        if number % 2:
            digits.append((2 - number % 4, shift))
            number -= digits[-1][0]
        number, shift = number // 2, shift + 1
    return digits


class _Lowering(Builder):
    def __init__(self, fold: int, tap_par: int, multiplier: tuple[int, int]) -> None:
        super().__init__()
        self.fold, self._tap_par, self._multiplier = fold, tap_par, multiplier
        self.stage: dict[Node, int] = {}

    def node(self, op: str, *args: Node, data: Any = None) -> Node:
        if op in ("scale", "shift") and data == 0:
            return args[0]
        made = super().node(op, *args, data=data)
        start = max((self.stage.get(arg, 0) for arg in made.args), default=0)
        self.stage.setdefault(made, start + _cycles(made, self.fold))
        return made

    def lower(self, node: Node, args: list[Node]) -> Node:
        op, data = node.op, node.data
        if op == "constant":
            return self.constant(data)
        if op in LEAVES:
            return self.leaf(op, data, (node.low, node.high))
        if op == "linear":
            pairs = list(zip(data[0], args, strict=True))
            terms = self._folded(pairs) if len(pairs) > self._tap_par else self._weighted(pairs)
            return self._total([*terms, Term(1, self.constant(data[1]))])
        if op in ("multiply", "square"):
            return self._total(self._product(args[0], args[-1]))
        if op == "quotient":
            return self._quotient(args[0], data)
        if op == "remainder":
            if data[0].bit_count() == 1:
                return self.node("low_bits", args[0], data=data[0].bit_length() - 1)
            whole = self._weighted([(-data[0], self._quotient(args[0], data[0]))])
            return self._total([Term(1, args[0]), *whole])
        return self.node(op, *args, data=data)

    def _pair(self, a: Term, b: Term) -> Term:
        a, b = (b, a) if a.sign < b.sign else (a, b)
        shift = min(a.shift, b.shift)
        left, right = (self.node("scale", term.node, data=term.shift - shift) for term in (a, b))
        return Term(
            a.sign, self.node("add" if a.sign == b.sign else "subtract", left, right), shift
        )

    def _tree(self, terms: list[Term]) -> Term:
        """Adds the earliest first, and the narrowest of those."""
        count = itertools.count()

        def entry(term: Term) -> tuple[int, int, int, Term]:
            return self.stage.get(term.node, 0), term.node.bits + term.shift, next(count), term

        heap = sorted(entry(term) for term in terms if term.node.low or term.node.high)
        while len(heap) > 1:
            heapq.heappush(
                heap, entry(self._pair(heapq.heappop(heap)[-1], heapq.heappop(heap)[-1]))
            )
        return heap[0][-1] if heap else Term(1, self.constant(0))

    def _total(self, terms: list[Term]) -> Node:
        sign, node, shift = self._tree(terms)
        positive = node if sign > 0 else self.node("subtract", self.constant(0), node)
        return self.node("scale", positive, data=shift)

    def _weighted(self, pairs: list[tuple[int, Node]]) -> list[Term]:
        """Taps whose weights differ only in sign and in factors of two share one product."""
        groups: dict[int, list[Term]] = defaultdict(list)
        for weight, node in pairs:
            shift = (weight & -weight).bit_length() - 1
            groups[abs(weight) >> shift].append(Term(1 if weight > 0 else -1, node, shift))
        terms = []
        for odd, group in groups.items():
            for term in group if odd == 1 else [self._tree(group)]:
                terms += _moved(self._product(term.node, self.constant(odd)), term.sign, term.shift)
        return terms

    def _product(self, a: Node, b: Node) -> list[Term]:
        """Cut into pieces that each fit one DSP."""
        a, b = (b, a) if a.op == "constant" else (a, b)
        if b.op == "constant":
            digits = signed_digits(b.low)
            if len(digits) <= _CHEAP_DIGITS:
                return [Term(sign, a, shift) for sign, shift in digits]
            if zeros := digits[0][1]:
                return _moved(self._product(a, self.constant(b.low >> zeros)), 1, zeros)
        (wide, narrow) = sorted((a, b), key=lambda n: -n.signed_bits)
        (most, least) = self._multiplier
        if narrow.signed_bits > least:
            wide, narrow, most = narrow, wide, least
        if wide.signed_bits > most:
            low, high = (self._part(op, wide, most - 1) for op in ("low_bits", "shift"))
            return self._product(low, narrow) + _moved(self._product(high, narrow), 1, most - 1)
        if narrow.bits == 1:
            zero = self.constant(0)
            return [Term(-1 if narrow.signed else 1, self.node("where", narrow, wide, zero))]
        return [Term(1, self.node("multiply", a, b))]

    def _part(self, op: str, node: Node, bits: int) -> Node:
        if node.op == "constant" and op == "low_bits":
            return self.constant(node.low % (1 << bits))
        return self.node(op, node, data=bits)

    def _quotient(self, x: Node, divisor: int) -> Node:
        """By a reciprocal that is long enough to be exact for every x."""
        zeros = (divisor & -divisor).bit_length() - 1
        x, divisor = self.node("shift", x, data=zeros), divisor >> zeros
        if divisor == 1:
            return x
        least = min(x.low // divisor, 0)
        x = self._total([Term(1, x), Term(1, self.constant(-least * divisor))])
        shift = next(s for s in itertools.count() if -(1 << s) % divisor * x.high < 1 << s)
        product = self._total(self._product(x, self.constant(ceil_div(1 << shift, divisor))))
        quotient = self.node("shift", product, data=shift)
        return self._total([Term(1, quotient), Term(1, self.constant(least))])

    def _folded(self, pairs: list[tuple[int, Node]]) -> list[Term]:
        """Each multiplier takes `fold` taps in turn. Weights of like size go together."""
        spans = [sorted((weight * node.low, weight * node.high)) for weight, node in pairs]
        pairs, terms, zero = sorted(pairs, key=lambda pair: -abs(pair[0])), [], self.constant(0)
        for first in range(0, len(pairs), self.fold):
            turns = pairs[first : first + self.fold]
            idle = [zero] * (self.fold - len(turns))
            if all(abs(weight).bit_count() == 1 for weight, _ in turns):
                for sign in (1, -1):
                    shifted = [
                        self.node("scale", node, data=abs(w).bit_length() - 1)
                        if w * sign > 0
                        else zero
                        for w, node in turns
                    ]
                    terms.append(Term(sign, self.node("in_turn", *shifted, *idle)))
            else:
                weights = self.node("in_turn", *(self.constant(w) for w, _ in turns), *idle)
                taps = self.node("in_turn", *(node for _, node in turns), *idle)
                terms += self._product(taps, weights)
        span = sum(low for low, _ in spans), sum(high for _, high in spans)
        return [Term(1, self.node("accumulate", self._total(terms), data=span))]


def _moved(terms: list[Term], sign: int, shift: int) -> list[Term]:
    return [Term(term.sign * sign, term.node, term.shift + shift) for term in terms]
