"""`model` against `sim` and Yosys."""

import numpy as np
import pytest
from helpers import gemm, log_uniform, random_memory

import dse
from dse.kernels.shared.fabric import FABRICS


def test_cycles_and_traffic_follow_sim():
    rng, errors = np.random.default_rng(0), []
    for trial in range(40):
        sizes = [log_uniform(rng, 16, 500) for _ in "mkn"]
        dtype, device = ("int8", "int16")[trial % 2], ("kv260", "alveo-u50", "ecp5-85f")[trial % 3]
        stage = {"shift": 9} if trial % 5 == 0 else None
        problem = gemm(*sizes, dtype, device, stage, memory=random_memory(rng))
        for design in problem.sample(10, seed=trial):
            model, sim = design.evaluate("model"), design.evaluate("sim")
            assert model["dram_bytes"] == sim["dram_bytes"]
            errors.append(abs(model["cycles"] / sim["cycles"] - 1))
    assert np.mean(errors) < 0.01
    # The aim is 5% for all. Two of these miss it, for the reason in docs/accuracy.md.
    assert sorted(errors)[-3] < 0.05
    assert max(errors) < 0.10


@pytest.mark.parametrize(
    ("bound", "sizes", "memory", "params"),
    [
        ("compute", (256, 256, 256), "ideal", {"rows": 4, "cols": 4}),
        ("read", (1, 2048, 256), {"gb_per_s": 1}, {"rows": 1, "cols": 16}),
        ("write", (256, 4, 256), "ideal", {"rows": 4, "cols": 16, "bus_bits": 32}),
        ("latency", (64, 64, 64), {"latency": 900}, {"tile_m": 8, "tile_k": 8, "tile_n": 8}),
    ],
)
def test_says_what_bounds_a_design(bound, sizes, memory, params):
    assert gemm(*sizes, memory=memory).design(**params).evaluate()["bound"] == bound


def test_a_sweep_and_single_designs_agree():
    """Many designs go through Numba, and one through plain Python."""
    problem = gemm(197, 100, 77)
    table = problem.sweep(rows=range(1, 20), cols=[3, 16], tile_k=[7, 64], tile_n=[5, 16, 50])
    assert len(table) > 200
    for row in table.sample(30, random_state=0).to_dict("records"):
        design = problem.design(
            **{name: row[name] for name in ("rows", "cols", "tile_k", "tile_n")}
        )
        assert row == design.params | dict(design.evaluate())


@pytest.mark.parametrize(
    ("device", "dtype", "params"),
    [
        (
            "kv260",
            "int8",
            {
                "rows": 6,
                "cols": 4,
                "dataflow": "ws",
                "pack": 2,
                "tile_m": 100,
                "tile_k": 300,
                "tile_n": 70,
            },
        ),
        ("pynq-z2", "int8", {"rows": 3, "cols": 4, "dataflow": "is", "pack": 2}),
        ("ice40-up5k", "uint8", {"rows": 2, "cols": 2, "tile_m": 8, "tile_k": 32, "tile_n": 8}),
    ],
)
def test_resources_follow_yosys(device, dtype, params):
    design = gemm(300, 700, 300, dtype, device).design(**params)
    model, synth = design.evaluate("model"), design.evaluate("synth")
    assert (model["dsp"], model["bram"]) == (synth["dsp"], synth["bram"])
    assert (model["lut"], model["ff"]) == pytest.approx((synth["lut"], synth["ff"]), rel=0.06)
    assert (synth.fidelity["lut"], synth.fidelity["cycles"]) == ("synth", "sim")
    assert "fmax_mhz" not in synth


@pytest.mark.parametrize(
    ("dtype", "device", "cols", "message"),
    [
        ("int16", "kv260", 4, "8-bit"),
        ("int8", "ecp5-85f", 4, "25-bit"),
        ("int8", "kv260", 3, "even"),
    ],
)
def test_packing_is_refused_where_it_cannot_work(dtype, device, cols, message):
    with pytest.raises(dse.Infeasible, match=message):
        gemm(dtype=dtype, device=device).design(cols=cols, pack=2)


def test_a_fit_for_other_terms_is_an_error(monkeypatch):
    own = FABRICS["xcup"].fit["modules"]["gemm_pe"]
    monkeypatch.setitem(own, "lut", own["lut"][1:])
    with pytest.raises(ValueError, match="gemm_pe has 3 terms, but 2 weights"):
        gemm().design().evaluate()


@pytest.mark.system
def test_routes_at_100_mhz_on_ecp5():
    design = gemm(device="ecp5-85f").design(rows=4, cols=4, bus_bits=64)
    model, synth = design.evaluate("model"), design.evaluate("synth")
    assert synth["fmax_mhz"] >= 100
    assert model["fmax_mhz"] == pytest.approx(synth["fmax_mhz"], rel=0.2)
    assert synth["critical_path"].startswith("i_")
    assert (model["dsp"], model["bram"]) == (synth["dsp"], synth["bram"])


def test_a_clock_that_the_model_misses_is_infeasible_only_on_ecp5():
    assert (
        gemm(device="ecp5-85f", clock_mhz=200).design(rows=2, cols=2).misses()[0].startswith("fmax")
    )
    on_amd = gemm(clock_mhz=900).design(rows=2, cols=2)
    assert on_amd.feasible
    assert "fmax_mhz" not in on_amd.evaluate()
