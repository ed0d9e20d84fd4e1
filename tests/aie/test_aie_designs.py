import numpy as np
import pytest
from arrays import TYPES, aie, grid

import dse


@pytest.mark.parametrize(("device", "dtype"), TYPES)
@pytest.mark.parametrize("sizes", [(1, 1, 1), (37, 300, 21), (1000, 20_000, 3)])
def test_the_default_design_can_be_placed(device, dtype, sizes):
    assert aie(*sizes, dtype, device).design().feasible


@pytest.mark.parametrize(
    ("params", "missed"),
    [
        (grid(1, 1, 1, (64, 256, 8)), "tile_bytes"),
        (grid(1, 51, 1, (8, 8, 8)), "columns"),
        (grid(9, 26, 1, (8, 8, 8)), "columns"),
        (grid(21, 1, 20, (8, 8, 8)), "aie_tiles"),
        (grid(10, 8, 2, (8, 8, 8)) | {"distribution": "private"}, "channels_in"),
        (grid(11, 1, 11, (8, 8, 8)) | {"plio_bits": 128}, "channels_out"),
    ],
)
def test_a_design_that_cannot_be_placed_says_why(params, missed, tmp_path):
    design = aie(64, 512, 64).design(**params)
    assert any(miss.startswith(missed) for miss in design.misses())
    with pytest.raises(dse.Infeasible, match="cannot be placed"):
        design.export(tmp_path)


@pytest.mark.parametrize(
    ("device", "params", "cause"),
    [
        ("2ve3858", {"mmul": "4x4x4"}, "must be one of 4x4x8, 2x4x8"),
        ("vc1902", {"tile_m": 6, "mmul": "4x4x4"}, "tile_m must be a multiple"),
        ("vc1902", {"mmul": "4x4x8", "blocking": "2x2"}, "registers"),
        ("vc1902", {"distribution": "broadcast", "grid_k": 2, "tile_k": 8}, "deadlock"),
    ],
)
def test_an_illegal_structure_is_refused(device, params, cause):
    with pytest.raises(dse.Infeasible, match=cause):
        aie(64, 64, 64, device=device).design(**params)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: aie(8, 8, 8, "bf16"), "vc1902 has int8, int16, int32, float32, but not bf16"),
        (lambda: aie(8, 8, 8, out_dtype="bf16"), "out_dtype: int16 gives int32"),
        (lambda: aie(8, 8, 8, "float32", shift=2), "shift: applies to integers"),
        (lambda: aie(8, 8, 8, device="kv260"), "needs an AI Engine array"),
        (lambda: aie(8, 8, 8).replace(kernel="gemm"), "needs an FPGA"),
        (lambda: aie(8, 8, 8).replace(memory={"latency": 9}), "only streams"),
        (lambda: aie(8, 8, 8).design().evaluate("rtl"), "rtl fidelity does not apply to aie"),
        (lambda: aie(8, 8, 8).design().evaluate("synth"), "which has model, sim"),
        (lambda: aie(8, 8, 8).design().export("x", "verilog"), "which has adf"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(dse.SpecError, match=message):
        mistake()


def test_an_array_of_the_users_own():
    device = {"part": "xcve2302", "family": "AIE-ML", "columns": 17, "rows": 2}
    problem = aie(64, 64, 64, device=device | {"pl_start": 0, "pl_columns": 12})
    assert problem.design(**grid(2, 8, 2)).feasible
    assert not problem.design(**grid(2, 9, 2)).feasible
    assert dse.Problem(**problem.spec).spec == problem.spec


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32"])
@pytest.mark.parametrize("rounding", ["floor", "half_up", "half_even"])
def test_results_are_rounded_and_saturated(dtype, rounding):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    a, b = (rng.integers(limits.min, limits.max, s) for s in ((9, 40), (40, 7)))
    a[0], b[:, 0], a[1:4], b[:, 1:4] = limits.min, limits.min, a[1:4] % 3 - 1, b[:, 1:4] % 3
    problem = aie(9, 40, 7, dtype, out_dtype="int16", shift=2, rounding=rounding)
    exact = (a.astype(object) @ b.astype(object)).clip(-(2**40), 2**40).astype(float) / 4
    rounded = {
        "floor": np.floor(exact),
        "half_up": np.floor(exact + 0.5),
        "half_even": exact.round(),
    }
    output = problem.design().simulate(a=a, b=b).output
    np.testing.assert_array_equal(output, rounded[rounding].clip(-32768, 32767))
    assert output[0, 0] == 32767


def test_narrow_accumulators_are_never_chosen_and_wrap_aloud_if_asked_for(caplog):
    problem, full = aie(8, 8, 8, device="ve2802"), np.full((8, 8), -32768)
    assert "4x2x8" not in problem.task.space.values["mmul"]
    assert (problem.design().simulate(a=full, b=full).output == 2**31 - 1).all()
    assert not caplog.text
    assert (problem.design(mmul="4x2x8").simulate(a=full, b=full).output == 0).all()
    assert "32-bit accumulators" in caplog.text


def test_bf16_keeps_eight_bits():
    a, b = np.random.default_rng(0).normal(size=(2, 32, 32))
    problem = aie(32, 32, 32, "bfloat16", "ve2802", out_dtype="bf16")
    output = problem.design().simulate(a=a, b=b).output
    np.testing.assert_allclose(output, a @ b, atol=0.15)
    assert not (output.view(np.uint32) & 0xFFFF).any()
