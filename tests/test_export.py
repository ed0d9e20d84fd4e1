import json

import pytest
from helpers import TINY, gemm

import dse


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def export(tmp_path):
    return gemm().design(**TINY).export(tmp_path / "a naïve 'folder'")


def test_the_same_design_gives_the_same_bytes(export, tmp_path):
    assert contents(gemm().design(**TINY).export(tmp_path / "again")) == contents(export)
    manifest = json.loads((export / "design.json").read_text())
    assert {"format", "top", "spec", "params", "metrics", "files", "id"} <= set(manifest)
    assert dse.Problem(**manifest["spec"]).design(**manifest["params"]).params == manifest["params"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("gemm_pe.sv", "+ addend", "- addend", "wrong output"),
        ("gemm_top.sv", ".OUTSTANDING(32)", ".OUTSTANDING(4)", "were predicted"),
        ("gemm_loader.sv", "if (start_i) running_q <= 1'b1;", "", "no end after"),
        ("dse_axi_reader.sv", "(m_axi_arready && room)", "(room)", "fails"),  # only under stalls
    ],
)
def test_verify_fails_when_the_rtl_is_changed(export, file, old, new, message, monkeypatch):
    edit(export / "rtl" / file, old, new)
    for worth_two_cores in (0, 10**9):
        monkeypatch.setattr("dse.export.verilog._WORTH_TWO_CORES", worth_two_cores)
        with pytest.raises(dse.Mismatch, match=message):
            dse.verify(export)


def test_verify_passes_on_two_cores(export, monkeypatch):
    alone = dse.verify(export)
    monkeypatch.setattr("dse.export.verilog._WORTH_TWO_CORES", 0)
    assert dse.verify(export) == alone


def test_verify_notices_one_wrong_bit_in_the_golden_output(export):
    dse.verify(export)
    golden = export / "tb/vectors/workload/expected.bin"
    data = bytearray(golden.read_bytes())
    data[-1] ^= 1
    golden.write_bytes(data)
    with pytest.raises(dse.Mismatch, match=f"byte {len(data) - 1}"):
        dse.verify(export)


def test_verify_says_when_it_checks_less_than_the_workload(tmp_path, monkeypatch):
    monkeypatch.setattr("dse.kernels.gemm.vectors._MAX_WORK", 1_000_000)
    verification = dse.verify(gemm(200, 300, 400).design(**TINY).export(tmp_path))
    assert "smaller than the workload, 200×300×400" in str(verification)


def test_an_edited_export_is_overwritten_only_when_forced(export):
    other = gemm().design(rows=2, cols=2)
    edit(export / "rtl/gemm_pe.sv", "One multiplier", "My multiplier")
    before = contents(export)
    with pytest.raises(dse.SpecError, match=r"your changes to rtl/gemm_pe\.sv"):
        other.export(export)
    assert contents(export) == before
    other.export(export, force=True)
    assert "My multiplier" not in (export / "rtl/gemm_pe.sv").read_text()


def test_a_new_export_replaces_only_its_own_files(export, tmp_path):
    (export / "notes.txt").write_text("mine")
    gemm(device="ecp5-85f").design().export(export)
    assert (export / "notes.txt").exists()
    assert not (export / "scripts/vivado.tcl").exists()
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(dse.SpecError, match=r"README\.md"):
        gemm().design().export(tmp_path)


def test_a_manifest_cannot_reach_outside_its_folder(export):
    edit(export / "design.json", '"rtl/gemm_pe.sv"', '"../gemm_pe.sv"')
    with pytest.raises(dse.SpecError, match="outside the export"):
        dse.verify(export)
