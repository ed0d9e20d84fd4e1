import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node
from onnx.reference import ReferenceEvaluator

from dse import SpecError
from dse.core import text_table, yaml_file
from dse.kernels.gemm.layers import MAX_LAYERS, Layer, read_layers

ROOT = Path(__file__).parents[2]
TOPOLOGIES = ROOT.parent / "shared/data/topologies"
HEADER = "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter"
HEADER += ", Strides"
CONV = {"input": 8, "channels": 4, "filters": 6, "kernel": 3}


def sizes(*arguments, **dims):
    layers, _ = read_layers(*arguments, dims=dims)
    return [(layer.m, layer.k, layer.n, layer.count) for layer in layers]


@pytest.fixture
def table(tmp_path):
    def write(text):
        (path := tmp_path / "net.csv").write_bytes(text.encode())
        return path

    return write


def value(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def model(nodes, inputs, constants=None, functions=()):
    graph = helper.make_graph(
        nodes,
        "net",
        [value(name, shape) for name, shape in inputs.items()],
        [value(nodes[-1].output[0])],
        [numpy_helper.from_array(np.array(data), name) for name, data in (constants or {}).items()],
    )
    versions = {"": 17, "com.microsoft": 1, "mine": 1}
    opsets = [helper.make_opsetid(*pair) for pair in versions.items()]
    return helper.make_model(graph, opset_imports=opsets, functions=functions)


@pytest.fixture
def network(tmp_path):
    def save(*parts, **options):
        onnx.save(model(*parts, **options), path := tmp_path / "net.onnx")
        return path

    return save


@pytest.mark.parametrize(("name", "macs"), [("resnet18", 1.81), ("vit_base", 17.56)])
def test_the_configs_have_the_published_macs(name, macs):
    spec = yaml.safe_load((ROOT / f"configs/{name}.yaml").read_text())
    layers, _ = read_layers(spec["workload"]["layers"])
    assert round(sum(layer.macs for layer in layers) / 1e9, 2) == macs


def test_dumped_layers_and_frames_read_back():
    layers, _ = read_layers(
        [{**CONV, "groups": 2, "count": 3}, {"Name": 7, "M": 1, "k": 2, "n": 3}]
    )
    assert [layer.name for layer in layers] == ["layer0", "7"]
    dumped = [layer.model_dump() for layer in layers]
    frame = pd.DataFrame(dumped)
    for source in (layers, dumped, frame, frame.set_index("name")):
        assert read_layers(source) == (layers, {})
    mixed = pd.DataFrame([CONV, {"m": 1, "k": 138_000, "n": 3}])
    assert sizes(mixed) == [(36, 36, 6, 1), (1, 138_000, 3, 1)]


def test_the_longest_network_fits_in_a_spec():
    layer = Layer(name="x" * 500, m=10**7, k=10**4, n=10**3, count=10, lowering=10**12)
    layers = [layer.model_dump() for _ in range(MAX_LAYERS)]
    assert len(yaml_file.dump({"workload": {"layers": layers}}).encode()) < yaml_file.MAX_BYTES


AXES = st.tuples(*(st.integers(*span) for span in [(1, 9), (1, 3), (1, 3), (1, 2), (0, 2), (0, 2)]))


@given(st.lists(AXES, min_size=1, max_size=3), st.integers(1, 3), st.integers(1, 2))
def test_a_lowered_convolution_does_the_work_of_the_reference(axes, groups, batch):
    assume(all(size + a + b > (kernel - 1) * gap for size, kernel, _, gap, a, b in axes))
    size, kernel, stride, dilation, before, after = map(list, zip(*axes, strict=True))
    entry = {"input": size, "kernel": kernel, "stride": stride, "dilation": dilation}
    entry |= {"channels": 2 * groups, "filters": 5 * groups, "groups": groups, "batch": batch}
    [(m, k, n, count)] = sizes([{**entry, "padding": list(zip(before, after, strict=True))}])

    # With ones everywhere, the padding too, each output counts its own products.
    x = np.ones((batch, 2 * groups, *np.add(size, before) + after), np.float32)
    w = np.ones((5 * groups, 2, *kernel), np.float32)
    conv = node("Conv", ["x", "w"], ["y"], strides=stride, dilations=dilation, group=groups)
    [y] = ReferenceEvaluator(conv).run(None, {"x": x, "w": w})
    assert (m, n, count) == (y[:, 0].size, 5, groups)
    assert (y == k).all()


@pytest.mark.parametrize(
    ("change", "read", "written"),
    [
        ({}, 8 * 8 * 4, 6 * 6 * 9 * 4),
        ({"groups": 2, "batch": 3, "count": 5}, 15 * 8 * 8 * 4, 15 * 6 * 6 * 9 * 4),
        ({"padding": "Same", "stride": 3}, 8 * 8 * 4, 3 * 3 * 9 * 4),
        ({"kernel": 1}, 0, 0),
        ({"kernel": 1, "groups": 2, "padding": "same"}, 0, 0),
        ({"kernel": 1, "stride": 2}, 4 * 4 * 4, 4 * 4 * 4),
        ({"kernel": 1, "padding": 1}, 8 * 8 * 4, 10 * 10 * 4),
        ({"kernel": [1, 8]}, 0, 0),
        ({"kernel": [8, 1]}, 8 * 8 * 4, 8 * 8 * 4),
    ],
)
def test_lowering_counts_what_the_host_moves(change, read, written):
    [layer], _ = read_layers([CONV | change])
    assert layer.lowering == read + written


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no layers"),
        ({"m": 1}, "must be a list"),
        ([CONV, {"m": 1, "k": 2}], r"\[1\].n: is required"),
        ([{"m": 1, "k": 2, "n": 0}], r"\[0\].n: must be greater"),
        ([{"m": 2**23, "k": 2**23, "n": 2**23}], "MACs; the limit is"),
        ([CONV | {"strides": 2}], "did you mean 'stride'"),
        ([CONV | {"groups": 4}], "filters: 6 do not divide into 4 groups"),
        ([CONV | {"dilation": 4}], "kernel: spans 9"),
        ([CONV | {"padding": -1}], "0 or more"),
        ([CONV | {"padding": [1, 1, 1, 1]}], "4 values, but the input has 2 axes"),
        ([CONV] * (MAX_LAYERS + 1), "more than 4,096 layers"),
        ("absent.csv", "no such file: .*absent.csv"),
        (__file__, "must be a .csv"),
    ],
)
def test_mistakes_in_a_list_are_named(source, message):
    with pytest.raises(SpecError, match=message):
        read_layers(source)


@pytest.mark.parametrize(
    "text",
    [
        "Layer,M,N,K,\nfc,1024,8,64,",
        "\ufeffL, m, n, k\r\n\r\n,,,\r\n\tfc, 1024, 8, 64 # the last\r\n",
        "My net, v2\n\nLayer Name,M,N,K\nEncoder,\n# old,1,2,3\nfc,1024,8,64,#dw\nTotal,1024,8,64",
        "sep=;\nLayer;M;N;K\nfc;1.024;8,0;6,40E+01\nLayer;M;N;K",
        "Layer\tM\tN\tK\t\nfc\t1\u202f024\t8.00\t64\t",
        'Layer,M,N,K,Notes,Sparsity\n"fc","1,024",8.000,64,"two\nlines",4:4',
        ",name,K (depth),M,N\n0,fc,64,1024,8",
        "# Layer  M  N  K\n  fc  1024  8  64",
        '# Columns: name, M, N, K\nLayer;M;N;K\n"fc\0";1024;8;64',
        "Layer,M,N,K,Batch Size\nfc,256,8,64,4",
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(table, text):
    assert read_layers(table(text)) == ([Layer(name="fc", m=1024, k=64, n=8)], {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{HEADER}\nc,224,224,7,7,3,64,2,", (109 * 109, 147, 64, 1)),
        (f"{HEADER},,Eh\nc,9,20,3,5,2,4,1,,7", (7 * 16, 30, 4, 1)),
        (HEADER.replace("P Height", "P Width") + "\nc,9,20,3,5,2,4,1", (7 * 16, 30, 4, 1)),
        ("Layer,H,W,R,S,C,K,Stride\nc,9,20,3,5,2,4,1", (7 * 16, 30, 4, 1)),
        (f"{HEADER},batch size\nc,9,9,3,3,2,4,1,5", (5 * 49, 18, 4, 1)),
        (f"{HEADER},batch size\nc,9,9,3,3,2,4,1,", (49, 18, 4, 1)),
        (f"{HEADER}\nc_DP,9,9,3,3,32,1,1", (49, 9, 1, 32)),
        (f"{HEADER},Padding,Dilation,Groups,Count\nc,9,9,3,3,4,6,1,2,2,2,5", (81, 18, 3, 10)),
    ],
)
def test_convolution_tables(table, text, expected):
    assert sizes(table(text)) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\n\nc,1,B,1,1,H,H,1", r"net.csv: row 3, column 3 \(IFMAP Width\).* not 'B'"),
        (f"{HEADER}\nc,5,5,3,3,2,6,1,2:4,", "row 2, column 9: sparsity '2:4'"),
        (f"{HEADER}\nc,2,2,3,3,2,6,1", "row 2: kernel: spans 3"),
        (HEADER.replace(" Channels,", ""), "no column for Channels"),
        ("L,M,N,K,Sparsity\na,1,2,3,50%", r"row 2, column 5 \(Sparsity\): sparsity"),
        ("L,M,N,K\na,1,,3", "column 3 .* an empty cell"),
        ("L,M,N,K\na,1,2.5,3", "not '2.5'"),
        ("L,M,N,K\na,1,0,3", "column 3 .* at least 1"),
        ("L,M,N,K\na,#REF!,#N/A,#REF!", "not '#REF!'"),
        ("L,M,N,K\na,1,024,2,3", "column 5: '3' has no heading"),
        ("L,M,N,K\na,1,2,3\nb;1;2;3", "row 3: its cells are not separated by ','"),
        ('L,M,N,K,Notes\na,1,2,3,"wide\nb,1,2,3,\n', "row 2: a quote is never closed"),
        ("L;M;N;K\na;1.000;2;3", "may be 1 or 1000"),
        ("L,M,N,K,M\n", "a second column for M"),
        ("L,M,N,K\n", "no layers"),
        ("a,1,2,3", "no header row"),
        pytest.param("L,M,N,K\n" + "a,1,2,3\n" * 5000, "more than 4,096", id="long"),
        pytest.param("\n" * (text_table.MAX_BYTES + 1), "larger than 4 MiB", id="large"),
    ],
)
def test_mistakes_in_a_table_are_named(table, text, message):
    with pytest.raises(SpecError, match=message):
        read_layers(table(text))


@pytest.mark.skipif(not TOPOLOGIES.is_dir(), reason=f"SCALE-Sim's tables are not in {TOPOLOGIES}")
def test_the_tables_that_scalesim_ships():
    for name, length, first in [
        ("NCF_recommendation", 8, (1, 138_000, 8, 1)),
        ("OCR", 4, (478 * 46, 9, 16, 1)),
        ("Resnet18", 21, (109 * 109, 147, 64, 1)),
        ("Resnet50", 54, (109 * 109, 147, 64, 1)),
        ("dlrm_fwd", 8, (128, 16, 24, 1)),
        ("gpt2", 6, (1024, 64, 1024, 1)),
        ("mobilnet_paper", 28, (111 * 111, 27, 32, 1)),
        ("vit_b", 5, (196, 768, 192, 1)),
    ]:
        found = sizes(f"{name}.csv", TOPOLOGIES)
        assert (name, len(found), found[0]) == (name, length, first)
    for name, place in [("gemm", "row 2, column 5"), ("LSTM_template", "row 2, column 3")]:
        with pytest.raises(SpecError, match=place):
            read_layers(f"{name}.csv", TOPOLOGIES)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([2, 3, 5, 7], [7, 4], (30, 7, 4, 1)),
        ([2, 3, 5, 7], [2, 3, 7, 4], (5, 7, 4, 6)),
        ([2, 3, 5, 7], [2, 1, 7, 4], (15, 7, 4, 2)),
        ([2, 1, 5, 7], [3, 7, 4], (5, 7, 4, 6)),
        ([7], [3, 7, 4], (1, 7, 4, 3)),
        ([5, 7], [7], (5, 7, 1, 1)),
    ],
)
def test_matmul_broadcasts_as_numpy_does(network, a, b, expected):
    assert sizes(network([node("MatMul", ["a", "b"], ["c"])], {"a": a, "b": b})) == [expected]
    assert np.prod(expected) == (np.ones(a) @ np.ones(b)).sum()


@pytest.mark.parametrize("padding", [{"pads": [0, 1, 2, 0]}, {"auto_pad": "SAME_LOWER"}, {}])
def test_an_onnx_convolution_has_the_outputs_that_onnx_infers(network, padding):
    inputs = {"x": [2, 6, 11, 14], "w": [8, 3, 3, 2]}
    conv = node("Conv", [*inputs], ["y"], strides=[2, 3], dilations=[1, 2], group=2, **padding)
    shape = onnx.shape_inference.infer_shapes(model([conv], inputs)).graph.output[0]
    batch, _, rows, cols = (axis.dim_value for axis in shape.type.tensor_type.shape.dim)
    assert sizes(network([conv], inputs)) == [(batch * rows * cols, 18, 4, 2)]


@pytest.mark.parametrize(
    ("operator", "inputs", "b", "options"),
    [
        ("Gemm", "ab", [4, 7], {"transB": 1}),
        ("MatMulInteger", "ab", [7, 4], {}),
        ("QLinearMatMul", "assbssss", [7, 4], {}),
        ("QGemm", "assbss", [4, 7], {"transB": 1, "domain": "com.microsoft"}),
        ("FusedMatMul", "ab", [4, 7], {"transB": 1, "domain": "com.microsoft"}),
        ("MatMulNBits", "abs", [4, 1, 8], {"K": 7, "N": 4, "domain": "com.microsoft"}),
        ("ConvInteger", "ab", [4, 7, 1], {}),
        ("QLinearConv", "assbssss", [4, 7, 1], {}),
        ("FusedConv", "ab", [4, 7, 1], {"activation": "Relu", "domain": "com.microsoft"}),
    ],
)
def test_each_form_of_a_product_is_counted_and_followed(network, operator, inputs, b, options):
    nodes = [
        node(operator, list(inputs), ["c"], **options),
        node("QLinearAdd", list("csscssss"), ["d"], domain="com.microsoft"),
        node("Flatten", ["d"], ["e"]),
        node("MatMul", ["e", "w"], ["f"]),
    ]
    shapes = {"a": [5, 7, 1] if "Conv" in operator else [5, 7], "b": b, "s": [], "w": [4, 2]}
    assert sizes(network(nodes, shapes)) == [(5, 7, 4, 1), (5, 4, 2, 1)]


def test_dynamic_dimensions_reach_through_computed_shapes(network):
    nodes = [
        node("Shape", ["x"], ["shape"], end=2),
        node("Div", ["shape", "halves"], ["folded"]),
        node("Concat", ["folded", "rest"], ["target"], axis=0),
        node("Reshape", ["x", "target"], ["y"]),
        node("MatMul", ["y", "w"], ["z"]),
    ]
    constants = {"halves": [1, 2], "rest": [-1], "w": np.ones((16, 3), np.float32)}
    path = network(nodes, {"x": [None, "tokens", 8]}, constants)
    dims = {"x.0": 3, "tokens": 10}
    assert sizes(path, **dims) == [(15, 16, 3, 1)]
    assert read_layers(path, dims=dims)[1] == {"Reshape": 1}
    for wrong, message in [
        ({"x.0": 3}, "dimension 'tokens'.*`dims: {x.0: 3, tokens: 1}`"),
        (dims | {"token": 1}, "did you mean 'tokens'"),
        (dims | {"tokens": "many"}, "dims.tokens: must be a whole number"),
        (dims | {"tokens": 3}, r"MatMul 'z': cannot multiply \[3, 1, 24\] by \[16, 3\]"),
    ]:
        with pytest.raises(SpecError, match=message):
            read_layers(path, dims=wrong)
    with pytest.raises(SpecError, match="`dims` sets"):
        read_layers([CONV], dims=dims)


def test_weights_may_be_absent(tmp_path):
    nodes = [node("Reshape", ["x", "target"], ["y"]), node("MatMul", ["y", "w"], ["z"])]
    constants = {"target": [2, 64], "w": np.ones((64, 32), np.float32)}
    options = {"save_as_external_data": True, "all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(model(nodes, {"x": [128]}, constants), tmp_path / "net.onnx", **options)
    (tmp_path / "w").unlink()
    assert sizes("net.onnx", tmp_path) == [(2, 64, 32, 1)]


def test_no_work_is_dropped_in_silence(network):
    def branch(operator):
        return helper.make_graph(
            [node(operator, ["x", "x"], [operator])], "b", [], [value(operator)]
        )

    branches = {"then_branch": branch("MatMul"), "else_branch": branch("Add")}
    square = [node("MatMul", ["p", "p"], ["q"])]
    function = helper.make_function(
        "mine", "Sq", ["p"], ["q"], square, [helper.make_opsetid("", 17)]
    )
    nodes = [
        node("If", ["yes"], ["taken"], **branches),
        node("Sq", ["taken"], ["squared"], domain="mine"),
        node("If", ["flag"], ["either"], **branches),
        node("Einsum", ["x", "x"], ["summed"], equation="ij,jk->ik"),
        node("ConvTranspose", ["image", "image"], ["up"]),
        node("MatMul", ["x", "x"], ["foreign"], domain="mine"),
    ]
    inputs = {"x": [9, 9], "flag": [], "image": [1, 1, 3, 3]}
    layers, uncounted = read_layers(network(nodes, inputs, {"yes": True}, functions=[function]))
    assert [layer.macs for layer in layers] == [9**3, 9**3]
    listed = ["If", "MatMul in If", "Add in If", "Einsum", "ConvTranspose", "MatMul"]
    assert uncounted == dict.fromkeys(listed, 1)


def test_an_unknown_shape_names_the_node_that_lost_it(network):
    nodes = [
        node("Magic", ["x"], ["y"], "trick", domain="mine"),
        node("Relu", ["y"], ["z"]),
        node("MatMul", ["z", "x"], ["out"], "head"),
    ]
    with pytest.raises(SpecError, match=r"net.onnx: MatMul 'head': .* of Magic 'trick'"):
        read_layers(network(nodes, {"x": [3, 3]}))


def test_a_file_that_is_not_onnx_and_a_missing_extra(tmp_path, monkeypatch):
    (path := tmp_path / "net.onnx").write_text("version 1\noid sha256:0\n")
    with pytest.raises(SpecError, match="not an ONNX model"):
        read_layers(path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(SpecError, match="pip install onnx"):
        read_layers(path)
