"""A function of integers as a pipelined module, or as C++ for HLS."""

import textwrap
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dse.core.formats import Format, bits_for
from dse.kernels.shared.circuit import cpp, verilog
from dse.kernels.shared.circuit.cost import cost
from dse.kernels.shared.circuit.fixed import fixed
from dse.kernels.shared.circuit.graph import evaluator
from dse.kernels.shared.circuit.meaning import meaning
from dse.kernels.shared.circuit.netlist import netlist
from dse.kernels.shared.circuit.traced import is_traced, look_up
from dse.kernels.shared.circuit.tracing import trace
from dse.kernels.shared.fabric import Area, Fabric

_MODULE = """\
{doc}
(* repeated *)
module {name} (
    input logic clk_i,
{inputs}
    output logic [{top}:0] result_o
);
{body}
endmodule
"""


def take(table: Any, index: Any) -> Any:
    """A look-up that works on traced values and on arrays alike."""
    if is_traced(index):
        return look_up(table, index)
    return np.asarray(table)[index.astype(np.intp)].astype(index.dtype)


class Unit:
    """`spans` names the function's arguments, with the least and the most that each can be."""

    def __init__(
        self, function: Callable[..., Any], fabric: Fabric, **spans: tuple[int, int]
    ) -> None:
        self._fabric, self._spans, whole = fabric, spans, Format(64, signed=True)
        program = trace(lambda w: function(*w), (len(spans),))
        root = meaning(program, whole, lambda place: [*spans.values()][place[0]], (), 0).root
        root = fixed(root, whole, Format.holding(root.low, root.high, 0), 0)
        self._netlist = netlist(root, 1 << 20, fabric.multiplier)
        self.latency = self._netlist.latency
        self._evaluator = cache(partial(evaluator, self._netlist.root, real=False))

    @cached_property
    def cost(self) -> Area:
        return cost(self._netlist, self._fabric)

    def __call__(self, *arrays: NDArray[Any]) -> NDArray[Any]:
        """What the pipeline gives, in an integer type that holds it."""
        evaluate = self._evaluator(arrays[0].ndim)
        result: NDArray[Any] = evaluate(lambda leaf: arrays[leaf.data[0]])
        return result.astype(np.int64) if result.dtype == object else result

    def module(self, name: str, doc: str, bits: int) -> dict[str, bytes]:
        ports = [f"{argument}_i" for argument in self._spans]
        widths = [bits_for(*span) for span in self._spans.values()]
        text = _MODULE.format(
            doc=textwrap.fill(
                f"{doc} It takes {self.latency} cycles.",
                100,
                initial_indent="// ",
                subsequent_indent="// ",
            ),
            name=name,
            inputs="\n".join(
                f"    input logic [{n - 1}:0] {p}," for p, n in zip(ports, widths, strict=True)
            ),
            top=bits - 1,
            body=verilog.body(
                self._netlist, lambda leaf: ports[leaf.data[0]], bits, ", ".join(ports)
            ),
        )
        return {f"{name}.sv": text.encode()}

    def function(self, name: str, doc: str) -> str:
        """An inline C++ function. Its arguments and its result are as wide as their ranges."""
        names, root = list(self._spans), self._netlist.root
        arguments = ", ".join(f"{cpp.integer(*self._spans[n])} {n}" for n in names)
        lines = [
            textwrap.fill(doc, 100, initial_indent="// ", subsequent_indent="// "),
            f"inline {cpp.integer(root.low, root.high)} {name}({arguments}) {{",
            "#pragma HLS INLINE",
            cpp.body(self._netlist, lambda leaf: names[leaf.data[0]]),
            "}\n",
        ]
        return "\n".join(lines)
