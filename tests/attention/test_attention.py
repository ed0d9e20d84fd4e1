import json

import numpy as np
import pytest
from heads import attention, exact

import dse
from dse.export.measure import synthesise


@pytest.mark.parametrize("output", ["scores", "context"])
def test_errors_are_against_scipy(output):
    problem = attention(3, 197, 64, output=output)
    design, inputs = problem.design(head_par=2), problem.task.kernel.inputs({})
    error = np.abs(design.simulate().output - exact(**inputs)).max()
    assert design.evaluate("sim")["max_error"] == pytest.approx(error)
    assert error < (2e-3 if output == "scores" else 0.06)


def test_other_data_gets_its_own_scales_and_tokens():
    design, rng = attention(2, 40, 16).design(rows=4, cols=4), np.random.default_rng(0)
    for size in (0.01, 1, 4):
        q, k, v = size * rng.normal(size=(3, 5, 23, 16))
        found = design.simulate(q=q, k=k, v=v).output
        np.testing.assert_allclose(found, exact(q, k, v), atol=0.03 * size)


def test_a_vit_head_meets_its_target():
    design = attention(1, 197, 64, "alveo-u50", output="scores").design()
    metrics = design.evaluate("rtl")
    assert metrics.fidelity["cycles"] == "rtl"
    assert metrics["cycles"] <= 13_000
    assert metrics["dsp"] <= 645
    assert metrics["max_error"] <= 2e-3


def test_yosys_finds_the_models_multipliers_and_ram():
    design = attention(2, 40, 16).design(rows=3, cols=2, lanes=2)
    model, synth = design.evaluate(), synthesise(design.task, design.params)
    assert (model["dsp"], model["bram"]) == (synth["dsp"], synth["bram"])
    assert (model["lut"], model["ff"]) == pytest.approx((synth["lut"], synth["ff"]), rel=0.06)


@pytest.mark.parametrize(
    ("params", "stage"), [({"lanes": 1}, "softmax"), ({"cols": 48, "rows": 2}, "context")]
)
def test_the_timeline_shows_the_stage_that_limits(params, stage):
    design = attention(2, 192, 64).design(**params)
    spells = design.timeline()
    busy = (spells["end"] - spells["start"]).groupby(spells["stage"]).sum()
    assert busy[["scores", "softmax", "context"]].idxmax() == design.evaluate()["bound"] == stage
    assert busy[["scores", "softmax", "context"]].sum() > design.evaluate("sim")["cycles"]


def test_the_export_holds_the_scales(tmp_path):
    q, k, v = np.random.default_rng(0).normal(size=(3, 2, 5, 4))
    np.savez(tmp_path / "qkv.npz", Q=q, K=k, V=v, note=[1])
    folder = attention(2, 5, 4, data=tmp_path / "qkv.npz").design(v_bits=8).export(tmp_path / "out")
    scales = json.loads((folder / "design.json").read_text())["scales"]
    assert scales["v"] == pytest.approx(np.abs(v).max() / 127)
    assert np.log2(scales["q"] * scales["k"] / 2 / np.log(2)) % 1 == pytest.approx(0, abs=1e-9)
    assert repr(scales["y"]) in (folder / "README.md").read_text()


def test_bad_inputs_are_named():
    design, good = attention(1, 4, 2).design(), np.ones((1, 4, 2))
    with pytest.raises(dse.SpecError, match=r"k: nan at \[0, 0, 0\]"):
        design.simulate(q=good, k=good * np.nan, v=good)
    with pytest.raises(dse.SpecError, match="v: is missing"):
        design.simulate(q=good, k=good)
    with pytest.raises(dse.SpecError, match="up to 4 tokens"):
        design.simulate(**dict.fromkeys("qkv", np.ones((1, 5, 2))))
