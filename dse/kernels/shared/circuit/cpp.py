"""A netlist as the body of a C++ function on `ap_int`. The HLS tool schedules it."""

import itertools
import textwrap
from collections.abc import Callable

from dse.core.formats import bits_for
from dse.kernels.shared.circuit.graph import LEAVES, Node
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.circuit.verilog import SYMBOLS, signal_name


def integer(low: int, high: int) -> str:
    """The narrowest type that holds that range."""
    return f"ap_{'u' * (low >= 0)}int<{bits_for(low, high)}>"


def literal(value: int) -> str:
    if abs(value) < 1 << 63:
        return str(value)
    return f'{integer(value, value)}("{value}", 10)'


def body(netlist: Netlist, source: Callable[[Node], str]) -> str:
    """`source` gives the expression for a tap or an index. No sum may be folded."""
    assert netlist.fold == 1
    writer = _Writer()
    for node in netlist.nodes:
        writer.write(node, source)
    lines = [*writer.lines, f"return {writer.value(netlist.root)};"]
    return "\n".join(
        textwrap.fill(line, 100, initial_indent="  ", subsequent_indent=" " * 6) for line in lines
    )


def _type(*nodes: Node) -> str:
    return integer(min(node.low for node in nodes), max(node.high for node in nodes))


class _Writer:
    """Sums and products of `ap_int` are exact. Shifts keep their operand's width, and comparisons
    of mixed signs follow C, so those get their operands in one type first."""

    def __init__(self) -> None:
        self._names: dict[Node, str] = {}
        self._numbers = itertools.count(1)
        self.lines: list[str] = []

    def value(self, node: Node, kind: str = "") -> str:
        """As that type, if one is given."""
        if node.op == "constant":
            return f"{kind}({literal(node.low)})" if kind else literal(node.low)
        if node.op == "scale":
            text = f"({self.value(node.args[0], _type(node))} << {node.data})"
        else:
            text = self._names[node]
        return text if kind in ("", _type(node)) else f"{kind}({text})"

    def write(self, node: Node, source: Callable[[Node], str]) -> None:
        if node.op in ("constant", "scale"):
            return
        self._names[node] = name = signal_name(node, self._numbers)
        expression = source(node) if node.op in LEAVES else self._expression(node)
        self.lines.append(f"const {_type(node)} {name} = {expression};")

    def _table(self, node: Node) -> str:
        name, (first, values), index = f"{self._names[node]}_of", node.data, node.args[0]
        entries = ", ".join(map(literal, values))
        self.lines.append(f"static const {_type(node)} {name}[{len(values)}] = {{{entries}}};")
        at = self.value(index) + (f" {'-+'[first < 0]} {abs(first)}" if first else "")
        if not first and not index.signed and len(values) >= 1 << index.bits:
            return f"{name}[{at}]"
        self.lines.append(f"const int {name}_at = {at};")
        inside = f"{name}_at >= 0 && {name}_at < {len(values)}"
        return f"{inside} ? {name}[{name}_at] : {_type(node)}(0)"

    def _right_shift(self, x: Node, by: Node) -> str:
        value, amount = self.value(x, _type(x)), self.value(by)
        if by.high < x.bits:
            return f"{value} >> {amount}"
        emptied = f"{value} >> {x.bits - 1}" if x.signed else f"{_type(x)}(0)"
        return f"{amount} < {x.bits} ? {value} >> {amount} : {emptied}"

    def _expression(self, node: Node) -> str:
        op, x, kind = node.op, node.args[0], _type(node)
        if op in ("add", "subtract", "multiply"):
            return f" {SYMBOLS.get(op, '*')} ".join(map(self.value, node.args))
        if op in SYMBOLS:
            return f" {SYMBOLS[op]} ".join(self.value(arg, kind) for arg in node.args)
        if op in ("low_bits", "narrow"):
            return self.value(x)
        if op == "shift":
            return f"{self.value(x)} >> {min(node.data, x.bits - x.signed)}"
        if op == "right_shift":
            return self._right_shift(*node.args)
        if op == "left_shift":
            return f"{self.value(x, kind)} << {self.value(node.args[1])}"
        if op in ("below", "equal"):
            return f"{self.value(x)} {'<' if op == 'below' else '=='} {literal(node.data)}"
        if op in ("minimum", "maximum"):
            a, b = (self.value(arg, _type(*node.args)) for arg in node.args)
            return f"{a} {'<' if op == 'minimum' else '>'} {b} ? {a} : {b}"
        if op == "absolute":
            return f"{self.value(x)} < 0 ? {kind}(-{self.value(x)}) : {self.value(x, kind)}"
        if op == "where":
            yes, no = (self.value(arg, kind) for arg in node.args[1:])
            return f"{self.value(x)} ? {yes} : {no}"
        return self._table(node)
