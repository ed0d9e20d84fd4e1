import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from arrays import aie, grid

import dse
from dse.export.folder import read_manifest
from dse.tools.adf import run_graph, stand_in

WIDE = grid(2, 3, 2, (8, 8, 16))
DESIGNS = {
    "passes along every axis": (aie(37, 70, 41, out_dtype="int16", shift=3), WIDE),
    "broadcast": (
        aie(21, 24, 30, "int8", "ve2802", out_dtype="int8", shift=4, rounding="half_even"),
        WIDE | {"distribution": "broadcast", "plio_bits": 128},
    ),
    "80-bit sums": (
        aie(9, 30, 11, "int32", shift=7, rounding="half_up"),
        grid(2, 2, 1, (4, 4, 4)) | {"distribution": "private", "plio_bits": 32},
    ),
    "wrapping": (aie(9, 33, 20, "int16", "2ve3858", overflow="wrap"), {"double_buffer": False}),
    "bf16": (aie(20, 50, 9, "bf16", "ve2802", out_dtype="bf16"), grid(2, 2, 1, (8, 8, 8))),
    "float32": (aie(9, 20, 9, "float32"), grid(1, 2, 2, (8, 4, 4))),
    "buffers upstream, on both kinds of row": (aie(64, 96, 128), grid(2, 2, 13, (32, 48, 64))),
    "buffers above and upstream": (aie(32, 512, 32), grid(1, 2, 2, (32, 256, 28))),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_export_computes_the_product(name, tmp_path):
    problem, params = DESIGNS[name]
    verification = dse.verify(problem.design(**params).export(tmp_path / "it's here"))
    assert [check.name for check in verification.checks] == ["workload", "extremes", "ragged"]
    assert "does not show that Vitis accepts the code" in repr(verification)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    problem, params = DESIGNS["passes along every axis"]
    return problem.design(**params).export(tmp_path_factory.mktemp("adf"))


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("src/config.h", "mode::saturate", "mode::none", "but the golden is"),
        ("src/config.h", "<4, 4, 4,", "<4, 8, 4,", "no mmul of this shape"),
        ("src/graph.h", r"tile\((\d+), (\d+)\)", r"tile(\2, \1)", "off the array"),
        ("src/graph.h", r"(place\(k_0_0_0, adf::tile\(\d+), 0", r"\1, 5", "no cascade runs"),
        ("src/graph.h", r"\{64\}", "{32}", "outside the kernel's buffers"),
        ("src/graph.h", r"(out\[0\]\) = )\{128\}", r"\1{256}", "not filled"),
        ("src/graph.h", r"(heap_size\(kernel\) = )\d+", r"\g<1>64", "does not fit its heap"),
        ("src/kernels.cpp", r"\(b \+ j", "(b + 1 + j", "misaligned"),
        ("cases/ragged/golden/c_1_1.txt", r"\A", "1", "c_1_1.txt"),
        ("cases/workload/data/a_0_0.txt", r"\A", "1 ", "line 1: it is not one word"),
    ],
)
def test_a_fault_is_caught(exported, tmp_path, file, old, new, cause):
    path = shutil.copytree(exported, tmp_path / "copy") / file
    path.write_text(re.sub(old, new, path.read_text()))
    with pytest.raises(dse.Mismatch, match=cause):
        dse.verify(tmp_path / "copy")


def test_a_large_export_has_one_case_of_two_rounds():
    design = aie(4096, 4096, 4096, "bf16", "ve2802").design(**grid(1, 1, 2, (64, 256, 64)))
    (case,) = design.task.kernel.cases(design.params)
    assert (case.iterations, case.absolute) == (2 * 16, 0)


def test_the_cases_have_sums_that_tie_when_rounded():
    goldens = []
    for rounding in ("half_up", "half_even"):
        design = aie(16, 64, 16, out_dtype="int16", shift=20, rounding=rounding).design()
        goldens.append(design.task.kernel.cases(design.params)[1].golden["c_0_0"])
    assert (goldens[0] != goldens[1]).any()


def test_the_exports_scripts_run_the_users_matrices(exported, tmp_path):
    def script(name, *arguments):
        command = [sys.executable, exported / name, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    rng, manifest = np.random.default_rng(1), read_manifest(exported)
    a, b = rng.integers(-300, 300, (37, 70)), rng.integers(-300, 300, (70, 41))
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    script("streams.py", "pack", "a.npy", "b.npy", "data")
    sources = {name: (exported / name).read_bytes() for name in manifest["files"]}
    assert not run_graph(stand_in(sources, manifest["device"]), exported, tmp_path, tmp_path)
    stamped = shutil.copytree(exported / "cases/workload/golden", tmp_path / "stamped")
    for file in stamped.iterdir():
        file.write_text("T 512 ns\n" + file.read_text().replace("\n", " \nT 9 us\nTLAST\n"))
    script("streams.py", "unpack", ".", "c.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), (a @ b >> 3).clip(-32768, 32767))
    assert script("compare.py", exported / "cases/workload/golden", stamped).stdout == "PASS\n"
    assert script("compare.py", exported / "cases/workload/golden", ".").returncode == 1


def test_the_array_view_shows_every_kernel_and_plio():
    problem, params = DESIGNS["passes along every axis"]
    traces = {trace.name: trace for trace in dse.plot.view(problem.design(**params), "array").data}
    assert [len(traces[name].x) for name in ("kernel", "PLIO in", "PLIO out")] == [12, 12, 4]
    assert 0.9 < max(traces["kernel"].marker.color) <= 1
