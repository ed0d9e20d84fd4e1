"""The core file, through FuseSoC; and the IP script, through Tcl with Vivado's commands logged."""

import os
import subprocess
import sys

import pytest
from heads import softmax
from helpers import TINY, gemm

pytestmark = pytest.mark.system

DESIGNS = {
    "gemm": lambda: gemm().design(**TINY),
    "softmax": lambda: softmax("stream", rows=2, length=5).design(lanes=1),
}
FOLDER = "a naïve 'folder' [$x]"


def fusesoc(folder, target, top):
    home = folder.parent
    command = [sys.executable, "-m", "fusesoc.main", "--cores-root", ".", "run"]
    command += ["--build-root", home / "build", "--target", target, top]
    private = {f"XDG_{kind}_HOME": str(home) for kind in ("CACHE", "CONFIG", "DATA")}
    return subprocess.run(
        command, cwd=folder, env=os.environ | private, capture_output=True, text=True
    )


@pytest.mark.parametrize("kernel", DESIGNS)
def test_fusesoc_lints_and_simulates_and_can_fail(need, tmp_path, kernel):
    need("verilator")
    design, top = DESIGNS[kernel](), f"{kernel}_top"
    folder = design.export(tmp_path / FOLDER)
    for target in ("lint", "sim"):
        done = fusesoc(folder, target, top)
        assert done.returncode == 0, done.stdout + done.stderr
    assert f"PASS workload: {design.evaluate('sim')['cycles']} cycles" in done.stdout
    golden = folder / "tb/vectors/workload/expected.bin"
    golden.write_bytes(bytes(golden.stat().st_size))
    done = fusesoc(folder, "sim", top)
    assert done.returncode != 0
    assert "FAIL workload: wrong output" in done.stdout


LOGGED = r"""
proc unknown {args} {puts [join $args \t]; return [lindex $args 1]}
proc add_files {flag files} {foreach file $files {puts "source\t[file size $file]"}}
source [lindex $argv 0]
"""


@pytest.mark.parametrize("kernel", DESIGNS)
def test_the_ip_script_names_files_and_buses_that_exist(need, tmp_path, kernel):
    folder = DESIGNS[kernel]().export(tmp_path / FOLDER)
    (tmp_path / "logged.tcl").write_text(LOGGED)
    command = [need("tclsh"), "logged.tcl", folder / "scripts/package_ip.tcl"]
    utf8 = os.environ | {"LC_ALL": "C.UTF-8"}
    log = subprocess.check_output(command, cwd=tmp_path, env=utf8, text=True)
    calls = [line.split("\t") for line in log.splitlines()]
    sources = [folder / name for name in (folder / "rtl/files.f").read_text().split()]
    sizes = [int(call[1]) for call in calls if call[0] == "source"]
    assert sizes == [source.stat().st_size for source in sources]
    buses = [call[2] for call in calls if call[0] == "ipx::associate_bus_interfaces"]
    assert len(buses) == 2
    assert all(f" {bus}_" in sources[-1].read_text() for bus in buses)
    offsets = [call[2:] for call in calls if call[:2] == ["set_property", "address_offset"]]
    readme = (folder / "README.md").read_text().replace("`", "")
    assert len(offsets) == readme.count("| 0x")
    assert all(f"| {offset} | {name} |" in readme for offset, name in offsets)
