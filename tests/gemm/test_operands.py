import numpy as np
import pytest
from helpers import TINY, gemm, operands

import dse

GOOD = operands(np.random.default_rng(0), 2, 3, 2)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (GOOD | {"a": [[1, 2, 3], [4, 128, 6]]}, r"a: 128 at \[1, 1\] does not fit int8"),
        (GOOD | {"a": [[1, 2, 3], [4, 0.5, 6]]}, r"a: 0.5 at \[1, 1\]"),
        (GOOD | {"a": [[1, 2, 3], [4, 5, np.nan]]}, r"a: nan at \[1, 2\]"),
        (GOOD | {"a": [[1, 2, 3], [4]]}, "a: it is ragged: its rows differ in length"),
        (GOOD | {"b": GOOD["b"].T}, r"b: has shape \(2, 3\), but the workload needs \(3, 2\)"),
        ({"a": GOOD["a"]}, "b: is missing"),
        (GOOD | {"x": 1}, "unknown input 'x'"),
    ],
)
def test_bad_operands_are_refused(inputs, message):
    with pytest.raises(dse.SpecError, match=message):
        gemm(2, 3, 2).design().simulate(**inputs)


def test_data_comes_from_a_file_beside_the_spec(tmp_path):
    np.savez(tmp_path / "my data.npz", A=GOOD["a"].astype(float), B=GOOD["b"])
    spec = "kernel: gemm\ndevice: kv260\nworkload: {m: 2, k: 3, n: 2, data: my data.npz}"
    (tmp_path / "s.yaml").write_text(spec)
    dse.load(tmp_path / "s.yaml").search(tmp_path / "result")
    (tmp_path / "my data.npz").unlink()
    output = dse.open(tmp_path / "result").pick().simulate().output
    np.testing.assert_array_equal(output, GOOD["a"] @ GOOD["b"])


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "d.npz", a=np.array([{}]), b=GOOD["b"])
    workload = {"m": 2, "k": 3, "n": 2, "data": tmp_path / "d.npz"}
    with pytest.raises(dse.SpecError, match="plain arrays"):
        dse.Problem(kernel="gemm", device="kv260", workload=workload)


def test_the_timeline_accounts_for_every_cycle():
    run = gemm().design(**TINY).simulate()
    array = run.timeline.query("stage in ['compute', 'stall']").sort_values("start")
    assert array["start"].tolist() == [0, *array["end"][:-1]]
    assert array["end"].max() == run.cycles
    assert set(run.timeline["stage"]) == {"load", "compute", "stall", "store"}


def test_a_simulation_that_would_take_hours_is_refused():
    design = gemm(10**6, 60_000, 10**6).design(**TINY)
    with pytest.raises(dse.SpecError, match="use larger tiles, or `fidelity: model`"):
        design.evaluate("sim")
