"""The layers of an ONNX file, and a count of its other operators."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import GraphProto, NodeProto, TensorProto, helper, inliner, numpy_helper

from dse.core.errors import SpecError, under, unknown
from dse.core.schema import whole_number
from dse.kernels.gemm.layers.layer import Layer, check_length
from dse.kernels.gemm.layers.onnx_products import as_layer, standard_twin
from dse.kernels.gemm.layers.onnx_shapes import MAX_CONSTANT, Shapes, attributes, is_standard

MAX_BYTES = 2 << 30  # protobuf's own limit; larger models keep their weights in other files
MAX_NODES = 100_000


def _check_nodes(model: onnx.ModelProto) -> None:
    """Counts them as if functions were inlined, since each level of calls may multiply them."""
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}
    pending, total = [model.graph.node], 0
    while pending:
        nodes = pending.pop()
        if (total := total + len(nodes)) > MAX_NODES:
            raise SpecError(f"has more than {MAX_NODES:,} nodes, with those of its functions")
        for node in nodes:
            pending += (graph.node for graph in _subgraphs(node))
            if function := functions.get((node.domain, node.op_type, node.overload)):
                pending.append(function.node)


def _subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    return (graph for item in node.attribute for graph in (item.g, *item.graphs) if graph.node)


def _load(path: Path) -> onnx.ModelProto:
    if path.stat().st_size > MAX_BYTES:
        raise SpecError(f"larger than {MAX_BYTES >> 30} GiB; save its weights as external data")
    model = onnx.ModelProto()
    with suppress(DecodeError):
        model = onnx.load(path, format="protobuf", load_external_data=False)
    if not model.graph.node:
        raise SpecError("not an ONNX model: it may be cut short, or be a Git LFS pointer")
    for tensor in model.graph.initializer:
        if prod(tensor.dims) > MAX_CONSTANT:
            tensor.ClearField("raw_data")
        elif tensor.data_location == TensorProto.EXTERNAL:  # it may be the target of a reshape
            with suppress(OSError, ValueError, onnx.checker.ValidationError):
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
                tensor.data_location = TensorProto.DEFAULT
    _check_nodes(model)
    if model.functions:
        try:
            model = inliner.inline_local_functions(model)
        except (RuntimeError, onnx.checker.ValidationError) as error:
            raise SpecError(f"its functions cannot be inlined: {error}") from None
    return model


def _dynamic_inputs(graph: GraphProto) -> list[str]:
    """The inputs' dynamic dimensions. One without a name is given that of its input and axis."""
    weights = {tensor.name for tensor in graph.initializer}
    names = []
    for value in graph.input:
        for index, axis in enumerate(value.type.tensor_type.shape.dim):
            is_fixed = axis.HasField("dim_value") and axis.dim_value >= 0
            if not is_fixed and value.name not in weights:
                if axis.dim_param in ("", "?"):
                    axis.dim_param = f"{value.name}.{index}"
                names.append(axis.dim_param)
    return list(dict.fromkeys(names))


def _checked_dims(graph: GraphProto, dims: Mapping[str, int]) -> dict[str, int]:
    needed = _dynamic_inputs(graph)
    inner = (value.type.tensor_type.shape.dim for value in (*graph.value_info, *graph.output))
    known = dict.fromkeys(needed + [a.dim_param for axes in inner for a in axes if a.dim_param])
    sizes = {}
    for name, value in dims.items():
        with under("dims", name):
            if not known:
                raise SpecError("the model has no dynamic dimensions")
            if name not in known:
                raise SpecError(unknown("dimension", name, known))
            sizes[name] = whole_number(value)
            if not 0 <= sizes[name] < 2**31:
                raise SpecError(f"must be from 0 to {2**31 - 1:,}, not {value}")
    if unset := [name for name in needed if name not in sizes]:
        example = ", ".join(f"{name}: {sizes.get(name, 1)}" for name in needed)
        cause = f"no size for the dynamic dimension {' or '.join(map(repr, unset))}"
        raise SpecError(f"{cause}; beside `layers`, write your sizes as in `dims: {{{example}}}`")
    return sizes


def _running(graph: GraphProto, shapes: Shapes) -> Iterator[NodeProto]:
    """The nodes in order, with an `If` that the shapes decide replaced by its branch."""
    shapes.enter(graph)
    for node in graph.node:
        if not node.output:
            raise SpecError(f"{node.op_type} {node.name!r} has no output")
        if node.op_type == "If" and is_standard(node) and node.input[0] in shapes.constants:
            holds = numpy_helper.to_array(shapes.constants[node.input[0]]).all()
            branch = attributes(node)["then_branch" if holds else "else_branch"]
            yield from _running(branch, shapes)
            for result, name in zip(branch.output, node.output, strict=False):
                shapes.follow(helper.make_node("Identity", [result.name], [name]))
        else:
            yield node


def _nested(node: NodeProto) -> Iterator[NodeProto]:
    for graph in _subgraphs(node):
        for inner in graph.node:
            yield inner
            yield from _nested(inner)


def read_onnx(path: Path, dims: Mapping[str, int]) -> tuple[list[Layer], dict[str, int]]:
    try:
        return _layers(_load(path), dims)
    except SpecError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # ONNX's own checker would also refuse sound models, such as those without their weights.
        raise SpecError(f"is damaged: a node or a tensor is malformed ({error!r:.200})") from error


def _layers(model: onnx.ModelProto, dims: Mapping[str, int]) -> tuple[list[Layer], dict[str, int]]:
    shapes = Shapes(model.opset_import, _checked_dims(model.graph, dims))
    layers: list[Layer] = []
    uncounted: Counter[str] = Counter()
    for node in _running(model.graph, shapes):
        layer = as_layer(node, shapes)
        is_constant = shapes.follow(standard_twin(node, shapes))
        if layer:
            layers.append(layer)
            check_length(len(layers))
        elif not is_constant:
            uncounted[node.op_type] += 1
            inner = (item.op_type for item in _nested(node) if item.op_type != "Constant")
            uncounted.update(f"{operator} in {node.op_type}" for operator in inner)
    if not layers:
        found = ", ".join(f"{count} {operator}" for operator, count in uncounted.most_common(20))
        raise SpecError(
            f"has no Conv, Gemm or MatMul that can be counted; it has {found or 'none'}"
        )
    return layers, dict(uncounted.most_common())
