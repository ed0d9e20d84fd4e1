"""Damaged and oversized input gives a result, or a short error that names its place."""

import copy
import io
import json
import math
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from test_calibration import CSYNTH, HEADER, STORED, TIMING, UTILIZATION

import dse
from dse.core.calibration import Calibration
from dse.core.formats import Format
from dse.core.text_table import readings
from dse.kernels.gemm.layers import read_layers
from dse.kernels.shared.arrays import read_array
from dse.tools.reports import read_csynth, read_timing, read_utilization

MUTANTS = 100
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t \"',;.:-#[]{}*&!%0e"),
    *(b"9" * 30, b"1e999", b"nan", b"null", b"->", b"1,024", "−²\u2028".encode()),
]
SPEC = """\
kernel: stencil
device: kv260
workload: {shape: [8, 8], dtype: q8.8, rule: {taps: [[1, 2.5, 1]]}, boundary: {constant: 0}}
space: {par: 2 (1 -> 1 -> 4), tile_rows: {min: 1, max: 8}}
constraints: [lut <= 70%, bound == compute]
"""
HEAD = HEADER.format(top="top", part="xck26", state="Routed")


def saved(write):
    write(content := io.BytesIO())
    return content.getvalue()


def onnx_model(calls=1, depth=1):
    """A convolution, then a function that calls another so many times, so deep, then a product."""
    onnx = pytest.importorskip("onnx")
    head = '<domain: "own", opset_import: ["": 18, "own": 1]>'
    functions = f"{head} f0 (x) => (y) {{ y = Relu(x) }}"
    for level in range(depth):
        body = " ".join(f"y{call} = own.f{level}(x)" for call in range(calls))
        functions += f"{head} f{level + 1} (x) => (y0) {{ {body} }}"
    text = f"""<ir_version: 8, opset_import: ["": 18, "own": 1]>
        net (float[1, 2, 4, 4] x, float[2, 2, 3, 3] w, float[8, 3] v) => (float[1, 3] y)
        <int64[2] flat = {{1, -1}}> {{
            c = Conv<strides = [1, 1], pads = [0, 0, 0, 0], group = 1>(x, w)
            r = own.f{depth}(c)  s = Reshape(r, flat)  y = Gemm<transB = 0>(s, v)
        }} {functions}"""
    return onnx.parser.parse_model(text).SerializeToString()


def tabled(path):
    return dse.Problem(kernel="custom", workload={"table": path}, minimize=["cycles"]).spec


def stencil(**workload):
    return dse.Problem(kernel="stencil", device="kv260", workload={"shape": [8, 8]} | workload)


READERS = {
    "spec.yaml": (lambda path: dse.load(path).spec, lambda: SPEC),
    "products.csv": (read_layers, lambda: "Layer,M,N,K,Sparsity\na,4,8,16,1:1\nb,2,2,2,\n"),
    "convolutions.csv": (read_layers, lambda: "name;H;W;R;S;C;Filters;Stride\nDP;8;8;3;3;2;1;2"),
    "net.onnx": (read_layers, onnx_model),
    "designs.csv": (tabled, lambda: "par,mode,cycles,valid\n1,a,4100,true\n2.5,b,530,false\n"),
    "grid.csv": (read_array, lambda: "a;b\n1,5;-2\n3;4e2\n"),
    "grid.npy": (read_array, lambda: saved(lambda file: np.save(file, np.eye(2)))),
    "grid.npz": (read_array, lambda: saved(lambda file: np.savez_compressed(file, x=np.eye(2)))),
    "grid.png": (read_array, lambda: saved(lambda file: Image.new("P", (4, 4)).save(file, "png"))),
    "calibration.json": (Calibration.read, lambda: json.dumps(json.loads(STORED.read_text()))),
    "usage.rpt": (read_utilization, lambda: HEAD + UTILIZATION.format(lut=9, ff=8, bram=1, dsp=0)),
    "timing.rpt": (read_timing, lambda: HEAD + TIMING.format(slack="-1.000")),
    "csynth.xml": (read_csynth, lambda: CSYNTH.format(top="top", lut=40)),
}


def written(path, content):
    path.unlink(missing_ok=True)  # some file systems flush a file that is overwritten
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def mutated(sample, rng):
    content = bytearray(sample)
    for _ in range(rng.randint(1, 2)):
        at, piece = rng.randrange(len(content)), rng.choice([*PIECES, rng.randbytes(1), b""])
        content[at : at + rng.choice([0, len(piece), len(piece), 5])] = piece
    return content


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_named(name, tmp_path):
    (read, make), rng = READERS[name], random.Random(0)
    read(path := written(tmp_path / name, make()))
    sample, refused = path.read_bytes(), 0
    for _ in range(MUTANTS):
        try:
            read(written(path, mutated(sample, rng)))
        except dse.SpecError as error:
            refused += 1
            assert name in str(error) or error.key
            assert len(str(error)) < 1000
    assert refused


@given(st.integers(0, 10**12), st.sampled_from([".,", ",.", " ,", "'.", "\xa0,"]))
def test_a_number_is_read_in_any_locale(cents, marks):
    spelled = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert readings(spelled) == {cents / 100}


@given(st.from_regex(r" ?[uU]?(int|q|Q)[0-9]{0,2}\.?[0-9]{0,2}", fullmatch=True))
def test_a_type_holds_its_own_ends(name):
    try:
        kind = Format.parse(name)
    except dse.SpecError as error:
        assert "is not a type" in str(error) or "bits" in str(error)
    else:
        ends = np.array([kind.low, kind.high], kind.storage)
        assert Format.parse(str(kind)) == kind
        assert kind.encode(kind.decode(ends)).tolist() == ends.tolist()


OPERATIONS = "tap index const table add divide where left_shift trunc result"
STEP = st.tuples(
    st.sampled_from(OPERATIONS.split()),
    st.lists(st.sampled_from([0, 0, 1, 1, 2, 0.5, 10**400, None, [1, 2], [], ["a"]]), max_size=3),
)


@given(st.lists(STEP, max_size=2))
def test_a_stored_rule_is_read_or_named(steps):
    rows = [["tap", 0, 0], ["const", 1], *([op, *args] for op, args in steps)]
    try:
        assert stencil(rule={"traced": rows}).size > 0
    except dse.SpecError as error:
        assert error.key[0] == "workload"


def test_a_rule_cannot_end_the_program():
    with pytest.raises(dse.SpecError, match=r"test_fuzz.py:\d+: .*SystemExit"):
        stencil(rule=lambda w: sys.exit(1))


def test_a_format_may_be_in_quotes(tmp_path):
    path = written(tmp_path / "c.json", STORED.read_text().replace('": 1,', '": "1",', 1))
    assert '"format": "1"' in path.read_text()
    assert Calibration.read(path) == Calibration.read(STORED)


ODD = [
    *(None, True, 0, -1, 0.5, 1e308, math.nan, 2**63, 10**400, "", "x" * 5000, "a\0", b"x"),
    *("~nobody9/x.py:f", "1 (1 -> 1e999)", [], [[]], [None], {1: 2}, {"min": 1, "max": 10**12}),
    *(np.array(3), 1j),
]
PART = {"part": "x", "family": "xc7", "lut": 50_000, "ff": 90_000, "dsp": 200, "bram": 100}
SIZES = {"m": 8, "k": 8, "n": 8, "dtype": "int8", "data": None}
LAYER = {"input": 8, "channels": 2, "filters": 2, "kernel": 3, "padding": [[1, 1], 1], "groups": 1}
SPECS = {
    "gemm": {
        "device": PART,
        "workload": SIZES | {"output_stage": {"scale": 0.5}},
        "memory": {"latency": 4, "gb_per_s": 2},
        "space": {"rows": {"min": 1, "max": 4, "step": 1}, "dataflow": "os"},
        "minimize": ["cycles"],
        "constraints": ["lut < 70%"],
        "search": {"trials": 3, "seed": 1},
        "export": {"pick": "knee", "targets": ["config"], "templates": None},
    },
    "network": {"kernel": "gemm", "workload": {"layers": [LAYER], "dims": None}},
    "stencil": {
        "workload": {
            "shape": [8, 8],
            "rule": {"taps": [[1, 2, 1]]},
            "boundary": {"constant": 1},
            **dict.fromkeys(("dtype", "out_dtype", "window", "anchor", "steps", "data")),
        }
    },
    "softmax": {"workload": {"rows": 2, "length": 8, "data": None}},
    "attention": {"workload": {"tokens": 4, "head_dim": 4, "heads": 1, "data": None}},
    "aie": {"device": "vc1902", "workload": SIZES | {"shift": 0, "pl_mhz": 300}},
    "custom": {
        "workload": {"evaluate": lambda **_: {"cycles": 1}},
        "space": {"a": {"min": 1, "max": 3, "step": 1}, "b": [1.5, 2]},
        "minimize": ["cycles"],
    },
}


def places(value):
    """Every container in a spec, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("name", SPECS)
def test_any_value_at_any_key_loads_or_is_named(name):
    spec = {"kernel": name, "device": "kv260"} | copy.deepcopy(SPECS[name])
    assert dse.Problem(**spec).size > 0
    for container, key in list(places(spec)):
        sound = container[key]
        for value in ODD:
            container[key] = value
            try:
                assert dse.Problem(**spec).size > 0
            except dse.SpecError as error:
                assert error.key
                assert len(str(error)) < 1000
        container[key] = sound


def zipped(shape, claimed=None):
    """An .npz that holds only a header. Its directory may claim more."""
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        with archive.open("x.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, header)
        archive.filelist[0].file_size = claimed or archive.filelist[0].file_size
    return content.getvalue()


def oversized(folder):
    """Calls that go past a limit, each with what its refusal says."""

    def file(name, content):
        return lambda: READERS[name][0](written(folder / name, content))

    def sparse(name):
        with (folder / name).open("wb") as empty:
            empty.truncate(3 << 30)
        return READERS[name][0](folder / name)

    def product(**keys):
        sizes = {"m": 2**20, "k": 4, "n": 2**20}
        return dse.Problem(kernel="gemm", device="kv260", workload=sizes, **keys)

    bomb = "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 9}]\n" for i in range(12))
    ladder = "".join(f"k{i + 1}: &k{i + 1} [*k{i}]\n" for i in range(30))
    layers, tiles = "Layer,M,N,K\n", dict.fromkeys(("tile_m", "tile_k", "tile_n"), range(1, 999))
    for name in READERS:
        yield lambda name=name: sparse(name), "iB"
    yield file("spec.yaml", "a: " + "[" * 500_000), "nest"
    yield file("spec.yaml", "[" * 21 + "]" * 21), "nested over 20"
    yield file("spec.yaml", "k0: &k0 [1]\n" + ladder), "nested over 20"
    yield file("spec.yaml", "a: &a [*a]"), "250,000 values"
    yield file("spec.yaml", "k0: &k0 [1]\n" + bomb), "250,000 values"
    yield file("spec.yaml", f"a: [{'1,' * 10**6}]"), "250,000 values"
    yield file("spec.yaml", f"a: &a {'x' * 10**6}\nb: [{'*a,' * 10**4}]"), "250,000 values"
    yield file("spec.yaml", f"kernel: gemm\nclock_mhz: {'1' * 10**6}x"), "clock_mhz"
    yield file("products.csv", "\n" * (4 << 20)), "200,000 lines"
    yield file("products.csv", ("ab,cd;e f|" * 4000 + "\n") * 100), "no header"
    yield file("products.csv", "M,N,K" + ",a" * 1000), "1,000 columns"
    yield file("products.csv", layers + "a,1,1,1\n" * 5000), "4,096 layers"
    yield file("designs.csv", "a,cycles" + ",b" * 998 + "\n1,1" * 3000), "2,000,000 cells"
    yield file("net.onnx", onnx_model(calls=10, depth=12)), "100,000 nodes"
    yield file("grid.csv", "words\n" * 10**5), "first 100 rows"
    yield file("grid.npz", zipped((2**28,), claimed=2**31)), "more than 1 GiB"
    yield file("grid.npz", zipped((10**12,))), "grid.npz cannot be read"
    for side in (10_000, 60_000):
        yield file("grid.png", f"P5 {side} {side} 255 "), "pixels"
    yield lambda: stencil(rule="sobel", shape=[2**40, 2**40]), "a grid stops"
    yield lambda: stencil(rule=np.sum, window=2**31 + 1), "a window stops"
    yield lambda: stencil(rule=lambda w: sum(w[0, 0] for _ in range(10**12))), "20,000 operations"
    yield lambda: stencil(rule=lambda w: w[0, 0] * np.ones(10**7)), "20,000 operations"
    yield lambda: stencil(rule=lambda w: np.arange(10**6)[w].sum()), "table entries"
    yield lambda: product(space={"rows": {"min": 1, "max": 10**12}}), "from 1 to 256"
    yield lambda: product(space={"dataflow": {"min": 1, "max": 10**12}}), "range is empty"
    yield lambda: product(space=dict.fromkeys(range(65), 1)), "at most 64"
    yield lambda: product(search={"trials": 10**12}), "search.trials"
    yield lambda: product().replace(workload={"m": 2**23, "k": 2**15, "n": 2**23}), "MACs"
    yield lambda: product().sample(10**12), "at most 1,000,000"
    yield lambda: stencil(rule=lambda w: math.prod([0.3] * 5000, start=w[0, 0])), "binary places"
    yield file("calibration.json", "[" * 10**6), "damaged"
    yield lambda: product().sweep(**tiles), "a sweep stops"
    yield lambda: product().design().simulate(), "data stops"


def refuse_all(folder):
    import resource

    import psutil

    cases = list(oversized(Path(folder)))
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (1 << 30),) * 2)
    for call, message in cases:
        with pytest.raises(dse.SpecError, match=message):
            call()


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_input_past_a_limit_is_refused_within_a_memory_cap(tmp_path):
    pytest.importorskip("onnx")
    code = "import sys, test_fuzz; test_fuzz.refuse_all(sys.argv[1])"
    command = [sys.executable, "-c", code, tmp_path]
    subprocess.run(command, cwd=Path(__file__).parent, check=True, timeout=600)
