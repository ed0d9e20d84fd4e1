import shutil
from pathlib import Path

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
        (lambda: aie(8, 8, 8, "uint8"), "signed; int9 holds every uint8"),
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


@pytest.mark.parametrize(("device", "dtype"), [pair for pair in TYPES if "int" in pair[1]])
@pytest.mark.parametrize("k", [1, 2, 65_535])
def test_by_default_the_largest_sum_never_wraps(device, dtype, k):
    if (device, dtype) == ("ve2802", "int32") and k > 1:
        dtype = {2: "int31", 65_535: "int24"}[k]
    problem, least = aie(1, k, 1, dtype, device), -(2 ** (int(dtype[3:]) - 1))
    for mmul in problem.task.space.values["mmul"]:
        run = problem.design(mmul=mmul).simulate(a=[[least] * k], b=[[least]] * k)
        assert run.output.item() == min(k * least**2, 2**31 - 1)


@pytest.mark.parametrize(("k", "widest"), [(2, 31), (63, 29), (64, 29), (128, 28), (65_535, 24)])
def test_a_workload_that_could_wrap_is_refused_with_the_widest_that_cannot(k, widest, tmp_path):
    assert k * 4 ** (widest - 1) < 2**63 <= k * 4**widest
    for bits in (32, widest + 1):
        problem, least = aie(1, k, 1, f"int{bits}", "ve2802"), -(2 ** (bits - 1))
        design, advice = problem.design(), f"workload.dtype: .* Write `dtype: int{widest}`"
        with pytest.raises(dse.SpecError, match=advice):
            problem.search()
        with pytest.raises(dse.SpecError, match=advice):
            design.export(tmp_path)
        with pytest.raises(dse.SpecError, match=advice):
            design.simulate(a=[[least] * k], b=[[least]] * k)
        assert design.simulate(a=[[3] * k], b=[[-2]] * k).output.item() == -6 * k
        assert "It has no export" in problem._repr_html_()
    assert not any(tmp_path.iterdir())
    with pytest.raises(dse.SpecError, match=f"does not fit int{widest}"):
        aie(1, k, 1, f"int{widest}", "ve2802").design().simulate(a=[[least] * k], b=[[1]] * k)


def test_narrow_accumulators_serve_only_where_they_are_right(tmp_path):
    problem = aie(8, 8, 8, device="ve2802")
    assert "4x2x8" not in problem.task.space.values["mmul"]
    both = problem.replace(space={"mmul": ["4x2x8", "4x4x4"]}, search={"trials": 10})
    assert set(both.search().front["mmul"]) == {"4x4x4"}
    assert problem.design(mmul="4x2x8").misses() == ["spare_bits >= 0 (by default), with -3"]
    with pytest.raises(dse.SpecError, match=r"`dtype: int14` if .* or else `mmul: 4x4x4`"):
        problem.design(mmul="4x2x8").export(tmp_path)
    for right in ({"dtype": "int14"}, {"overflow": "wrap"}):
        assert "4x2x8" in aie(8, 8, 8, device="ve2802", **right).task.space.values["mmul"]


def test_a_stored_result_that_could_wrap_still_opens(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("wrapping_results.zip"), tmp_path)
    for name in ("int32", "int16"):
        result = dse.open(tmp_path / name)
        assert len(result.trials) == 2
        assert result.pick().simulate().cycles == result.pick().metrics["cycles"]
        assert "It has no export" in result.pick()._repr_html_()


@pytest.mark.parametrize(("device", "is_emulated"), [("vc1902", False), ("ve2802", True)])
def test_emulated_float32_is_built_at_full_accuracy(device, is_emulated, tmp_path):
    makefile = aie(4, 8, 4, "float32", device).design().export(tmp_path) / "Makefile"
    assert ("--aie.float-accuracy=safe" in makefile.read_text()) == is_emulated


def test_bf16_keeps_eight_bits():
    a, b = np.random.default_rng(0).normal(size=(2, 32, 32))
    problem = aie(32, 32, 32, "bfloat16", "ve2802", out_dtype="bf16")
    output = problem.design().simulate(a=a, b=b).output
    np.testing.assert_allclose(output, a @ b, atol=0.15)
    assert not (output.view(np.uint32) & 0xFFFF).any()
