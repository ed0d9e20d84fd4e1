"""What a netlist takes. All generated modules share one fit, with a term for each kind of step."""

from collections import defaultdict

from dse.kernels.shared.area import shift_register
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import Area, Fabric

_LUTS = ("adder", "comparer", "choice", "shifter", "table", "multiplier", "srl")
_FFS = ("result", "delay")


def cost(netlist: Netlist, fabric: Fabric) -> Area:
    total: dict[str, float] = defaultdict(int)
    delays = netlist.delays()
    for node in netlist.nodes:
        if netlist.stage[node] > netlist.start(node):
            for kind, amount in _step(node, fabric).items():
                total[kind] += amount
        luts, ffs = shift_register(fabric, delays[node])
        total["srl"] += int(luts) * node.bits
        total["delay"] += int(ffs) * node.bits
    lut, ff = ([total[kind] for kind in kinds] for kinds in (_LUTS, _FFS))
    return fabric.module("circuit", lut, ff, dsp=total["dsp"])


def _low_zeros(node: Node) -> int:
    return int(node.data) if node.op == "scale" else 0


def _step(node: Node, fabric: Fabric) -> dict[str, float]:
    op, bits, args = node.op, node.bits, node.args
    varying = [arg for arg in args if arg.op != "constant"]
    widest = max((arg.bits for arg in varying), default=1)
    if op == "multiply" and bits >= fabric.least_product_bits:
        return {"dsp": 1, "result": bits * (not fabric.dsp_product_register)}
    overlap = bits - max(map(_low_zeros, args))
    used = sum(arg.bits - _low_zeros(arg) for arg in varying) or len(args) * bits / 4
    adder = "adder", overlap if len(varying) == 2 or not fabric.srl else overlap / 2
    kind, luts = {
        "add": adder,
        "subtract": adder,
        "accumulate": ("adder", fabric.gated_add * bits),
        "absolute": ("adder", 2 * bits),
        "multiply": ("multiplier", args[0].bits * args[-1].bits * fabric.logic),
        "in_turn": ("choice", 0.8 * used * fabric.mux),
        "where": ("choice", bits * (len(varying) > 2)),
        "below": ("comparer", widest / 2 * fabric.logic),
        "equal": ("comparer", widest / 4 * fabric.logic),
        "minimum": ("comparer", len(varying) * 0.75 * widest * fabric.logic),
        "maximum": ("comparer", len(varying) * 0.75 * widest * fabric.logic),
        "table": ("table", bits * max(1, 2**widest / 56) * fabric.logic**3),
        "left_shift": ("shifter", bits * args[-1].bits * fabric.mux),
        "right_shift": ("shifter", widest * args[-1].bits * fabric.mux),
    }.get(op, ("choice", bits))
    return {kind: luts, "result": bits * (1 + (op == "accumulate"))}
