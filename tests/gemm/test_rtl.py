"""What random designs would miss: the arithmetic's limits, and the targets for speed."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, gemm

NAMES = (
    "rows",
    "cols",
    "dataflow",
    "tile_m",
    "tile_k",
    "tile_n",
    "bus_bits",
    "double_buffer",
    "pack",
)
DESIGNS = [
    ("int8", "alveo-u50", None, (5, 6, "os", 23, 300, 40, 512, True, 2)),
    ("int16", "ecp5-85f", None, (9, 3, "os", 20, 17, 150, 32, False, 1)),
    ("uint8", "pynq-z2", None, (2, 10, "ws", 3, 64, 7, 64, True, 2)),
    ("int8", "kv260", None, (6, 4, "is", 9, 14, 11, 64, True, 2)),
    ("int8", "kv260", {"shift": 8, "relu": True}, (3, 3, "is", 4, 5, 7, 128, True, 1)),
]
PLAIN = [design for design in DESIGNS if not design[2]]
each = partial(pytest.mark.parametrize, ("dtype", "device", "stage", "values"))


def design_for(sizes, dtype, device, stage, values, **spec):
    return gemm(*sizes, dtype, device, stage, **spec).design(
        **dict(zip(NAMES, values, strict=True))
    )


@each(PLAIN)
def test_longest_k_does_not_overflow(dtype, device, stage, values):
    k, worst = 65_535, max(np.iinfo(dtype).min, np.iinfo(dtype).max, key=abs)
    design = design_for((1, k, 2), dtype, device, stage, values, memory="ideal")
    for fidelity in ("sim", "rtl"):
        run = design.simulate(a=np.full((1, k), worst), b=np.full((k, 2), worst), fidelity=fidelity)
        assert run.output.tolist() == [[k * worst * worst] * 2]


@each([design for design in DESIGNS if design[3][-1] == 2])
def test_packing_is_exact_for_every_operand_beside_the_extremes(dtype, device, stage, values):
    every = np.arange(256) + np.iinfo(dtype).min
    pairs = np.array(list(itertools.product(every[[0, 1, 127, 128, 129, 255]], repeat=2))).ravel()
    a, b = (pairs, every) if "is" in values else (every, pairs)
    design = design_for((len(a), 1, len(b)), dtype, device, stage, values)
    run = design.simulate(a=a[:, None], b=b[None], fidelity="rtl")
    np.testing.assert_array_equal(run.output, np.outer(a, b))


def test_the_output_stage_rounds_halves_up_and_saturates():
    sums = [-(2**31), -129, 127, 128, 383, 384, 127 * 256 + 127, 127 * 256 + 128, 2**31 - 1]
    design = design_for((1, 1, len(sums)), *DESIGNS[-1])
    for fidelity in ("sim", "rtl"):
        run = design.simulate(a=[[0]], b=[[0] * len(sums)], bias=sums, fidelity=fidelity)
        assert run.output.tolist() == [[0, 0, 0, 1, 1, 2, 127, 127, 127]]


@pytest.mark.parametrize("stage", [{"shift": 0}, {"shift": 30}, {"scale": 0.37}, {"scale": 3e-9}])
def test_the_output_stage_scales_at_both_ends_of_its_range(stage):
    sums = np.array([-(2**31), -300, -128, -3, 0, 4, 127, 300, 2**31 - 1])
    design = gemm(1, 1, len(sums), stage=stage).design(**TINY | {"rows": 1, "cols": 1})
    exact = np.clip(sums * (stage.get("scale") or 2.0 ** -stage["shift"]), -128, 127)
    for fidelity in ("sim", "rtl"):
        run = design.simulate(a=[[0]], b=[[0] * len(sums)], bias=sums, fidelity=fidelity)
        assert run.output.tolist() == [np.rint(exact).tolist()]


def test_packing_halves_the_textbooks_dsp_cycles():
    space = {"rows": 16, "cols": 16, "pack": 2}
    design = gemm(197, 64, 197, memory="ideal", space=space).pick("latency_us")
    assert design.evaluate()["dsp"] * design.evaluate("sim")["cycles"] <= 256 * 12_635 / 2


def test_never_slower_than_scale_sims_array():
    runs = Path(__file__).parents[3] / "shared/data/scalesim_cycles.csv"
    if not runs.exists():
        pytest.skip("needs SCALE-Sim's runs in ../shared")
    for run in pd.read_csv(runs).query("total_cycles > 2000").itertuples():
        space = {"rows": run.array_rows, "cols": run.array_cols, "dataflow": run.dataflow}
        problem = gemm(
            run.M, run.K, run.N, device="alveo-u50", memory="ideal", space=space, minimize="cycles"
        )
        assert problem.pick().evaluate("sim")["cycles"] <= run.total_cycles, run


def test_fill_and_drain_overlap_the_next_tile():
    space = {"rows": 16, "cols": 16, "bus_bits": 128, "dataflow": "os", "pack": 1}
    problem = gemm(197, 64, 197, memory="ideal", space=space)
    assert 10_816 < problem.pick("latency_us").evaluate("rtl")["cycles"] <= 11_400


def test_rtl_timeline_shows_the_bus():
    run = gemm().design(**TINY).simulate(fidelity="rtl")
    ends = run.timeline.groupby("stage")["end"].max()
    assert ends["load"] < ends["store"] == run.cycles - 40 + 1  # the last response takes 40
