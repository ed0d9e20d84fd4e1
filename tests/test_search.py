import numpy as np
import pytest
from helpers import SMALL_SPACE, brute_force_front, cost_vectors, gemm, log_uniform, random_memory

import dse
from dse.kernels.gemm import Gemm
from dse.search import pareto

PARAMS = [parameter.name for parameter in Gemm.parameters]


@pytest.mark.parametrize("sampler", ["guided", "tpe", "nsga2", "random"])
def test_the_front_is_the_best_of_the_feasible_trials(sampler):
    space = SMALL_SPACE | {"bus_bits": [64, 256]}  # 256 is illegal here
    problem = gemm(
        space=space, constraints=["dsp <= 32"], search={"sampler": sampler, "trials": 40}
    )
    result, objectives = problem.search(), problem.task.objectives
    assert len(result.trials) == len(result.study.trials) == 40
    assert result.front["dsp"].max() <= 32
    assert sorted(cost_vectors(result.front, objectives)) == sorted(
        brute_force_front(result.trials.query("dsp <= 32"), objectives)
    )
    pick = result.pick("latency_us")
    assert pick.evaluate("sim")["cycles"] == result.front["cycles"].min()
    assert result.front.attrs["fidelity"]["cycles"] == "sim"


@pytest.mark.parametrize("objectives", [1, 2, 5])
def test_unbeaten_agrees_with_comparing_every_pair(objectives):
    rng = np.random.default_rng(0)
    front = rng.multinomial(30, [1 / objectives] * objectives, 2500).astype(float)
    costs = front[:600] + rng.integers(-1, 2, (600, objectives))
    wanted = [not ((front <= c).all(axis=1) & (front < c).any(axis=1)).any() for c in costs]
    assert 100 < sum(wanted) < 500
    np.testing.assert_array_equal(pareto.unbeaten(front, costs), np.flatnonzero(wanted))


@pytest.mark.parametrize("worth_checking", [0, 1])
@pytest.mark.parametrize("kernel", ["gemm", "stencil"])
def test_screening_heeds_limits_that_its_first_pass_overlooks(kernel, worth_checking, monkeypatch):
    monkeypatch.setattr("dse.search.screen._WORTH_CHECKING", worth_checking)
    monkeypatch.setattr("dse.search.screen._WARM_UP", 300)
    monkeypatch.setattr("dse.search.screen.BLOCK", 2000)
    sides = range(1, 25)
    workload, space = {
        "gemm": ({"m": 24, "k": 40, "n": 24}, SMALL_SPACE | {"rows": sides, "cols": sides}),
        "stencil": ({"shape": [64, 200], "rule": "life", "steps": 4}, {}),
    }[kernel]
    free = dse.Problem(
        kernel=kernel, device="kv260", workload=workload, space=space, minimize=["cycles", "bram"]
    )
    unlimited = free.screen()
    problem = free.replace(constraints=[f"{n} < {unlimited[n].max() // 2}" for n in ("lut", "ff")])
    every, objectives = problem.sweep(**problem.spec["space"]), problem.task.objectives
    fastest = every[every["feasible"]].groupby("bram", as_index=False)["cycles"].min()
    wanted = brute_force_front(fastest, objectives)
    assert problem.size > 16_000
    assert set(cost_vectors(problem.screen(), objectives)) == wanted
    assert wanted != set(cost_vectors(unlimited, objectives))


def test_the_bounds_that_screening_uses_change_no_cycle_count(monkeypatch):
    """The model takes the larger of its bound and its recurrence, which hides a wrong bound."""
    rng = np.random.default_rng(0)
    problems = [
        gemm(*(log_uniform(rng, 1, 2000) for _ in "mkn"), memory=random_memory(rng))
        for _ in range(30)
    ] + [
        dse.Problem(
            kernel="attention",
            device="alveo-u50",
            memory=random_memory(rng),
            workload={"tokens": tokens, "head_dim": 24, "heads": heads, "output": output},
            space={"exp": "base2", "degree": 1, "out_bits": 12},
        )
        for tokens, heads, output in [(70, 1, "scores"), (9, 14, "scores"), (45, 7, "context")]
    ]
    for problem in problems:
        kernel, space = problem.task.kernel, problem.task.space
        geometry = kernel.geometry(space.columns(space.random(2000, rng)))
        flow = kernel.flow(geometry)
        with monkeypatch.context() as patch:
            patch.setattr(type(flow), "_in_turn", lambda _: 0)
            np.testing.assert_array_equal(kernel.flow(geometry).cycles, flow.cycles)


def test_guided_never_repeats_and_stops_when_the_space_is_spent():
    trials = gemm(space=SMALL_SPACE, search={"trials": 1000}).search().trials
    assert len(trials) == len(trials.drop_duplicates(PARAMS)) == 384


def test_guided_finds_the_models_whole_front_with_that_many_trials():
    front = gemm(100, 50, 70).screen()
    problem = gemm(100, 50, 70, search={"fidelity": "model", "trials": len(front)})
    objectives = problem.task.objectives
    assert cost_vectors(problem.search().front, objectives) == cost_vectors(front, objectives)


def test_a_small_budget_spreads_and_holds_the_ends_and_the_knee():
    problem = gemm(197, 64, 197, minimize=["cycles", "dsp"], search={"trials": 12})
    front, trials = problem.screen(), problem.search().trials
    logs = np.log(front[["cycles", "dsp"]].to_numpy(float))
    knee = np.hypot(*((logs - logs.min(0)) / np.ptp(logs, axis=0)).T).argmin()
    tried = set(trials[PARAMS].itertuples(index=False))
    assert set(front[PARAMS].iloc[[0, knee, -1]].itertuples(index=False)) <= tried
    assert np.diff(np.log(np.sort(trials["dsp"]))).max() < np.ptp(logs[:, 1]) / 4


def test_guided_learns_how_far_the_model_is_off(monkeypatch):
    """With `sim` 30% slower than the model, it should soon stop trying what misses the limit."""
    measure = Gemm.measure
    monkeypatch.setattr(
        Gemm, "measure", lambda self, p: self.timing(p, round(1.3 * measure(self, p)["cycles"]))
    )
    problem = gemm(100, 50, 70, constraints=["cycles < 6000"], search={"trials": 60})
    assert (problem.screen()["cycles"] * 1.3 > 6000).mean() > 0.2
    assert problem.search().trials["feasible"][10:].mean() > 0.9


def test_the_knee_is_nearest_the_ideal_in_logarithms():
    result = gemm(space=SMALL_SPACE, minimize="lut", maximize="utilization").search()
    logs = np.log(result.front[["lut", "utilization"]].to_numpy(float)) * [1, -1]
    distance = np.hypot(*((logs - logs.min(0)) / np.ptp(logs, axis=0)).T)
    assert result.pick("knee").params == result.front[PARAMS].iloc[distance.argmin()].to_dict()


@pytest.mark.parametrize("sampler", ["guided", "random"])
def test_no_feasible_trial_is_explained(sampler):
    problem = gemm(
        space=SMALL_SPACE, constraints=["lut < 10"], search={"sampler": sampler, "trials": 5}
    )
    with pytest.raises(dse.Infeasible, match="lut < 10: rules out 384"):
        problem.search()


def test_a_timeout_keeps_what_was_done():
    assert len(gemm(space=SMALL_SPACE, search={"timeout_s": 1e-6}).search().trials) == 1
