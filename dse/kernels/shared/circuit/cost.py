"""What a netlist takes, step by step."""

from dse.kernels.shared import area
from dse.kernels.shared.circuit.graph import Node
from dse.kernels.shared.circuit.netlist import Netlist
from dse.kernels.shared.fabric import Area, Fabric


def cost(netlist: Netlist, fabric: Fabric) -> Area:
    total, delays = Area(), netlist.delays()
    for node in netlist.nodes:
        registered = netlist.stage[node] > netlist.start(node)
        if registered:
            total += _step(node, fabric)
        if delays.get(node):
            total += area.delays(fabric, 1, delays[node], node.bits)
    return total


def _low_zeros(node: Node) -> int:
    return int(node.data) if node.op == "scale" else 0


def _step(node: Node, fabric: Fabric) -> Area:
    op, bits, args = node.op, node.bits, node.args
    varying = [arg for arg in args if arg.op != "constant"]
    widest = max((arg.bits for arg in varying), default=1)
    if op == "multiply":
        if bits >= fabric.least_product_bits:
            return Area(ff=0 if fabric.dsp_product_register else bits, dsp=1)
        return Area(args[0].bits * args[1].bits * fabric.logic, bits)
    if op in ("add", "subtract"):
        overlap = bits - max(map(_low_zeros, args))
        return Area(overlap if len(varying) == 2 or not fabric.srl else overlap / 2, bits)
    if op == "accumulate":
        return Area(fabric.gated_add * bits, 2 * bits)
    if op == "in_turn":
        used = sum(arg.bits - _low_zeros(arg) for arg in varying) or len(args) * bits / 4
        return Area(0.8 * used * fabric.mux, bits)
    luts = {
        "below": widest / 2,
        "equal": widest / 4,
        "minimum": len(varying) * 0.75 * widest,
        "maximum": len(varying) * 0.75 * widest,
        "absolute": 2 * bits / fabric.logic,
        "where": bits * (len(varying) > 2) / fabric.logic,
        "table": bits * max(1, 2**widest / 56) * fabric.logic**2,
        "left_shift": bits * args[-1].bits * fabric.mux,
        "right_shift": widest * args[-1].bits * fabric.mux,
    }
    return Area(luts.get(op, bits / fabric.logic) * fabric.logic, bits)
