import numpy as np
import pytest
from designs import EXPS, random_design
from heads import softmax
from scipy import special

import dse
from dse.kernels.softmax.arithmetic import minimax

FINE = {"in_bits": 20, "out_bits": 16}


@pytest.fixture(scope="module")
def vit():
    return softmax("stream")


def test_the_stream_model_is_exact(tmp_path):
    for seed in range(30):
        design = random_design("softmax", seed, tmp_path, "stream")
        assert design.evaluate()["cycles"] == design.simulate().cycles, design


def test_the_minimax_polynomials_have_the_published_errors():
    f = np.linspace(0, 1, 1001)
    for degree, error in ((1, 2.98e-2), (2, 1.7248e-3), (3, 7.48e-5)):
        misses = np.polynomial.polynomial.polyval(f, minimax(degree)) * 2**f - 1
        assert np.abs(misses).max() == pytest.approx(error, rel=0.02)


@pytest.mark.parametrize("normalize", ["max", "online"])
@pytest.mark.parametrize(
    ("params", "least", "most"),
    [
        ({"exp": "base2", "degree": 1}, 5e-3, 2e-2),
        ({"exp": "base2", "degree": 2}, 3e-4, 1e-3),
        ({"exp": "base2", "degree": 4}, 0, 2e-4),
        ({"exp": "table", "table_bits": 6}, 1e-3, 3e-3),
        ({"exp": "ibert"}, 5e-4, 2e-3),
        ({"exp": "shiftmax"}, 5e-3, 3e-2),
    ],
)
def test_errors_on_real_logits_are_scipys(vit, normalize, params, least, most):
    design, x = vit.design(normalize=normalize, **params, **FINE), vit.task.kernel.inputs({})["x"]
    found, truth = design.simulate().output, special.softmax(x, axis=1)
    metrics = design.evaluate("sim")
    assert least < metrics["max_error"] == pytest.approx(np.abs(found - truth).max())
    assert metrics["max_error"] < most
    assert metrics["argmax_agreement"] == np.mean(found.argmax(1) == truth.argmax(1))
    assert design.evaluate()["max_error"] > 0.6 * metrics["max_error"]


def test_taylor_converges_on_small_logits():
    problem = softmax(data=np.random.default_rng(0).uniform(-2, 2, (50, 6)))
    errors = problem.sweep(exp="taylor", degree=[3, 6, 9], normalize="none", **FINE)["max_error"]
    assert errors.is_monotonic_decreasing
    assert errors.iloc[-1] < 2e-4


def test_the_cubic_goes_negative_and_is_ruled_out_by_default(vit):
    cubic = vit.design(exp="taylor", degree=3, normalize="none")
    assert cubic.simulate().output.min() < 0
    assert cubic.misses()[0].startswith("max_error <= 0.01 (by default)")
    assert vit.replace(constraints="max_error < 9").design(**cubic.params).feasible


@pytest.mark.parametrize("normalize", ["none", "max", "online"])
@pytest.mark.parametrize("exp", EXPS)
def test_extreme_rows_saturate_or_come_out_right(vit, exp, normalize):
    design = vit.design(exp=exp, degree=2, normalize=normalize)
    for value in (-100, 0, 100, 1e9):
        assert design.simulate(x=np.full((2, 8), value)).output == pytest.approx(1 / 8, abs=1e-3)
        assert design.simulate(x=[[value]]).output == pytest.approx(1, abs=1e-3)
    found = design.simulate(x=[-100, 100, -100, 0]).output
    assert ((found >= 0) & (found <= 1)).all()
    assert exp == "taylor" or found == pytest.approx([0, 1, 0, 0], abs=2e-3)


@pytest.mark.parametrize("lanes", [1, 4, 16, 64, 197])
@pytest.mark.parametrize("normalize", ["none", "max", "online"])
def test_rows_follow_each_other_with_no_gap(vit, lanes, normalize):
    design = vit.design(lanes=lanes, normalize=normalize)
    few, many = (design.simulate(x=np.zeros((rows, 197))).cycles for rows in (100, 200))
    assert many - few == 100 * -(-197 // lanes)


def test_bad_data_is_refused_by_position(tmp_path):
    (tmp_path / "x.csv").write_text("1,2,3\n4,NaN,6\n")
    with pytest.raises(dse.SpecError, match=r"workload.data: nan at \[1, 1\]"):
        softmax(data=tmp_path / "x.csv")
    with pytest.raises(dse.SpecError, match="rows have 9 values, and the design holds 8"):
        softmax(rows=2, length=8).design().simulate(x=np.zeros((2, 9)))


def test_masked_logits_do_not_cost_precision():
    x = np.random.default_rng(0).normal(size=(20, 16))
    x[:, 10:], x[0, 9], x[1] = -1e9, -np.inf, -np.inf
    assert softmax(data=x).design().evaluate("sim")["max_error"] < 2e-3


@pytest.mark.parametrize("normalize", ["none", "max", "online"])
@pytest.mark.parametrize("exp", EXPS)
def test_minus_infinity_gets_nothing_even_beside_the_least_logit(vit, exp, normalize):
    design = vit.design(exp=exp, degree=2, normalize=normalize, lanes=2)
    found = design.simulate(x=[[-np.inf, -1e3, -np.inf, -1e3], [-np.inf] * 4]).output
    assert found[0, 1::2] == pytest.approx(0.5, abs=1e-3)
    assert not found[0, ::2].any()
    assert not found[1].any()


def test_rtl_waits_for_many_more_rows_than_the_workloads():
    design, x = softmax("stream", rows=1, length=2).design(lanes=1), np.zeros((3, 4000, 2))
    assert design.simulate(x=x, fidelity="rtl").cycles == design.simulate(x=x).cycles > 24_000


def test_the_pick_meets_its_bound_on_all_the_data(vit):
    problem = vit.replace(constraints="max_error <= 0.0015", search={"trials": 25})
    found, x = problem.search().pick().simulate().output, problem.task.kernel.inputs({})["x"]
    assert np.abs(found - special.softmax(x, axis=1)).max() <= 0.0015
