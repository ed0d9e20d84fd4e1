import pytest
from helpers import SMALL_SPACE, brute_force_front, cost_vectors, gemm

import dse

WIDE_SPACE = SMALL_SPACE | {
    "rows": {"min": 1, "max": 16},
    "cols": {"min": 1, "max": 12},
    "tile_m": [5, 16, 50],
    "tile_n": [7, 16, 50],
    "bus_bits": [64, 256],
}


def test_design_takes_any_legal_value_and_never_rounds():
    problem = gemm(space={"rows": 6, "cols": [2, 4]})
    params = problem.design(cols=13, tile_k=37).params
    assert (params["rows"], params["cols"], params["tile_k"]) == (6, 13, 37)


def test_only_an_illegal_structure_raises():
    problem = gemm(device="pynq-z2", constraints=["bound == compute"])
    too_big = problem.design(rows=64, cols=64)
    assert not too_big.feasible
    assert "dsp <= 220 (pynq-z2), with 4,096" in too_big.misses()
    with pytest.raises(dse.Infeasible, match="64-bit memory port"):
        problem.design(bus_bits=128)
    with pytest.raises(dse.SpecError, match="one value"):
        problem.design(rows=[2, 4])


def test_a_sweep_is_in_order_and_leaves_illegal_designs_blank():
    table = gemm().sweep(rows=range(2, 5), bus_bits=[64, 256])
    assert table["rows"].tolist() == [2, 2, 3, 3, 4, 4]
    assert table["feasible"].tolist() == table["cycles"].notna().tolist() == [True, False] * 3


@pytest.mark.parametrize(
    "goals",
    [
        {},
        {"minimize": "dsp"},
        {"minimize": ["lut", "cycles", "bram", "dram_bytes"], "constraints": ["dsp < 100"]},
        {"maximize": ["utilization", "dsp"], "constraints": ["bound != compute"]},
        {"maximize": "cycles", "minimize": "lut"},
        {"minimize": ["cycles", "dsp"], "constraints": ["cycles >= 4000"]},
    ],
)
def test_screen_is_the_exact_front(goals):
    problem = gemm(50, 20, 50, space=WIDE_SPACE, **goals)
    every, objectives = problem.sweep(**problem.spec["space"]), problem.task.objectives
    front = problem.screen()
    assert len(every) == problem.size > 10_000
    assert front.attrs["exact"]
    assert sorted(cost_vectors(front, objectives)) == sorted(
        brute_force_front(every[every["feasible"]], objectives)
    )


def test_a_huge_space_is_screened_approximately_and_says_so(caplog, monkeypatch):
    problem = gemm(50, 20, 50, space=WIDE_SPACE)
    exact = cost_vectors(problem.screen(), problem.task.objectives)
    monkeypatch.setattr("dse.search.screen.EXACT_UP_TO", 1000)
    monkeypatch.setattr("dse.search.screen.BLOCK", 2000)
    monkeypatch.setattr("dse.search.screen._WARM_UP", 100)
    front = gemm(50, 20, 50, space=WIDE_SPACE).screen()
    assert not front.attrs["exact"]
    assert "approximate" in caplog.text
    assert len(set(exact) & set(cost_vectors(front, problem.task.objectives))) > 0.9 * len(exact)


def test_samples_are_feasible_distinct_and_seeded():
    problem = gemm(constraints=["dsp <= 6"])
    samples = [design.params for design in problem.sample(20, seed=3)]
    assert len({tuple(params.values()) for params in samples}) == 20
    assert all(params["rows"] * params["cols"] / params["pack"] <= 6 for params in samples)
    assert samples == [design.params for design in problem.sample(20, seed=3)]


def test_nothing_feasible_names_the_constraints_and_the_nearest_design():
    problem = gemm(space=SMALL_SPACE, constraints=["dsp <= 16", "cycles < 10"])
    with pytest.raises(dse.Infeasible) as raised:
        problem.screen()
    message = str(raised.value)
    assert "cycles < 10: rules out 384 (100.0%)" in message
    assert "dsp <= 16: rules out 128" in message  # 3×8, 4×8, 8×4 and 8×8, of twelve arrays
    assert "The nearest is rows=" in message
    assert "It misses cycles < 10, with" in message
