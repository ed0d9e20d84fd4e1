"""Random specs: Python's own numbers against `sim` against the exported graph.

`pytest` runs a few seeds, and `python test_aie_differential.py FIRST LAST` as many as you like.
"""

import math
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from arrays import TYPES, aie
from ml_dtypes import bfloat16

import dse
from dse.export.compare import read_values
from dse.kernels.aie.architecture import GENERATIONS
from dse.kernels.aie.streams import unpack_output

ROUNDINGS = {
    "floor": math.floor,
    "half_up": lambda value: math.floor(value + Fraction(1, 2)),
    "half_even": round,
}


def one_of(rng, *options):
    return options[rng.integers(len(options))]


def random_workload(rng, operand):
    workload = {axis: int(rng.integers(1, one_of(rng, 4, 20, 40))) for axis in "mkn"}
    if rng.random() < 0.15:
        workload = {"m": 3, "k": one_of(rng, 1024, 8191, 65_535), "n": 2}
    if "int" not in operand:
        return workload | {"dtype": operand, "out_dtype": one_of(rng, operand, "float32")}
    full = int(operand[3:])
    bits = one_of(rng, full, int(rng.integers({8: 2, 16: 9, 32: 17}[full], full)))
    return workload | {
        "dtype": f"int{bits}",
        "out_dtype": one_of(rng, *["int32", "int16", "int8"][: 2 if full == 32 else 3]),
        "shift": int(min(one_of(rng, 0, 1, rng.integers(2 * bits), rng.integers(60)), 59)),
        "rounding": one_of(rng, *ROUNDINGS),
        "overflow": one_of(rng, "saturate", "saturate", "wrap"),
    }


def random_matrix(rng, shape, dtype):
    if "int" not in dtype:
        values = one_of(rng, rng.normal(size=shape), np.full(shape, 0.1))
        scaled = (values * 10.0 ** rng.integers(-9, 9)).astype(np.float32)
        return scaled.astype(bfloat16).astype(np.float32) if dtype == "bf16" else scaled
    half = 2 ** (int(dtype[3:]) - 1)
    ends = rng.choice([-half, half - 1, -1, 0, 1, half // 2], shape)
    values = one_of(rng, ends, rng.integers(-half, half, shape), rng.integers(-2, 2, shape))
    values[0], values[:, 0] = -half, -half
    return values


def random_design(rng, problem, operand):
    """With any legal mmul, searched or not."""
    shapes = GENERATIONS[problem.task.platform.device.family].shapes[operand]
    for _ in range(200):
        params = {
            "mmul": one_of(rng, *shapes),
            "blocking": one_of(rng, "1x1", "1x2", "2x1", "2x2"),
            "distribution": one_of(rng, "sliced", "private", "broadcast"),
            "double_buffer": one_of(rng, False, True),
            "plio_bits": one_of(rng, 32, 64, 128),
        }
        for axis in "mkn":
            params[f"grid_{axis}"] = one_of(rng, 1, 1, 2, 3, 5)
            params[f"tile_{axis}"] = getattr(shapes[params["mmul"]], axis) * one_of(rng, 1, 2, 3, 4)
        try:
            if (design := problem.design(**params)).feasible:
                return design
        except dse.Infeasible:
            continue
    raise AssertionError(f"no design for {problem}")


def exact_result(total, w):
    half = 2 ** (int(w["out_dtype"][3:]) - 1)
    value = ROUNDINGS[w["rounding"]](Fraction(total, 2 ** w["shift"]))
    if w["overflow"] == "wrap":
        return (value + half) % (2 * half) - half
    return min(max(value, -half), half - 1)


def check(seed, folder, *, graph):
    rng = np.random.default_rng(seed)
    device, operand = TYPES[seed % len(TYPES)]
    w = random_workload(rng, operand)
    a, b = (random_matrix(rng, (w[x], w[y]), w["dtype"]) for x, y in ("mk", "kn"))
    np.savez(folder / "data.npz", a=a, b=b)
    design = random_design(rng, aie(**w, device=device, data=folder / "data.npz"), operand)
    sums = a.astype(object) @ b.astype(object)
    if design.evaluate().get("spare_bits", 0) < 0:
        assert sums[0, 0] >= 2**63, "it is refused, though no sum wraps"
        for refused in (design.simulate, lambda: design.export(folder / "adf")):
            with pytest.raises(dse.SpecError, match="would wrap"):
                refused()
        return
    outputs = [design.simulate().output]
    if graph:
        dse.verify(design.export(folder / "adf"))  # the graph gives the golden files
        files = (folder / "adf/cases/workload/golden").glob("c_*.txt")
        streams = {file.stem: np.array(read_values(file)) for file in files}
        outputs.append(unpack_output(design.params, streams, w["m"], w["n"]))
    for output in outputs:
        if "int" in operand:
            assert output.tolist() == [[exact_result(s, w) for s in row] for row in sums], design
        else:
            slack = (np.abs(a) @ np.abs(b)).max() * w["k"] * 2.0**-23
            step = 2.0**-8 if w["out_dtype"] == "bf16" else 0
            np.testing.assert_allclose(output, sums.astype(float), step, slack)


def test_sim_is_exact(tmp_path):
    for seed in range(60):
        check(seed, tmp_path, graph=False)


@pytest.mark.parametrize("seed", [5, 6])
def test_the_graph_is_exact(seed, tmp_path):
    check(seed, tmp_path, graph=True)


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        print(seed, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            check(seed, Path(scratch), graph=True)
