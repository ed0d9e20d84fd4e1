"""The shape of every tensor in an ONNX graph, from ONNX's inference on one node at a time.

Exporters compute the targets of reshapes inside the graph, and inference over a whole model loses
track of many. So small integer tensors are evaluated on the way.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from dse.core.errors import SpecError

Shape = tuple[int, ...]

MAX_CONSTANT = 64  # elements; anything larger is data, not a shape
_ARITHMETIC = {
    *("Abs", "Add", "And", "Cast", "CastLike", "Ceil", "Clip", "Concat", "Constant"),
    *("ConstantOfShape", "Div", "Equal", "Expand", "Flatten", "Floor", "Gather", "Greater"),
    *("GreaterOrEqual", "Identity", "Less", "LessOrEqual", "Max", "Min", "Mod", "Mul", "Neg"),
    *("Not", "Or", "Pad", "Pow", "Range", "Reciprocal", "ReduceMax", "ReduceMin", "ReduceProd"),
    *("ReduceSum", "Reshape", "Round", "ScatterND", "Slice", "Split", "Sqrt", "Squeeze", "Sub"),
    *("Tile", "Transpose", "Unsqueeze", "Where"),
}


def attributes(node: NodeProto) -> dict[str, Any]:
    return {item.name: helper.get_attribute_value(item) for item in node.attribute}


def is_standard(node: NodeProto) -> bool:
    return node.domain in ("", "ai.onnx")


def _static(kind: TypeProto | None) -> Shape | None:
    if kind is None or not kind.tensor_type.HasField("shape"):
        return None
    axes = kind.tensor_type.shape.dim
    is_known = all(axis.HasField("dim_value") and axis.dim_value >= 0 for axis in axes)
    return tuple(axis.dim_value for axis in axes) if is_known else None


class Shapes:
    def __init__(self, opsets: Iterable[onnx.OperatorSetIdProto], dims: Mapping[str, int]) -> None:
        self.opsets, self.dims = list(opsets), dims
        self.types: dict[str, TypeProto] = {}
        self.constants: dict[str, TensorProto] = {}
        self._declared: dict[str, TypeProto] = {}
        self._lost: dict[str, str] = {}  # why a tensor has no shape

    def of(self, tensor: str) -> Shape:
        if (shape := _static(self.types.get(tensor))) is None:
            cause = self._lost.get(tensor, "the file does not give it")
            raise SpecError(f"the shape of {tensor!r} is unknown: {cause}")
        return shape

    def enter(self, graph: GraphProto) -> None:
        for value in (*graph.input, *graph.value_info, *graph.output):
            for axis in value.type.tensor_type.shape.dim:
                if axis.dim_param in self.dims:
                    axis.dim_value = self.dims[axis.dim_param]
            self._declared[value.name] = value.type
        self.types |= {value.name: value.type for value in graph.input}
        for tensor in graph.initializer:
            self._store(tensor.name, tensor)
        for sparse in graph.sparse_initializer:
            self.declare(sparse.values.name, sparse.dims, sparse.values.data_type)

    def declare(self, name: str, shape: Iterable[int], element: int = TensorProto.FLOAT) -> None:
        self.types[name] = helper.make_tensor_type_proto(element, list(shape))

    def follow(self, node: NodeProto) -> bool:
        """Learns the node's outputs, and says if they are constants that cost nothing to run."""
        operator = node.op_type if is_standard(node) else ""
        if operator == "Constant" and "value" in (given := attributes(node)):
            self._store(node.output[0], given["value"])
            return True
        model = self._alone(node)
        self._infer(node, model)
        shapes = [_static(self.types.get(name)) for name in node.output]
        if any(shape is None or prod(shape) > MAX_CONSTANT for shape in shapes):
            return False
        if operator in ("Shape", "Size"):
            return self._measure(node)
        if operator in _ARITHMETIC and all(name in self.constants for name in node.input if name):
            return self._evaluate(node, model)
        return False

    def _store(self, name: str, tensor: TensorProto) -> None:
        self.declare(name, tensor.dims, tensor.data_type)
        if prod(tensor.dims) <= MAX_CONSTANT and tensor.data_location != TensorProto.EXTERNAL:
            tensor.name = name
            self.constants[name] = tensor

    def _alone(self, node: NodeProto) -> onnx.ModelProto:
        """A model of only this node, and what is known of its inputs."""
        names = [name for name in dict.fromkeys(node.input) if name in self.types]
        graph = helper.make_graph(
            [node],
            "node",
            [helper.make_value_info(name, self.types[name]) for name in names],
            [],
            [self.constants[name] for name in names if name in self.constants],
        )
        return helper.make_model(graph, opset_imports=self.opsets)

    def _infer(self, node: NodeProto, model: onnx.ModelProto) -> None:
        inherited = next((self._lost[name] for name in node.input if name in self._lost), "")
        culprit = f"{node.op_type} {node.name or node.output[0]!r}"
        cause = inherited or f"ONNX cannot infer the output of {culprit}"
        declared = self._declared
        try:
            inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.value_info
            self.types |= {value.name: value.type for value in inferred}
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            if not inherited and not any(item.HasField("g") for item in node.attribute):
                cause += f" ({str(error).rpartition('Error]')[2].strip()})"
                declared = {}  # the sizes do not fit, whatever the file says
        for name in filter(None, node.output):
            if _static(self.types.get(name)) is not None:
                continue
            if _static(declared.get(name)) is None:
                self._lost[name] = cause
            else:
                self.types[name] = declared[name]

    def _measure(self, node: NodeProto) -> bool:
        if (shape := _static(self.types.get(node.input[0]))) is None:
            return False
        given = attributes(node)
        axes = shape[given.get("start") : given.get("end")]
        value = np.array(axes if node.op_type == "Shape" else prod(shape), np.int64)
        self._store(node.output[0], numpy_helper.from_array(value))
        return True

    def _evaluate(self, node: NodeProto, model: onnx.ModelProto) -> bool:
        # The reference raises whatever NumPy does. A value that it cannot give stays unknown.
        with suppress(Exception), np.errstate(all="ignore"):
            values = ReferenceEvaluator(model).run(list(node.output), {})
            for name, value in zip(node.output, values, strict=True):
                self._store(name, numpy_helper.from_array(np.asarray(value)))
            return True
        return False
