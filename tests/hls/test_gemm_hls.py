"""The `hls` target, on the GEMM."""

import os
from pathlib import Path

import pytest
from concurrently import run_concurrently
from helpers import TINY, gemm

import dse


@pytest.fixture
def export(tmp_path):
    return gemm().design(**TINY).export(tmp_path / "it's naïve", "hls")


@pytest.mark.parametrize(
    ("dtype", "stage", "changes"),
    [
        ("int8", {"scale": 0.004, "relu": True}, {"dataflow": "is", "cols": 6, "pack": 2}),
        ("uint16", None, {"dataflow": "ws", "double_buffer": False}),
        ("int8", {"shift": 9}, {"pack": 2, "bus_bits": 128}),
    ],
)
def test_it_gives_numpys_bits_and_cannot_deadlock(dtype, stage, changes, tmp_path):
    design = gemm(30, 41, 19, dtype, stage=stage).design(**TINY | changes)
    done = run_concurrently(design.export(tmp_path / "hls", "hls"), tmp_path / "run")
    assert done.stdout.count("PASS") == 5, done.stderr


def test_verify_says_what_is_unverified_and_fails_on_one_bit(export):
    assert "II, cycles and resources of the HLS build are unverified" in str(dse.verify(export))
    golden = export / "tb/vectors/edges/c.expected"
    golden.write_bytes(bytes([golden.read_bytes()[0] ^ 1]) + golden.read_bytes()[1:])
    with pytest.raises(dse.Mismatch, match="case edges: wrong output: byte 0 of c"):
        dse.verify(export)


@pytest.mark.parametrize(("more", "message"), [("+ 1", "leftover data"), ("- 1", "while empty")])
def test_a_stream_that_is_not_read_exactly_fails(export, more, message):
    path, old = export / "src/gemm.hpp", "(kOs ? kRows : 1)"
    text = path.read_text().replace(old, f"{old} {more}")
    path.write_text(text.replace("if (array.cycle", "if ((left == 1) | array.cycle"))
    with pytest.raises(dse.Mismatch, match=message):
        dse.verify(export)


@pytest.mark.parametrize("target", ["hls", "verilog"])
def test_the_readme_says_when_figures_are_calibrated(target, tmp_path):
    for calibration in (None, Path(__file__).parents[1] / "stored/calibration.json"):
        folder = gemm(calibration=calibration).design(**TINY).export(tmp_path, target)
        assert ("are calibrated to" in (folder / "README.md").read_text()) == bool(calibration)


def test_vitis_is_run_only_if_it_is_there(export, tmp_path, monkeypatch):
    """A stand-in shows how it is called, and nothing about Vitis."""
    with pytest.raises(dse.SpecError, match="neither vitis-run nor vitis_hls"):
        dse.verify(export, vitis=True)
    (tmp_path / "vitis-run").write_text('#!/bin/sh\necho "error: $@"; exit 1')
    (tmp_path / "vitis-run").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(dse.ToolError, match=r"--mode hls --tcl scripts/hls\.tcl"):
        dse.verify(export, vitis=True)
