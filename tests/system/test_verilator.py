import subprocess

import numpy as np
import pytest
from designs import KERNELS, random_design
from helpers import TINY, gemm, log_uniform

pytestmark = pytest.mark.system


def make(folder, *target):
    return subprocess.run(["make", *target], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("seed", range(24))
def test_exports_lint_clean(need, seed, tmp_path):
    need("verilator")
    rng = np.random.default_rng(seed)
    device = ("alveo-u50", "ecp5-85f", "kv260")[seed % 3]
    dtype = ("int8", "uint8", "int16", "uint16")[seed % 4]
    pack = 2 if "8" in dtype and seed % 3 != 1 else 1
    design = gemm(4, 4, 4, dtype, device, rng.choice([None, {"shift": 3}, {"scale": 0.1}])).design(
        dataflow=("os", "ws", "is")[seed // 8],
        pack=pack,
        rows=log_uniform(rng, 1, 20),
        cols=pack * log_uniform(rng, 1, 12),
        **{f"tile_{axis}": log_uniform(rng, 1, 70 if seed % 5 else 8000) for axis in "mkn"},
        bus_bits=32 << rng.integers(5 if device == "alveo-u50" else 3),
        double_buffer=bool(rng.integers(2)),
    )
    done = make(design.export(tmp_path), "lint")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("seed", range(20, 38))
@pytest.mark.parametrize("kernel", KERNELS)
def test_random_designs_lint_clean_and_some_run(need, kernel, seed, tmp_path):
    need("verilator")
    folder = random_design(kernel, seed, tmp_path).export(tmp_path / "export", "verilog")
    done = make(folder, "lint", *["test"] * (seed < 23))
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_testbench_runs_alone_and_can_fail(need, tmp_path):
    need("verilator")
    design = gemm().design(**TINY)
    folder = design.export(tmp_path / "my 'export'")
    done = make(folder)
    assert f"PASS workload: {design.evaluate('sim')['cycles']} cycles" in done.stdout, done.stderr
    assert done.returncode == 0
    pe = folder / "rtl/gemm_pe.sv"
    pe.write_text(pe.read_text().replace("+ addend", "- addend"))
    done = make(folder)
    assert done.returncode != 0
    assert "wrong output" in done.stdout


def test_the_vivado_script_is_tcl_that_names_real_files(need, tmp_path):
    """Stand-ins for Vivado's commands show only this, not that Vivado accepts the design."""
    folder = gemm().design(**TINY).export(tmp_path / "a $b [c]")
    (tmp_path / "check.tcl").write_text(
        "proc unknown {command args} {\n"
        "  if {[string match read_* $command]} {puts [file exists [lindex $args end 0]]}\n"
        "}\nsource [lindex $argv 0]"
    )
    command = [need("tclsh"), tmp_path / "check.tcl", folder / "scripts/vivado.tcl"]
    found = subprocess.check_output(command, text=True).split()
    assert found == ["1"] * (len(list(folder.glob("rtl/*.sv"))) + 1)
