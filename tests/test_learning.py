"""The guided sampler, where trials are expensive."""

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL_SPACE, brute_force_front, cost_vectors, gemm

import dse
from dse.core.space import Space
from dse.export import measure
from dse.search.surrogate import Surrogate

SPACE = {"a": range(1, 41), "b": range(1, 41), "style": ["lean", "fast"], "depth": [1, 2, 4, 8]}
OBJECTIVES = {"cycles": 1, "area": 1}


def figures(a, b, style, depth):
    cycles = np.maximum(-(-900 // a), -(-500 // b)) * (1 + 1 / depth) * (1 - (style == "fast") / 4)
    return {"cycles": cycles, "area": (7 * a + 11 * b) * (1 + (style == "fast")) + 9 * depth}


def build(a, b, style, depth):
    if a + 2 * b > 22:
        raise dse.Infeasible("it does not route")
    return figures(a, b, style, depth)


def found(trials, estimate=None, sampler="guided"):
    """The share of the true front."""
    table = (
        pd.MultiIndex.from_product(SPACE.values(), names=SPACE).to_frame().query("a + 2 * b <= 22")
    )
    true = brute_force_front(pd.DataFrame(figures(**table)), OBJECTIVES)
    result = dse.Problem(
        kernel="custom",
        workload={"evaluate": build, "estimate": estimate},
        space=SPACE,
        minimize=list(OBJECTIVES),
        search={"trials": trials, "sampler": sampler},
    ).search()
    assert sampler != "guided" or not result.trials.duplicated(list(SPACE)).any()
    return len(true & set(cost_vectors(result.front, OBJECTIVES))) / len(true)


def test_it_learns_the_front_and_what_can_be_built():
    assert found(200) > max(0.6, 3 * found(200, sampler="nsga2"))


def test_a_rough_estimate_saves_trials():
    def estimate(a, b, style, depth):
        true = figures(a, b, style, depth)
        return {"cycles": true["cycles"] * (0.8 + b / 50), "area": true["area"] * (1.2 - a / 80)}

    assert found(60, estimate) > found(60)


def test_the_surrogate_predicts_unseen_designs_and_knows_its_error():
    space = Space({name: list(values) for name, values in SPACE.items()})
    points, surrogate = space.random(400, np.random.default_rng(0)), Surrogate(space)
    values = np.log(figures(**space.columns(points))["area"])
    surrogate.fit(points[:100], values[:100], np.zeros(100))
    mean, spread = surrogate.predict(points[100:], np.zeros(300), spread=True)
    assert np.abs(mean - values[100:]).mean() < 0.02
    assert (np.abs(mean - values[100:]) < 3 * spread).mean() > 0.9


def test_synthesis_corrects_the_model(monkeypatch):
    """A stand-in for Yosys finds three times the model's LUTs."""

    def synthesise(task, params):
        return {"lut": 3 * dse.Design(task, params).evaluate()["lut"]}

    monkeypatch.setattr(measure, "synthesise", synthesise)
    limit = 3 * gemm().design(rows=4, cols=4, bus_bits=32).evaluate()["lut"]
    search = {"fidelity": "synth", "trials": 20}
    trials = gemm(space=SMALL_SPACE, constraints=[f"lut <= {limit}"], search=search).search().trials
    assert not trials["feasible"][:6].all()
    assert trials["feasible"][-8:].mean() > 0.7


def test_no_synthesis_is_spent_on_a_hopeless_spec():
    with pytest.raises(dse.Infeasible, match="lut <= 10"):
        gemm(space=SMALL_SPACE, constraints=["lut <= 10"], search={"fidelity": "synth"}).search()


def test_a_notebooks_function_runs_on_workers():
    problem = dse.Problem(
        kernel="custom",
        workload={"evaluate": lambda x: {"y": (x - 5) ** 2 + 1}},
        space={"x": range(10)},
        minimize="y",
        search={"workers": 2},
    )
    assert problem.search().pick().params == {"x": 5}
