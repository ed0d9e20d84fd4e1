"""`sim` against `rtl`, and both against NumPy."""

import numpy as np
import pytest
from helpers import TINY, gemm, log_uniform, operands, random_memory

import dse

NAMES = ("rows", "cols", "tile_m", "tile_k", "tile_n", "bus_bits", "double_buffer")
DESIGNS = [
    ("int8", "alveo-u50", (1, 1, 1, 1, 1, 32, True)),
    ("int8", "alveo-u50", (5, 7, 23, 300, 40, 512, True)),
    ("int16", "ecp5-85f", (9, 3, 20, 17, 150, 32, False)),
    ("uint8", "pynq-z2", (2, 11, 3, 64, 7, 64, True)),
    ("uint16", "kv260", (8, 4, 16, 16, 16, 128, False)),
]


@pytest.mark.parametrize(("dtype", "device", "values"), DESIGNS)
def test_sim_equals_rtl(dtype, device, values):
    params, rng = dict(zip(NAMES, values, strict=True)), np.random.default_rng(sum(values))
    for _ in range(25):
        sizes = [log_uniform(rng, 1, 4 * params[f"tile_{axis}"] + 3) for axis in "mkn"]
        design = gemm(*sizes, dtype, device, memory=random_memory(rng)).design(**params)
        inputs = operands(rng, *sizes, dtype)
        sim, rtl = design.simulate(**inputs), design.simulate(**inputs, fidelity="rtl")
        np.testing.assert_array_equal(rtl.output, inputs["a"] @ inputs["b"])
        np.testing.assert_array_equal(sim.output, rtl.output, strict=True)
        assert sim.cycles == rtl.cycles == design.evaluate("sim")["cycles"], sizes
    assert design.evaluate("rtl")["dram_bytes"] == design.evaluate("sim")["dram_bytes"]
    assert design.evaluate("rtl").fidelity["cycles"] == "rtl"


@pytest.mark.parametrize(("dtype", "device", "values"), DESIGNS)
def test_exports_verify_under_stalls(dtype, device, values, tmp_path):
    design = gemm(30, 41, 19, dtype, device).design(**dict(zip(NAMES, values, strict=True)))
    checks = dse.verify(design.export(tmp_path)).checks
    assert checks[0].cycles == design.evaluate("sim")["cycles"]


@pytest.mark.parametrize(("dtype", "device", "values"), DESIGNS[1:])
def test_longest_k_does_not_overflow(dtype, device, values):
    k, worst = 65_535, max(np.iinfo(dtype).min, np.iinfo(dtype).max, key=abs)
    design = gemm(1, k, 2, dtype, device, memory="ideal").design(
        **dict(zip(NAMES, values, strict=True))
    )
    for fidelity in ("sim", "rtl"):
        run = design.simulate(a=np.full((1, k), worst), b=np.full((k, 2), worst), fidelity=fidelity)
        assert run.output.tolist() == [[k * worst * worst] * 2]


def test_fill_and_drain_overlap_the_next_tile():
    problem = gemm(197, 64, 197, memory="ideal", space={"rows": 16, "cols": 16, "bus_bits": 128})
    fastest = problem.screen().iloc[0]
    design = problem.design(**{name: fastest[name] for name in NAMES})
    assert 10_816 < design.evaluate("rtl")["cycles"] <= 11_400


def test_rtl_timeline_shows_the_bus():
    run = gemm().design(**TINY).simulate(fidelity="rtl")
    ends = run.timeline.groupby("stage")["end"].max()
    assert ends["load"] < ends["store"] == run.cycles - 40 + 1  # the last response takes 40
