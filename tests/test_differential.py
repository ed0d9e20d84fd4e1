"""NumPy = `sim` = `rtl` = `rtl` under stalls = HLS. benchmarks/differential.py runs more seeds."""

import numpy as np
import pytest
from concurrently import run_concurrently
from designs import other_job, random_design

import dse

SEEDS = {"gemm": range(6), "stencil": range(12), "softmax": range(15), "attention": range(1, 5)}
HLS_SEEDS = {"gemm": [2], "stencil": [1], "softmax": [0], "attention": [2]}


def seeded(seeds):
    return pytest.mark.parametrize(("kernel", "seed"), [(k, s) for k in seeds for s in seeds[k]])


def assert_runs_agree(design, inputs):
    kernel = design.task.kernel
    sim, rtl = design.simulate(**inputs), design.simulate(**inputs, fidelity="rtl")
    expected = kernel.reference(design.params, kernel.inputs(inputs))
    np.testing.assert_array_equal(sim.output, expected, "sim", strict=True)
    np.testing.assert_array_equal(rtl.output, expected, "rtl", strict=True)
    assert rtl.cycles == sim.cycles, f"rtl takes {rtl.cycles} cycles, and sim {sim.cycles}"


@seeded(SEEDS)
def test_rtl_equals_sim_and_numpy(kernel, seed, tmp_path):
    design, rng = random_design(kernel, seed, tmp_path), np.random.default_rng(seed)
    assert_runs_agree(design, {})
    sim, rtl = design.evaluate("sim"), design.evaluate("rtl")
    assert (rtl["cycles"], rtl.get("dram_bytes")) == (sim["cycles"], sim.get("dram_bytes"))
    assert rtl.fidelity["cycles"] == "rtl"
    checks = dse.verify(design.export(tmp_path / "verilog", "verilog")).checks  # with stalls
    assert checks[0].cycles == sim["cycles"] or "smaller" in checks[0].description
    for _ in range(12 if kernel == "gemm" else 3):
        assert_runs_agree(*other_job(rng, design))


@seeded(HLS_SEEDS)
def test_hls_equals_numpy(kernel, seed, tmp_path):
    """Odd seeds run with bounded streams, which can deadlock, and even ones in C simulation."""
    folder = random_design(kernel, seed, tmp_path).export(tmp_path / "hls", "hls")
    if seed % 2:
        done = run_concurrently(folder, tmp_path / "run")
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    else:
        dse.verify(folder)
