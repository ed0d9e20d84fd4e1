"""ONNX's convolutions and matrix products as layers."""

from itertools import zip_longest
from math import prod
from typing import Any

from onnx import NodeProto, helper

from dse.core.errors import SpecError
from dse.kernels.gemm.layers.convolution import Convolution
from dse.kernels.gemm.layers.layer import Layer
from dse.kernels.gemm.layers.onnx_shapes import Shape, Shapes, attributes, is_standard

# For each form of a product: the plain operator, and the input that holds its second operand.
_STANDARD = {
    "Conv": ("Conv", 1),
    "ConvInteger": ("Conv", 1),
    "QLinearConv": ("Conv", 3),
    "Gemm": ("Gemm", 1),
    "MatMul": ("MatMul", 1),
    "MatMulInteger": ("MatMul", 1),
    "QLinearMatMul": ("MatMul", 3),
}
_CONTRIB = {
    "FusedConv": ("Conv", 1),
    "FusedGemm": ("Gemm", 1),
    "QGemm": ("Gemm", 3),
    "DynamicQuantizeMatMul": ("MatMul", 1),
    "FusedMatMul": ("MatMul", 1),
    "MatMulBnb4": ("MatMul", 1),
    "MatMulInteger16": ("MatMul", 1),
    "MatMulIntegerToFloat": ("MatMul", 1),
    "MatMulNBits": ("MatMul", 1),
}
# ONNX cannot infer ONNX Runtime's own operators. These have the shape of a standard one.
_SHAPED_LIKE: dict[str, tuple[str, list[int]]] = {
    "QLinearAdd": ("Add", [0, 3]),
    "QLinearMul": ("Mul", [0, 3]),
    "QLinearAveragePool": ("AveragePool", [0]),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", [0]),
    **dict.fromkeys(
        (
            *("BiasGelu", "FastGelu", "Gelu", "QuickGelu", "DequantizeLinear", "QuantizeLinear"),
            *("QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax", "SkipLayerNormalization"),
        ),
        ("Identity", [0]),
    ),
}


def _is_contrib(node: NodeProto) -> bool:
    """One of ONNX Runtime's operators, with its axes in the standard order."""
    reordered = ("channels_last", "transBatchA", "transBatchB")
    return node.domain == "com.microsoft" and not any(map(attributes(node).get, reordered))


def _form(node: NodeProto) -> tuple[str, int] | None:
    forms = _STANDARD if is_standard(node) else _CONTRIB if _is_contrib(node) else {}
    return forms.get(node.op_type)


def _operands(node: NodeProto, second: int, shapes: Shapes) -> tuple[Shape, Shape]:
    """The shapes as they are multiplied: transposed, and unpacked."""
    if len(node.input) <= second:
        raise SpecError("an operand is missing")
    given = attributes(node)
    a = shapes.of(node.input[0])
    if {"K", "N"} <= given.keys():
        return a, (given["K"], given["N"])
    b = shapes.of(node.input[second])
    return _transposed(a, given.get("transA")), _transposed(b, given.get("transB"))


def _transposed(shape: Shape, wanted: int | None) -> Shape:
    return (*shape[:-2], *reversed(shape[-2:])) if wanted else shape


def _matmul(name: str, a: Shape, b: Shape) -> Layer:
    *a_batch, m, k = (1, 1, *a)
    *b_batch, b_k, n = (1, *b) if len(b) > 1 else (1, *b, 1, 1)[:3]
    batch = list(zip_longest(reversed(a_batch), reversed(b_batch), fillvalue=1))
    if k != b_k or any(len({1, *pair}) > 2 for pair in batch):
        raise SpecError(f"cannot multiply {list(a)} by {list(b)}")
    while batch and batch[0][1] == 1:  # neighbouring matrices that share B are one taller matrix
        m *= batch.pop(0)[0]
    return Layer.parse({"name": name, "m": m, "k": k, "n": n, "count": prod(map(max, batch))})


def _convolution(name: str, x: Shape, weights: Shape, given: dict[str, Any]) -> Layer:
    groups, pads = given.get("group", 1), given.get("pads", [0, 0])
    if len(x) != len(weights) or len(x) < 3 or x[1] != weights[1] * groups or len(pads) % 2:
        raise SpecError(f"cannot convolve {list(x)} with {list(weights)} in {groups} group(s)")
    margins = list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))
    entry = {
        "name": name,
        "batch": x[0],
        "channels": x[1],
        "input": x[2:],
        "filters": weights[0],
        "kernel": weights[2:],
        "stride": given.get("strides"),
        "dilation": given.get("dilations"),
        "padding": "same" if given.get("auto_pad", b"").startswith(b"SAME") else margins,
        "groups": groups,
    }
    return Convolution.parse(entry).lowered()


def as_layer(node: NodeProto, shapes: Shapes) -> Layer | None:
    """None for another operator, and for a product of empty tensors."""
    if not (form := _form(node)):
        return None
    name = node.name or node.output[0]
    try:
        a, b = _operands(node, form[1], shapes)
        if 0 in a + b:
            return None
        is_convolution = form[0] == "Conv"
        return _convolution(name, a, b, attributes(node)) if is_convolution else _matmul(name, a, b)
    except SpecError as error:
        raise SpecError(f"{node.op_type} {name!r}: {error}") from None


def standard_twin(node: NodeProto, shapes: Shapes) -> NodeProto:
    """A node that ONNX can infer, and whose first output has the same shape."""
    if not _is_contrib(node):
        return node
    if form := _form(node):
        operator = "Conv" if form[0] == "Conv" else "MatMul"
        inputs = [f"{node.output[0]} operand {side}" for side in "ab"]
        for name, shape in zip(inputs, _operands(node, form[1], shapes), strict=True):
            shapes.declare(name, shape)
    elif node.op_type in _SHAPED_LIKE:
        operator, positions = _SHAPED_LIKE[node.op_type]
        inputs = [name for position, name in enumerate(node.input) if position in positions]
    elif node.op_type == "QLinearConcat":
        operator, inputs = "Concat", node.input[2::3]
    else:
        return node
    twin = helper.make_node(operator, inputs, node.output[:1], node.name)
    twin.attribute.extend(node.attribute)
    return twin
