import pytest
from helpers import gemm

import dse

BASE = "kernel: gemm\ndevice: kv260\nworkload: {m: 8, k: 8, n: 8}\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "s.yaml").write_bytes(text.encode(encoding))
        return dse.load(tmp_path / "s.yaml")

    return from_text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "minimise: [dsp]", ":4: minimise: unknown key 'minimise'; did you mean 'minimize'"),
        (BASE.replace("gemm", "gem"), ":1: kernel: unknown kernel 'gem'; did you mean 'gemm'"),
        (BASE.replace("kv260", "kv26"), ":2: device: unknown device 'kv26'; did you mean 'kv260'"),
        (BASE + "minimize: [dsp, latncy]", ":4: minimize[1]: unknown metric 'latncy'; did you"),
        (BASE + "minimize: bound", ":4: minimize[0]: bound is a word"),
        (BASE + "minimize: dsp\nmaximize: dsp", ":5: maximize[0]: dsp is already an objective"),
        (BASE + "maximize: fmax_mhz", "fmax_mhz is known only on ECP5"),
        (BASE + "device: zcu104", ":4: duplicate key 'device', first on line 2"),
        (BASE + "Device: zcu104", ":4: Device: duplicate key 'device'"),
        (BASE.replace("m: 8", "m: 0"), ":3: workload.m: must be greater than or equal to 1, not 0"),
        (BASE.replace("m: 8", "m: -4"), ":3: workload.m: must be greater than or equal to 1"),
        (BASE.replace("m: 8", "m: big"), ":3: workload.m: must be a whole number, not 'big'"),
        (BASE.replace("m: 8", "m: true"), ":3: workload.m: must be a whole number, not True"),
        (BASE.replace("m: 8", "m: 8.5"), ":3: workload.m: must be a whole number, not 8.5"),
        (BASE.replace("m: 8", "m: 1,024"), ":3: a comma cannot separate thousands, so write 1_024"),
        (BASE.replace("m: 8", "m: 1,500"), "workload: has a stray 500; a comma cannot"),
        (BASE + "space: {tile_m: [512, 2,048]}", ":4: a comma cannot separate thousands"),
        (BASE + "constraints: [lut < 10,000]", "so write 10_000"),
        (BASE + "x: !!bool maybe", ":4: a spec has no use for the tag"),
        (BASE + "x: !!int [1]", ":4: a spec has no use for the tag"),
        (BASE + 'x: "\\UFFFFFFFF"', ":4: while parsing a quoted scalar"),
        (BASE + "x: \a", "control characters are not allowed"),
        (BASE + "space:\xa0\n  rows: 4", "non-breaking spaces"),
        (BASE.replace("k: 8", "k: 65536"), ":3: workload.k: must be less than 65536"),
        (BASE.replace("m: 8, ", ""), ":3: workload.m: is required"),
        (BASE.replace("m: 8", "m: 8, data: x.npz"), ":3: workload.data: no such file"),
        (BASE + "space:\n  row: 4", ":5: space.row: unknown parameter 'row'; did you mean 'rows'"),
        (BASE + "space: {rows: {min: 9, max: 2}}", ":4: space.rows: the range is empty"),
        (BASE + "space: {rows: []}", ":4: space.rows: the range is empty"),
        (BASE + "space: {rows: {min: 1, max: 9, step: 0}}", "space.rows.step: must be greater"),
        (BASE + "space: {rows: {min: 1, max: 1e30}}", "space.rows: must be from 1 to 256, not 257"),
        (BASE + "space: {rows: [0]}", ":4: space.rows: must be from 1 to 256, not 0"),
        (BASE + "space: {bus_bits: 100}", "space.bus_bits: must be one of 32, 64"),
        (BASE + "constraints: [lut]", ":4: constraints[0]: 'lut' is not like 'lut <= 70%'"),
        (BASE + "constraints: ['cycles < 5%']", "constraints[0]: cycles cannot be a percentage"),
        (BASE + "constraints: ['cycles < 1,5']", "constraints[0]: '1,5' is not a number"),
        (BASE + "clock_mhz: .nan", ":4: clock_mhz: must be a valid number"),
        (BASE + "memory: fast", ":4: memory: unknown memory 'fast'"),
        (BASE + "memory: {latency: 0}", ":4: memory.latency: must be greater"),
        (BASE + "interface: stream", ":4: interface: unknown gemm interface 'stream'"),
        (BASE + "search: {sampler: nsga}", "search.sampler: unknown sampler 'nsga'; did you mean"),
        (BASE + "export: {pick: lut}", ":4: export.pick: unknown pick 'lut'"),
        (BASE + "export: {targets: [vhdl]}", "Or choose from verilog, hls, config"),
        (BASE + "format: 99", ":4: format: must be less than or equal to 1"),
        (BASE + "space:\n\trows: 4", ":5: YAML does not allow a tab here"),
        (BASE + "space: [", ":4: while parsing"),
        (BASE + "x: !!python/object/apply:os.getcwd []", ":4: a spec has no use for the tag"),
        ("", "must be `key: value` pairs"),
    ],
)
def test_a_mistake_names_its_place_and_cause(load, text, message):
    with pytest.raises(dse.SpecError) as raised:
        load(text)
    assert "s.yaml" in str(raised.value)
    assert message in str(raised.value)


def test_spellings_give_the_same_spec(load):
    clean = load(
        "kernel: gemm\ndevice: kv260\nmemory: {gb_per_s: 0.001}\n"
        "workload: {m: 1000, k: 10, n: 20}\n"
        "space: {bus_bits: [32, 64], dataflow: os}\nminimize: [dsp]"
    )
    typed = (
        "Kernel: GEMM\r\n\r\ndevice: KV260\r\nmemory: {gb_per_s: 1e-3}\r\nconstraints:\r\n"
        "workload: {M: 1_000, K: 010, N: 2e1, dtype: INT8}\r\nminimize: DSP\r\n"
        "space: {bus_bits: {min: 32, max: 64}, dataflow: OS}\r\n"
    )
    assert load(typed, "utf-8-sig").spec == clean.spec
    assert load(typed, "utf-16").spec == clean.spec


def test_a_device_of_ones_own():
    device = {"part": "xc7k70t", "family": "xc7", "lut": 41000, "ff": 82000, "dsp": 10, "bram": 135}
    problem = gemm(device=device, constraints=["dsp <= 50%"])
    assert problem.screen()["dsp"].max() == 5
    assert dse.Problem(**problem.spec).spec == problem.spec
    with pytest.raises(dse.SpecError, match=r"device\.part"):
        gemm(device=device | {"part": "x; exec rm"})


def test_text_that_looks_like_a_number_survives_a_saved_spec(tmp_path):
    layers = [{"name": name, "m": 4, "k": 4, "n": 4} for name in ("1e3", "08")]
    problem = dse.Problem(kernel="gemm", device="kv260", workload={"layers": layers})
    again = dse.load(problem.design().save(tmp_path / "saved.yaml"))
    assert again.layers["name"].tolist() == ["1e3", "08"]
