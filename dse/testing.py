"""What every kernel must do. Subclass `Contract` in a pytest file, and name the kernel."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import dse
from dse.api import Problem, starter
from dse.core.kernel import SimulatedKernel


class Contract:
    """Each test runs on the kernel's starter spec."""

    kernel: ClassVar[str]

    @pytest.fixture
    def problem(self, tmp_path: Path) -> Problem:
        (tmp_path / "spec.yaml").write_text(starter(self.kernel), "utf-8")
        return dse.load(tmp_path / "spec.yaml")

    def test_the_default_design_is_feasible_and_labelled(self, problem: Problem) -> None:
        design = problem.design()
        metrics = design.evaluate()
        assert list(design.params) == [p.name for p in problem.task.kernel.parameters]
        assert metrics["feasible"]
        assert set(problem.task.objectives) <= set(metrics)
        assert metrics.fidelity == dict.fromkeys(metrics, "model")

    def test_the_resolved_spec_means_the_same(self, problem: Problem) -> None:
        again = Problem(**problem.spec)
        assert again.spec == problem.spec
        assert again.size == problem.size

    def test_the_best_case_only_flatters(self, problem: Problem) -> None:
        kernel, space = problem.task.kernel, problem.task.space
        designs = space.columns(space.random(5000, np.random.default_rng(0)))
        best, signs = kernel.best_case(designs), dict(kernel.flattered)
        for name, column in kernel.model(designs).items():
            if name in signs:
                assert np.all(signs[name] * best[name] <= signs[name] * column), name
            else:
                np.testing.assert_array_equal(best[name], column)
        for name in best:
            np.testing.assert_array_equal(kernel.best_case_of(designs, {name})[name], best[name])

    def test_it_explains_itself(self, problem: Problem) -> None:
        kernel, design = problem.task.kernel, problem.design()
        bound = problem.task.metrics.get("bound")
        assert set(kernel.advice) == set(bound.words if bound else ())
        for name in kernel.views:
            assert dse.plot.view(design, name).data
        shown = dse.explore(problem).design
        assert shown and shown.params == problem.pick().params

    def test_sim_matches_the_reference_and_the_model(self, problem: Problem) -> None:
        kernel = problem.task.kernel
        if not isinstance(kernel, SimulatedKernel):
            pytest.skip("it has no sim")
        for design in problem.sample(10, seed=1):
            run, right = design.simulate(), kernel.reference(design.params, kernel.inputs({}))
            np.testing.assert_array_equal(run.output, right)
            assert design.evaluate("sim")["cycles"] == run.cycles
            assert design.evaluate("model")["cycles"] == pytest.approx(run.cycles, rel=0.05)

    def test_a_run_leaves_a_verified_export(self, problem: Problem, tmp_path: Path) -> None:
        """The least design, so that it builds quickly. An export's cycles must be `sim`'s."""
        pick = list(problem.task.objectives)[1:2] or ["knee"]
        small = problem.replace(search={"trials": 10}, export={"pick": pick[0]})
        dse.run(small, tmp_path / "result")
        assert dse.verify(tmp_path / "result/export" / problem.task.targets[0]).checks
        assert dse.open(tmp_path / "result").pick().params == small.search().pick().params
