"""What a netlist takes. All generated modules share one fit, with a term for each kind of step.

Synthesis keeps only the bits that can be other than zero, and that something reads. Sets of bits
are masks here, and a negative one takes in all the copies of the sign.
"""

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce

from dse.kernels.shared.area import shift_register
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import WIRES, Netlist
from dse.kernels.shared.fabric import Area, Fabric

# Plain LUTs can be counted: adders, multiplexers and shift registers. The rest are estimated.
_LUTS = ("plain", "invert", "compare", "limit", "shift", "table")
_CHOICES = ("in_turn", "where", "minimum", "maximum", "bitwise_or", "bitwise_xor")


def cost(netlist: Netlist, fabric: Fabric) -> Area:
    total: dict[str, float] = defaultdict(int)
    for kind, amount in _Mapping(netlist, fabric).amounts():
        total[kind] += amount
    lut = [total[kind] for kind in _LUTS]
    return fabric.module("circuit", lut, [total["ff"]], dsp=total["dsp"])


def _union(masks: Iterable[int]) -> int:
    return reduce(operator.or_, masks, 0)


def _below(bits: int) -> int:
    return (1 << bits) - 1


def _columns(values: Iterable[int], bits: int) -> list[tuple[str, ...]]:
    """Each bit of the values, lowest first."""
    return [*zip(*(f"{value & _below(bits):0{bits}b}" for value in values), strict=True)][::-1]


def _entries(node: Node) -> list[int] | None:
    """The constants that a step picks from, if that is all it does."""
    if node.op == "table":
        (first, values), [index] = node.data, node.args
        return [*values[max(index.low - first, 0) : index.high - first + 1]]
    if node.op == "in_turn" and all(arg.op == "constant" for arg in node.args):
        return [arg.low for arg in node.args]
    return None


class _Mapping:
    def __init__(self, netlist: Netlist, fabric: Fabric) -> None:
        self._netlist, self._fabric = netlist, fabric
        self._ones: dict[Node, int] = {}
        for node in netlist.nodes:
            self._ones[node] = self._may_be_one(node) & (-1 if node.signed else _below(node.bits))
        self._reads: dict[Node, dict[int, int]] = defaultdict(lambda: defaultdict(int))  # by cycle
        self._kept = netlist.kept_products()
        self._readers = Counter(arg for node in netlist.nodes for arg in node.args)
        self._turns = Counter(turn for node in netlist.nodes for turn in self._turns_of(node))
        self._compared: set[frozenset[Node]] = set()

    def _turns_of(self, node: Node) -> list[tuple[int, Node]]:
        turns = enumerate(node.args if node.op == "in_turn" else (), self._netlist.start(node))
        return [(cycle, arg) for cycle, arg in turns if arg.op != "constant"]

    def _may_be_one(self, node: Node) -> int:
        op, masks = node.op, [self._ones[arg] for arg in node.args]
        if op == "constant":
            return int(node.low)
        if op in WIRES:
            return masks[0] << node.data if op == "scale" else masks[0] >> _dropped(node)
        if op == "bitwise_and":
            return masks[0] & masks[1]
        if op in ("add", "subtract"):
            return masks[0] | masks[1] | ~self._carryless(node)
        if op in _CHOICES:
            return _union(masks[op == "where" :])
        return _union(node.data[1]) if op == "table" else -1

    def _in_dsp(self, node: Node) -> bool:
        return node.op == "multiply" and node.bits >= self._fabric.least_product_bits

    def _packed(self, node: Node) -> bool:
        """Whether a DSP holds the step, its register, and one for each argument."""
        if node.op == "add" and node.bits <= self._fabric.dsp_adder_bits:
            start, stage = self._netlist.start(node), self._netlist.stage
            return any(
                self._in_dsp(arg) and stage[arg] == start and self._readers[arg] == 1
                for arg in node.args
            )
        held = self._fabric.dsp_product_register and node not in self._kept
        return self._in_dsp(node) and held

    def _summed(self, node: Node) -> int:
        """The bits of a sum or a difference in which a carry can start."""
        a, b = (self._ones[arg] for arg in node.args)
        return b if node.op == "subtract" else a & b

    def _carryless(self, node: Node) -> int:
        """Those below the first of them."""
        summed = self._summed(node)
        return ~summed & (summed - 1)

    def _copied(self, node: Node) -> int:
        """The bits of its arguments that a step only delays."""
        if node.op in ("add", "subtract") and not self._packed(node):
            return self._carryless(node)
        return self._ones[node] if node.op == "bitwise_and" and _has_constant(node) else 0

    def _read(self, node: Node, cycle: int, mask: int) -> None:
        sign = bool(node.signed and mask >> node.bits) << node.bits - 1
        mask = (mask | sign) & self._ones[node] & _below(node.bits)
        if not mask or node.op == "constant":
            return
        if node.op in WIRES:
            moved = mask >> node.data if node.op == "scale" else mask << _dropped(node)
            self._read(node.args[0], cycle, moved)
            return
        copied = mask & self._copied(node)
        for arg in node.args if copied else ():
            self._read(arg, cycle, copied)
        self._reads[node][cycle] |= mask & ~copied

    def amounts(self) -> Iterator[tuple[str, float]]:
        """From the result backwards, so that each step knows which of its bits are read."""
        netlist = self._netlist
        self._read(netlist.root, netlist.latency, -1)
        for node in reversed(netlist.nodes):
            if not (used := _union(self._reads[node].values())):
                continue
            packed, copied = self._packed(node), self._copied(node)
            for arg, mask in zip(node.args, _needs(node, used), strict=True):
                self._read(arg, netlist.start(node) - packed, mask & ~copied)
            if self._in_dsp(node):
                yield "dsp", 1
            elif node.args and not packed:
                yield from self._logic(node, used)
            yield from self._registers(node, netlist.stage[node] - bool(node.args and not packed))

    def _registers(self, node: Node, first: int) -> Iterator[tuple[str, float]]:
        """Each bit passes down a chain from one reader to the next. Equal bits share theirs."""
        reads, entries = sorted(self._reads[node].items()), _entries(node)
        # A register with a set, a reset or an enable cannot start a shift register.
        apart = node.op == "accumulate" or (node.op in _CHOICES and _has_constant(node))
        columns = _columns(entries, node.bits) if entries else range(node.bits)
        lengths: dict[int, int] = defaultdict(int)
        for bit in {column: bit for bit, column in enumerate(columns)}.values():
            cycles = [max(cycle, first) for cycle, mask in reads if mask >> bit & 1]
            if cycles and apart:
                cycles.insert(0, first + 1)
            for early, late in itertools.pairwise([first, *cycles]):
                lengths[late - early] += 1
        for length, count in lengths.items():
            luts, ffs = shift_register(self._fabric, length)
            yield from (("plain", count * int(luts)), ("ff", count * int(ffs)))

    def _gate(self, inputs: int) -> int:
        """LUTs for a function that splits into a tree."""
        return int(ceil_div(inputs - 1, self._fabric.lut_inputs - 1))

    def _logic(self, node: Node, used: int) -> Iterator[tuple[str, float]]:
        op, f, top = node.op, self._fabric, used.bit_length()
        varying = [arg for arg in node.args if arg.op != "constant"]
        masks = [self._ones[arg] for arg in varying]
        widest = max((arg.bits for arg in varying), default=1)
        if entries := _entries(node):
            columns = len(set(_columns(entries, node.bits)))
            if op == "table":
                yield "table", columns * ceil_div(len(entries), 1 << f.lut_inputs)
            else:
                yield "plain", columns * self._gate(len(entries))
        elif op in ("add", "subtract"):
            yield "plain", self._adder(node, used)
            if op == "subtract" and f.lut_inputs == 4:
                yield "invert", (self._ones[node.args[1]] & _below(node.args[1].bits)).bit_count()
        elif op == "multiply":
            yield "plain", node.args[0].bits * node.args[1].bits * f.logic
        elif op == "absolute":
            yield "plain", top + used.bit_count()
        elif op == "accumulate":
            yield from (("plain", f.gated_add * top), ("ff", top))
        elif op == "in_turn":
            # A lone turn is its register's reset, unless another step shares the gate.
            shared = any(self._turns[turn] > 1 for turn in self._turns_of(node))
            counts = [sum(mask >> bit & 1 for mask in masks) for bit in range(top)]
            yield "plain", sum(self._gate(2 * n) for n in counts if n > 1 - shared)
        elif op in ("left_shift", "right_shift"):
            yield "shift", _shifter(node, top) * f.mux
        elif op == "equal":
            yield "limit", self._gate(widest)
        elif _tests_top_bits(node):
            yield "limit", self._gate(widest + 1 - node.data.bit_length())
        elif _tests_sign(node):
            return
        elif op == "below" or (op in ("minimum", "maximum") and len(varying) == 1):
            yield "limit", widest / 3 * f.gated_add
        elif not _has_constant(node):  # a constant is only a register's set or reset
            yield "plain", (used & masks[-1] & masks[-2]).bit_count()
            if op in ("minimum", "maximum") and frozenset(varying) not in self._compared:
                self._compared.add(frozenset(varying))
                yield "compare", widest

    def _adder(self, node: Node, used: int) -> int:
        top = used.bit_length()
        if self._fabric.family == "ice40":  # its carries are not LUTs
            return (~self._carryless(node) & used).bit_count()
        if self._fabric.lut_inputs == 4:
            return (~self._carryless(node) & _below(top)).bit_count()
        # AMD's carry chain needs no LUT to pass a bit on, and copies of the signs share one.
        return (self._summed(node) & _below(min(top, max(a.bits for a in node.args)))).bit_count()


def _has_constant(node: Node) -> bool:
    return any(arg.op == "constant" for arg in node.args)


def _tests_top_bits(node: Node) -> bool:
    return node.op == "below" and node.data > 0 and node.data.bit_count() == 1


def _tests_sign(node: Node) -> bool:
    return node.op == "below" and node.data == 0


def _dropped(node: Node) -> int:
    return int(node.data) if node.op == "shift" else 0


def _shifter(node: Node, top: int) -> int:
    """2:1 multiplexers. A bit that can only be kept or cleared shares the next one's LUT."""
    x, by = node.args
    steps = [1 << stage for stage in range(by.bits)]
    if node.op == "left_shift":
        return sum(
            max(min(x.bits + step - 1, top) - step, 0) + min(step, top) // 2 for step in steps
        )
    return sum(x.bits if x.signed else max(x.bits - step, 0) for step in steps)


def _needs(node: Node, used: int) -> list[int]:
    """The bits of each argument that the `used` bits of the result depend on."""
    if node.op in ("add", "subtract", "multiply", "accumulate"):
        return [_below(used.bit_length())] * len(node.args)
    if _tests_top_bits(node):
        return [-node.data]
    if _tests_sign(node):
        return [-1 << node.args[0].bits - 1]
    if node.op == "where":
        return [1, used, used]
    bitwise = node.op == "in_turn" or node.op.startswith("bitwise")
    return [used if bitwise else -1] * len(node.args)
