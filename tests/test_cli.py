import json
import subprocess
import sys

import pytest
from helpers import SMALL_SPEC, TINY


@pytest.fixture(autouse=True)
def spec(tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL_SPEC)
    return tmp_path / "s.yaml"


def test_run_searches_exports_and_verifies(cli, spec, tmp_path):
    spec.write_text(f"kernel: gemm\ndevice: kv260\nworkload: {{m: 9, k: 9, n: 9}}\nspace: {TINY}")
    done = cli("run", "s.yaml")
    assert done.returncode == 0
    assert "Pareto front" in done.stdout
    assert "equals NumPy's" in done.stdout
    assert "trials:" in done.stderr
    folder = tmp_path / "results/s"
    assert {"spec.yaml", "study.log", "trials.csv", "front.csv"} <= {
        p.name for p in folder.iterdir()
    }

    assert "The verilog export passed" in (folder / "report.html").read_text()

    assert cli("export", folder, "--target", "verilog", "--out", "x").returncode == 0
    assert (tmp_path / "x/design.json").read_text() == (
        folder / "export/verilog/design.json"
    ).read_text()
    assert cli("verify", "x").returncode == 0
    (tmp_path / "x/rtl/gemm_pe.sv").unlink()
    assert cli("verify", "x").returncode == 1


def test_run_goes_on_past_a_failure_and_sums_up(cli, tmp_path):
    (tmp_path / "bad.yaml").write_text("kernel: gem")
    (tmp_path / "tight.yaml").write_text(SMALL_SPEC + "constraints: ['dsp < 1']")
    done = cli("run", "bad.yaml", "tight.yaml", "s.yaml")
    assert done.returncode == 2
    summary = [line.split()[:2] for line in done.stdout.partition("All specs")[2].splitlines()]
    assert [row for row in summary if row and row[0].endswith(".yaml")] == [
        ["bad.yaml", "failed"],
        ["tight.yaml", "failed"],
        ["s.yaml", "searched"],
    ]
    assert (tmp_path / "results/s/report.html").exists()


def test_eval_prints_json(cli):
    found = json.loads(
        cli("eval", "s.yaml", "--set", "rows=5", "--fidelity", "sim", "--json").stdout
    )
    assert found["params"]["rows"] == 5
    assert found["metrics"]["dsp"] == 5 * found["params"]["cols"]
    assert (found["fidelity"]["cycles"], found["fidelity"]["dsp"]) == ("sim", "model")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("run missing.yaml", 2, "missing.yaml: cannot be read"),
        ("run s.yaml --out s.yaml", 2, "Not a directory"),
        ("run s.yaml other/s.yaml", 2, "would share results/s"),
        ("eval s.yaml --set row=3", 2, "did you mean 'rows'"),
        ("eval s.yaml --set rows", 2, "NAME=VALUE"),
        ("eval s.yaml --fidelity fpga", 2, "unknown gemm fidelity"),
        ("eval s.yaml --set bus_bits=512", 1, "128-bit memory port"),
        ("export s.yaml --target vhdl --out x", 2, "choose from verilog"),
        ("verify .", 2, "no design.json"),
        ("init gem", 2, "did you mean 'gemm'"),
    ],
)
def test_failures_give_one_message_and_a_status(cli, arguments, status, message):
    done = cli(*arguments.split())
    assert done.returncode == status
    assert message in done.stderr
    assert done.stderr.count("error:") == 1


def test_nothing_feasible_is_status_1(cli, spec):
    spec.write_text(SMALL_SPEC + "constraints: ['dsp < 1']")
    done = cli("run", "s.yaml")
    assert done.returncode == 1
    assert "dsp < 1: rules out" in done.stderr


def test_list_names_everything(cli):
    listed = cli("list").stdout
    assert all(word in listed for word in ("gemm", "tile_k", "dram_bytes", "ecp5-85f"))


def test_help_imports_nothing_heavy():
    code = "import sys, dse.cli; print({'numpy', 'pydantic', 'optuna'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
