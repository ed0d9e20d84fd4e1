"""The stencil's HLS against the reference, in C simulation and with bounded streams."""

import numpy as np
import pytest
from concurrently import run_concurrently
from grids import stencil

import dse


def mixed(w, index):
    entry = np.take([3, -9, 4, 1, 77], w[1, 1] % 5)
    return np.maximum(w[0, 2] >> 2, -w[2, 0]) + 0.3 * entry + 3 * index[0] - index[1]


def test_engines_and_passes_need_their_queues_and_no_more(tmp_path):
    """Its cells are wider than the bus, and its first pass skips a core."""
    types = {"dtype": "int8", "out_dtype": "int40"}
    problem = stencil([7, 9], mixed, boundary=["reflect", "periodic"], steps=5, **types)
    design = problem.design(par=3, row_par=2, tile_rows=2, tile_cols=4, chain=2, bus_bits=32)
    folder = design.export(tmp_path / "export", target="hls")
    run = run_concurrently(folder, tmp_path / "whole")
    assert (run.returncode, run.stderr) == (0, "")

    engine = folder / "src/stencil.hpp"
    engine.write_text(engine.read_text().replace("depth=kInDepth", "depth=2"))
    assert "deadlock" in run_concurrently(folder, tmp_path / "shallow").stderr


def test_a_stream_of_three_axes_wraps_its_planes(tmp_path):
    taps = np.random.default_rng(0).integers(-99, 99, (3, 3, 3)).tolist()
    problem = stencil([5, 4, 7], {"taps": taps}, "stream", boundary=["valid", "periodic", "edge"])
    design = problem.design(par=3, tap_par=9, line_memory="ultra")
    folder = design.export(tmp_path, target="hls")
    dse.verify(folder)
    config = (folder / "src/config.hpp").read_text()
    assert "kFold = 3;" in config
    assert "STENCIL_LINE_MEMORY uram" in config


def test_a_beat_too_wide_for_hls_is_refused(tmp_path):
    design = stencil([3, 300], "life", "stream", "alveo-u50", out_dtype="int32").design(par=256)
    with pytest.raises(dse.SpecError, match="8192 bits"):
        design.export(tmp_path, target="hls")
