"""Folders that earlier releases wrote. Every later release must open them whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import dse

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", [path.name for path in sorted(STORED.glob("*/"))])
def test_a_stored_result_opens_whole(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    result = dse.open(folder)
    for table in ("trials", "front"):
        written = pd.read_csv(folder / f"{table}.csv", index_col="trial")
        pd.testing.assert_frame_equal(getattr(result, table), written, check_dtype=False)
    design = result.pick()
    if name != "custom":
        assert (design.layer(0) if name == "network" else design).simulate().cycles > 0
    assert dse.load(folder / "spec.yaml").spec == result.problem.spec


def test_a_stored_export_still_verifies(tmp_path):
    shutil.unpack_archive(STORED / "gemm_export.zip", tmp_path)
    checks = dse.verify(tmp_path / "gemm_export").checks
    assert [check.cycles for check in checks] == [327, 2476, 888]


def test_a_stored_graph_still_verifies(tmp_path):
    shutil.unpack_archive(STORED / "aie_export.zip", tmp_path)
    assert len(dse.verify(tmp_path).checks) == 3
