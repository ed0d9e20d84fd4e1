"""What every registered kernel must do, on its own starter spec."""

from pathlib import Path

import numpy as np
import pytest

import dse
from dse.api import starter
from dse.core.kernel import SimulatedKernel
from dse.kernels import kernel_names

CONFIGS = Path(__file__).parents[1] / "configs"


@pytest.fixture(params=kernel_names())
def problem(request, tmp_path):
    (tmp_path / "spec.yaml").write_text(starter(request.param))
    return dse.load(tmp_path / "spec.yaml")


def test_the_default_design_is_feasible_and_labelled(problem):
    design = problem.design()
    metrics = design.evaluate()
    assert list(design.params) == [p.name for p in problem.task.kernel.parameters]
    assert metrics["feasible"]
    assert set(problem.task.objectives) <= set(metrics)
    assert metrics.fidelity == dict.fromkeys(metrics, "model")


def test_the_resolved_spec_means_the_same(problem):
    again = dse.Problem(**problem.spec)
    assert again.spec == problem.spec
    assert again.size == problem.size


def test_the_best_case_only_flatters(problem):
    kernel, space = problem.task.kernel, problem.task.space
    designs = space.columns(space.random(5000, np.random.default_rng(0)))
    best, signs = kernel.best_case(designs), dict(kernel.flattered)
    for name, column in kernel.model(designs).items():
        if name in signs:
            assert np.all(signs[name] * best[name] <= signs[name] * column), name
        else:
            np.testing.assert_array_equal(best[name], column)
    for name in best:
        some = kernel.best_case_of(designs, {name})
        assert name in some
        for other, column in some.items():
            np.testing.assert_array_equal(column, best[other])


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_config_has_a_pick_that_sim_confirms(path):
    problem = dse.load(path)
    assert problem.replace(search={"trials": 12}).search().pick().evaluate("sim")["feasible"]


def test_it_explains_itself(problem):
    kernel, design = problem.task.kernel, problem.design()
    bound = problem.task.metrics.get("bound")
    assert set(kernel.advice) == set(bound.words if bound else ())
    for name in kernel.views:
        assert dse.plot.view(design, name).data
    assert dse.explore(problem).design.params == problem.pick().params


def test_sim_matches_the_reference_and_the_model(problem):
    kernel = problem.task.kernel
    if not isinstance(kernel, SimulatedKernel):
        pytest.skip("it has no sim")
    for design in problem.sample(10, seed=1):
        run = design.simulate()
        np.testing.assert_array_equal(
            run.output, kernel.reference(design.params, kernel.inputs({}))
        )
        assert design.evaluate("model")["cycles"] == pytest.approx(run.cycles, rel=0.05)
