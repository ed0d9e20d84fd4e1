import subprocess

import pytest
from concurrently import run_concurrently
from heads import attention, softmax


def test_a_buffer_of_one_row_is_enough_and_any_less_deadlocks(tmp_path, monkeypatch):
    design = softmax(rows=5, length=11).design(lanes=3, normalize="max")
    folder, run = design.export(tmp_path / "export", target="hls"), tmp_path / "run"
    core = folder / "src" / "softmax_core.hpp"
    core.write_text(core.read_text().replace("=kBufferBeats", '=atoi(getenv("BEATS"))'))
    monkeypatch.setenv("BEATS", "4")
    assert run_concurrently(folder, run).stdout.count("PASS") == 3
    monkeypatch.setenv("BEATS", "3")
    short = subprocess.run(["./a.out", "tb/vectors/workload"], cwd=run, capture_output=True)
    assert b"deadlock" in short.stderr


@pytest.mark.parametrize("output", ["context", "scores"])
def test_attention_gives_the_references_bits(output, tmp_path):
    if output == "context":
        array = {"rows": 3, "cols": 2, "head_par": 2, "bus_bits": 32}  # half of an output
        unit = {"lanes": 3, "normalize": "online", "partial_sums": 2, "out_bits": 16}
        design = attention(5, 8, 5).design(v_bits=16, **array, **unit)
    else:
        design = attention(2, 5, 3, output=output).design(rows=2, cols=2, lanes=1, bus_bits=32)
    folder = design.export(tmp_path / "export", target="hls")
    result = run_concurrently(folder, tmp_path / "run")
    assert result.stdout.count("PASS") == 3, result.stderr
