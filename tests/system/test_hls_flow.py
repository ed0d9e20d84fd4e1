"""The HLS export's host and scripts. No Vitis and no card is here."""

import os
import subprocess

import numpy as np
import pytest
from grids import stencil
from helpers import TINY, gemm

pytestmark = pytest.mark.system

DESIGNS = {
    "memory": lambda: gemm(stage={"shift": 8}).design(**TINY),
    "stream": lambda: stencil([6, 9], interface="stream").design(par=3),
}


def run(folder, *command, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def host(folder, use_fpga):
    for step in (["-B", "build", f"-DUSE_FPGA={use_fpga}"], ["--build", "build"]):
        done = run(folder, "cmake", *step)
        assert done.returncode == 0, done.stdout + done.stderr
    return folder / "build/host"


@pytest.mark.parametrize("shell", DESIGNS)
def test_the_host_runs_on_the_cpu_and_builds_for_xrt(need, shell, tmp_path):
    need("cmake")
    folder = DESIGNS[shell]().export(tmp_path / "it's naïve", "hls")
    assert "PASS" in run(folder, host(folder, "OFF"), "tb/vectors/workload").stdout
    [output] = folder.glob("tb/vectors/workload/*.out")
    assert np.fromfile(output, np.uint8).any()
    assert "usage: host XCLBIN" in run(folder, host(folder, "ON")).stderr
    assert "PASS tb/vectors/extremes" in run(folder, "make").stdout


@pytest.mark.parametrize("shell", DESIGNS)
def test_the_link_names_a_platform_and_each_kernel(need, shell, tmp_path):
    folder = DESIGNS[shell]().export(tmp_path, "hls")
    assert "set PLATFORM" in run(folder, need("make"), "-n", "xclbin").stderr
    commands = run(folder, "make", "-n", "xclbin", "PLATFORM=u50").stdout
    assert commands.count("--compile") == {"memory": 1, "stream": 3}[shell]
    assert commands.count("--link") == 1


def test_the_script_is_tcl_that_takes_steps_and_refuses_odd_paths(need, tmp_path):
    (tmp_path / "stand_in.tcl").write_text(
        "proc add_files args {puts [file exists [lsearch -inline -not $args -*]]}\n"
        "proc unknown {command args} {puts $command}\nsource [lindex $argv 0]"
    )

    def source(name):
        script = DESIGNS["memory"]().export(tmp_path / name, "hls") / "scripts/hls.tcl"
        steps = os.environ | {"STEPS": "csim export"}
        return run(tmp_path, need("tclsh"), "stand_in.tcl", script, env=steps)

    words = source("plain").stdout.split()
    assert words[2:5] == ["1"] * 3
    assert [word for word in words if word.endswith("_design")] == ["csim_design", "export_design"]
    assert "which holds ' '" in source("a b").stderr
