"""`sim` against SciPy and against `rtl`, on both shells."""

import numpy as np
import pytest
from designs import BOUNDARIES, random_taps, stencil_params
from grids import correlated, stencil
from helpers import random_memory
from scipy import ndimage

import dse


def test_sim_equals_scipy_and_the_stream_model_is_exact():
    for seed in range(200):
        rng, interface = np.random.default_rng(seed), ("stream", "memory")[seed % 2]
        given, spec = random_taps(rng), {"memory": random_memory(rng)}
        limits = (-2048, 2047) if given["steps"] > 1 else ()
        types = {"dtype": "int8", "out_dtype": "int12" if limits else None}
        problem = stencil(interface=interface, spec=spec, **given, **types)
        design = problem.design(**stencil_params(rng, given, interface))
        x = rng.integers(-128, 128, given["shape"])
        run, expected = design.simulate(x=x), correlated(x, problem.spec["workload"], *limits)
        np.testing.assert_array_equal(run.output, expected, str(seed))
        if interface == "stream":
            assert design.evaluate()["cycles"] == run.cycles, seed


@pytest.mark.parametrize("boundary", BOUNDARIES[:4], ids=str)
def test_a_window_larger_than_the_grid(boundary):
    rng = np.random.default_rng(0)
    taps, x = rng.integers(-2, 3, (7, 9)), rng.integers(256, size=(2, 3))
    mode = {"periodic": "wrap", "reflect": "reflect", "edge": "nearest"}.get(
        str(boundary), "constant"
    )
    design = stencil([2, 3], {"taps": taps.tolist()}, "stream", boundary=boundary).design(par=2)
    expected = ndimage.correlate(x, taps, mode=mode, cval=1)
    np.testing.assert_array_equal(design.simulate(x=x, fidelity="rtl").output, expected)


@pytest.mark.parametrize("interface", ["stream", "memory"])
def test_the_index_wraps_with_a_chained_halo(interface):
    def rule(w, index):
        return (w[0, 2] + w[2, 0] + 3 * index[0] + index[1]) & 255

    x = expected = np.random.default_rng(0).integers(256, size=(5, 7))
    for _ in range(3):
        moved = np.roll(expected, (1, -1), (0, 1)) + np.roll(expected, (-1, 1), (0, 1))
        expected = moved + 3 * np.arange(5)[:, None] + np.arange(7) & 255
    tiling = (
        {"row_par": 2, "tile_rows": 2, "tile_cols": 4, "chain": 2} if interface == "memory" else {}
    )
    design = stencil([5, 7], rule, interface, boundary="periodic", steps=3).design(par=3, **tiling)
    for fidelity in ("sim", "rtl"):
        np.testing.assert_array_equal(design.simulate(x=x, fidelity=fidelity).output, expected)


@pytest.mark.parametrize("par", range(1, 17))
def test_1080p_sobel_runs_at_full_rate_with_no_dsp(par):
    metrics = stencil([1080, 1920], interface="stream").design(par=par).evaluate("sim")
    assert 1080 * 1920 / metrics["cycles"] >= 0.99 * par
    assert metrics["dsp"] == 0


@pytest.mark.parametrize(
    ("device", "memory", "blocks"),
    [("kv260", "block", (1, 0)), ("kv260", "ultra", (0, 1)), ("ecp5-85f", "block", (2, 0))],
)
def test_yosys_finds_two_lines_and_the_models_multipliers(device, memory, blocks):
    from dse.export.measure import synthesise

    taps = [[171, 0, 1], [2, 43_691, 2], [1, 0, -171]]
    problem = stencil([1080, 1920], {"taps": taps}, "stream", device)
    design = problem.design(par=1, line_memory=memory)
    model, synth = design.evaluate(), synthesise(problem.task, design.params, route=False)
    assert (synth["bram"], synth["uram"]) == (model["bram"], model["uram"]) == blocks
    assert synth["dsp"] == model["dsp"] == 2
    assert (model["lut"], model["ff"]) == pytest.approx((synth["lut"], synth["ff"]), rel=0.12)


@pytest.mark.system
def test_synth_finds_that_a_skeletons_buffers_do_not_fit(need):
    need("ghdl")
    inside, bare = (
        stencil([30_000], {"taps": [1]}, interface, "elastic-node-v5").design(par=1)
        for interface in ("skeleton", "stream")
    )
    assert bare.evaluate("synth")["feasible"]
    assert inside.evaluate("synth")["bram"] >= 2 * 30_000 * 8 / (36 << 10)
    assert inside.evaluate("synth")["lut"] > bare.evaluate("synth")["lut"]
    assert not inside.evaluate("synth")["feasible"]


def test_a_periodic_stream_counts_its_frame():
    plain, wrapped = (
        stencil([512, 512], interface="stream", boundary=[outer, "edge"]).design(par=1).evaluate()
        for outer in ("edge", "periodic")
    )
    assert wrapped["bram"] - plain["bram"] == 512 * 512 * 8 / 2**15


def test_the_memory_model_is_near_sim():
    errors = []
    for boundary, steps in (("edge", 1), ("periodic", 6), ("valid", 3)):
        problem = stencil([300, 400], np.median, boundary=boundary, steps=steps)
        for design in problem.sample(40):
            errors.append(abs(design.evaluate()["cycles"] / design.evaluate("sim")["cycles"] - 1))
    assert np.mean(errors) < 0.01
    assert max(errors) < 0.06  # above the 5% that we aim for; docs/accuracy.md has the cause


def test_verify_notices_a_changed_rule(tmp_path):
    folder = stencil([6, 9], interface="stream").design(par=2).export(tmp_path)
    rule = folder / "rtl/stencil_rule.sv"
    rule.write_text(rule.read_text().replace(" - ", " + ", 1))
    with pytest.raises(dse.Mismatch, match="wrong output"):
        dse.verify(folder)


def test_a_large_workload_is_cut_down_and_says_so():
    design = stencil([4000, 1000], "life", steps=500).design(chain=3)
    workload, _ = design.task.kernel.cases(design.params)
    assert "smaller than the workload, 4000×1000, 500 steps" in workload.description


@pytest.mark.parametrize(
    ("interface", "params", "reason"),
    [
        ("stream", {"chain": 1}, "chain must equal steps"),
        ("stream", {"tile_cols": 4}, "no tiles or strips"),
        ("memory", {"chain": 3}, "more than steps"),
        ("memory", {"line_memory": "ultra"}, "pynq-z2 has no ultra RAM"),
    ],
)
def test_illegal_structures_say_why(interface, params, reason):
    with pytest.raises(dse.Infeasible, match=reason):
        stencil([8, 8], "life", interface, "pynq-z2", steps=2).design(**params)
