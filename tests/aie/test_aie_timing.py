from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from arrays import aie, grid, random_designs

import dse

ROOT = Path(__file__).parents[2]


def test_the_period_matches_amds_library():
    rows = pd.read_csv(ROOT / "benchmarks/aie_measured.csv", comment="#")
    errors = []
    for row in rows[rows.source.str.startswith("dsplib")].itertuples():
        problem = aie(row.m, row.k, row.n, row.dtype, row.device, out_dtype=row.out_dtype)
        sizes = grid(row.m // row.tile_m, row.k // row.tile_k, 1, row[8:11])
        design = problem.design(**sizes, distribution="private")
        assert design.feasible, "AMD's compiler placed it"
        errors.append(abs(design.evaluate("sim")["period_cycles"] / row.cycles - 1))
    assert len(errors) == 92
    assert np.median(errors) < 0.03
    assert np.quantile(errors, 0.9) < 0.12


def test_the_model_follows_sim():
    errors = np.array(
        [
            [abs(d.evaluate()[n] / d.evaluate("sim")[n] - 1) for n in ("cycles", "period_cycles")]
            for d in random_designs(260, seed=0)
        ]
    )
    assert errors.mean(axis=0).max() < 0.01
    assert errors.max() < 0.05


def test_skipping_the_steady_state_changes_nothing():
    for design in random_designs(130, seed=1, largest=300):
        assert design.timeline()["end"].max() == design.evaluate("sim")["cycles"]


@pytest.mark.parametrize("double_buffer", [False, True])
def test_no_buffer_is_used_by_two_at_once(double_buffer):
    design = aie(64, 32, 64).design(**grid(1, 1, 1, (16, 32, 16)), double_buffer=double_buffer)
    spells = {name: rows.to_numpy()[:, 1:] for name, rows in design.timeline().groupby("stage")}
    load, compute, store = (spells[name] for name in ("load A", "compute", "store"))
    copies = 1 + double_buffer
    assert len(load) == len(compute) == len(store) == 16
    for writer, reader in ((load, compute), (compute, store)):
        assert (writer[:, 1] <= reader[:, 0]).all()
        assert (reader[:-copies, 1] <= writer[copies:, 0]).all()
    assert (load[1, 0] < compute[0, 1]) == double_buffer


def test_a_huge_workload_is_simulated_by_its_steady_state():
    design = aie(2**20, 4096, 2**20).design(**grid(1, 2, 1, (8, 64, 8)))
    assert design.evaluate("sim")["cycles"] == pytest.approx(design.evaluate()["cycles"], rel=0.01)


def test_the_broadcast_design_is_io_bound_and_the_search_beats_it():
    naive = dse.load(ROOT / "configs/aie_broadcast.yaml").search()
    metrics = naive.pick().evaluate("sim")
    assert len(naive.trials) == 1
    assert (metrics["bound"], metrics["copies_a"], metrics["copies_b"]) == ("read", 16, 16)
    assert metrics["period_cycles"] >= 512 / 4
    best = dse.load(ROOT / "configs/aie_small.yaml").pick().evaluate("sim")
    assert best["throughput_per_tile"] >= 4 * metrics["throughput_per_tile"]


def test_a_search_steps_to_another_grid_with_the_tile_that_suits_it():
    problem = aie(64, 4096, 64, "int8", "ve2802")
    space, start = problem.task.space, problem.design(**grid(1, 8, 1, (64, 512, 64))).params
    steps = space.neighbours(np.array([space.point(start)])).tolist()
    assert list(space.point(start | {"grid_k": 18, "tile_k": 232})) in steps


@pytest.mark.parametrize(("dtype", "measured"), [("int16", True), ("float32", False)])
def test_an_unmeasured_type_is_marked_wherever_its_figures_show(dtype, measured, tmp_path):
    problem = aie(16, 16, 16, dtype).replace(space=grid(1, 1, 1), search={"trials": 3})
    result, design = problem.search(), problem.design()
    shown = [
        repr(design.evaluate()),
        design._repr_html_(),
        result._repr_html_(),
        problem.sweep(grid_m=[1, 2]).to_csv(),
        dse.plot.front(result).layout.yaxis.title.text,
        (design.export(tmp_path) / "README.md").read_text(),
    ]
    assert ["uncalibrated" in text for text in shown] == [not measured] * len(shown)
