"""A netlist as a SystemVerilog module."""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator

from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import Netlist

_NAMES = {
    "add": "sum",
    "subtract": "diff",
    "multiply": "product",
    "bitwise_and": "both",
    "bitwise_or": "either",
    "bitwise_xor": "differ",
    "minimum": "least",
    "maximum": "most",
    "absolute": "size",
    "where": "choice",
    "table": "entry",
    "in_turn": "turn",
    "accumulate": "total",
}
SYMBOLS = {"add": "+", "subtract": "-", "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}


def body(netlist: Netlist, source: Callable[[Node], str], out_bits: int, ports: str) -> str:
    """Its declarations and logic. `source` gives the expression for a tap or an index.

    `ports` are those that may go partly unused.
    """
    writer = _Writer(netlist)
    for node in netlist.nodes:
        writer.write(node, source)
    stages = [
        line
        for stage, lines in sorted(writer.stages.items())
        for line in (f"// Cycle {stage}", *lines)
    ]
    clocked = ["always_ff @(posedge clk_i) begin", *(f"  {line}" for line in stages), "end"]
    result = f"assign result_o = {writer.at(netlist.root, netlist.latency, out_bits)};"
    spare = ", ".join([ports, *writer.cut])
    unused = [
        "logic unused;",
        *textwrap.wrap(f"assign unused = ^{{{spare}}};", subsequent_indent="    "),
    ]
    parts = [
        writer.declarations,
        writer.wires,
        *writer.tables,
        clocked * bool(stages),
        [result],
        unused,
    ]
    return "\n\n".join("\n".join(f"  {line}" for line in part) for part in parts if part)


def signal_name(node: Node, numbers: Iterator[int]) -> str:
    """The same in the RTL and the HLS. A step takes the next of `numbers`."""
    if node.op == "tap":
        return "w_" + "_".join(map(str, node.data))
    if node.op == "index":
        return f"index_{node.data}"
    return f"{_NAMES.get(node.op, node.op)}_{next(numbers)}"


def _literal(value: int, bits: int) -> str:
    return f"{'-' * (value < 0)}{bits}'d{abs(value) % (1 << bits)}"


def _type(node: Node) -> str:
    return f"logic {'signed ' * node.signed}[{node.bits - 1}:0]"


class _Writer:
    def __init__(self, netlist: Netlist) -> None:
        self._netlist, self._delays = netlist, netlist.delays()
        self._kept = netlist.kept_products()
        self._names: dict[Node, str] = {}
        self._numbers = itertools.count(1)
        self.declarations: list[str] = []
        self.cut: dict[str, None] = {}  # signals whose top bits can never matter
        self.wires: list[str] = []
        self.tables: list[list[str]] = []
        self.stages: dict[int, list[str]] = defaultdict(list)

    def at(self, node: Node, cycle: int, bits: int, *, signed: bool = False) -> str:
        """The node's value in that cycle, as an expression that is `bits` wide."""
        if node.op == "constant":
            text = _literal(node.low, bits)
        elif node.op == "scale":
            text = f"({self.at(node.args[0], cycle, bits)} << {node.data})"
        else:
            late = cycle - self._netlist.stage[node]
            text = self._names[node] + f"_d{late}" * (late > 0)
            if bits < node.bits:
                self.cut[text] = None
            text = text if bits == node.bits else f"{bits}'({text})"
            signed = signed and not node.signed
        return f"$signed({text})" if signed else text

    def write(self, node: Node, source: Callable[[Node], str]) -> None:
        if node.op in ("constant", "scale"):
            return
        name = signal_name(node, self._numbers)
        self._names[node], stage = name, self._netlist.stage[node]
        copies = [name, *(f"{name}_d{late + 1}" for late in range(self._delays[node]))]
        if kept := node in self._kept:
            self.declarations.append(f"(* keep *) {_type(node)} {name};")
        for first in range(kept, len(copies), 5):
            self.declarations.append(f"{_type(node)} {', '.join(copies[first : first + 5])};")
        for late, (older, newer) in enumerate(itertools.pairwise(copies), start=1):
            self.stages[stage + late].append(f"{newer} <= {older};")
        if node.op == "accumulate":
            self._accumulate(node)
        elif stage > self._netlist.start(node):
            self.stages[stage].append(f"{name} <= {self._expression(node)};")
        else:
            self.wires.append(
                f"assign {name} = {self._expression(node) if node.args else source(node)};"
            )

    def _accumulate(self, node: Node) -> None:
        name, start, fold = self._names[node], self._netlist.start(node), self._netlist.fold
        self.declarations.append(f"{_type(node)} {name}_so_far;")
        term = self.at(node.args[0], start, node.bits)
        self.stages[start + 1].append(
            f"{name}_so_far <= (age_i[{start}] ? '0 : {name}_so_far) + {term};"
        )
        self.stages[start + fold + 1].append(f"if (age_i[{start + fold}]) {name} <= {name}_so_far;")

    def _table(self, node: Node, index: str) -> str:
        name, (first, values), bits = f"{self._names[node]}_of", node.data, node.args[0].bits
        reach = range(node.args[0].low, node.args[0].high + 1)
        cases = [
            f"    {_literal(at, bits)}: {name} = {_literal(value, node.bits)};"
            for at, value in enumerate(values, start=first)
            if value and at in reach
        ]
        head = f"function automatic {_type(node)} {name}(input logic [{bits - 1}:0] at);"
        tail = [f"    default: {name} = '0;", "  endcase", "endfunction"]
        self.tables.append([head, '  (* rom_style = "logic" *)', "  case (at)", *cases, *tail])
        return f"{name}({index})"

    def _expression(self, node: Node) -> str:
        op, bits, start = node.op, node.bits, self._netlist.start(node)
        x, signed = node.args[0], any(arg.signed for arg in node.args)
        fits = op not in ("below", "equal", "table", "shift", "right_shift")
        args = [self.at(arg, start, bits if fits else arg.bits) for arg in node.args]
        own = self.at(x, start, x.bits, signed=x.signed)
        if op in SYMBOLS:
            return f" {SYMBOLS[op]} ".join(args)
        if op == "multiply":
            return " * ".join(self.at(arg, start, bits, signed=signed) for arg in node.args)
        if op in ("low_bits", "narrow"):
            return args[0]
        if op in ("shift", "right_shift", "left_shift"):
            by = node.data or self.at(node.args[-1], start, node.args[-1].bits)
            if op == "left_shift":
                return f"{args[0]} << {by}"
            return f"{bits}'({own} {'>>>' if x.signed else '>>'} {by})"
        if op in ("below", "equal"):
            limit = _literal(node.data, x.bits)
            if op == "equal":
                return f"{self.at(x, start, x.bits)} == {limit}"
            return f"{own} < {f'$signed({limit})' if x.signed else limit}"
        if op in ("minimum", "maximum"):
            width = max(arg.signed_bits if signed else arg.bits for arg in node.args)
            a, b = (self.at(arg, start, width, signed=signed) for arg in node.args)
            return f"{a} {'<' if op == 'minimum' else '>'} {b} ? {args[0]} : {args[1]}"
        if op == "absolute":
            return f"{own} < 0 ? -({args[0]}) : {args[0]}"
        if op == "where":
            return f"{self.at(x, start, 1)} ? {args[1]} : {args[2]}"
        if op == "table":
            return self._table(node, self.at(x, start, x.bits))
        turns = [
            f"(age_i[{start + turn}] ? {text} : '0)"
            for turn, (arg, text) in enumerate(zip(node.args, args, strict=True))
            if arg.low or arg.high
        ]
        return "\n        | ".join(turns)
