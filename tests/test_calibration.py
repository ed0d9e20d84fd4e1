"""The reports here are made up, in the vendor's layout, but for those in the shared folder."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL_SPACE, TINY, brute_force_front, cost_vectors, gemm
from typer.testing import CliRunner

import dse
from dse.cli import app
from dse.core.calibration import corrected, fit
from dse.core.devices import RESOURCES
from dse.search.storage import study_name
from dse.tools.reports import read_csynth, read_timing, read_utilization

STORED = Path(__file__).parent / "stored" / "calibration.json"
REAL = Path(__file__).parents[2] / "shared" / "data" / "reports"
HEADER = "| Design : {top}\n| Device : {part}\n| Design State : {state}\n\n"
UTILIZATION = """\
| Site Type      | Fixed | Used | Available |
| CLB LUTs*      | 0 | {lut} | 117120 |
| CLB Registers  | 0 | {ff} | 234240 |
| Block RAM Tile | 0 | {bram} | 144 |
| DSPs           | 0 | {dsp} | 1248 |

| Site Type | SLR0 | SLR1 | SLR2 |
| URAM      | 7 | 7 | 7 |
"""
TIMING = """\
    WNS(ns)  TNS(ns)
    -------  -------
     {slack}  -3.000

Clock  Waveform(ns)   Period(ns)  Frequency(MHz)
slow   {{0.000 5.000}}  10.000      100.000
clk    {{0.000 2.000}}  4.000       250.000

slow    2.000   0.000
clk    {slack}  -3.000
"""
CSYNTH = """\
<profile><UserAssignments><Part>xck26-sfvc784-2LV-c</Part><TopModelName>{top}</TopModelName>
<TargetClockPeriod>4.00</TargetClockPeriod></UserAssignments><PerformanceEstimates>
<SummaryOfTimingAnalysis><EstimatedClockPeriod>undef</EstimatedClockPeriod>
</SummaryOfTimingAnalysis></PerformanceEstimates><AreaEstimates><Resources><BRAM_18K>5</BRAM_18K>
<DSP>6</DSP><FF>900</FF><LUT>{lut}</LUT><URAM>~0</URAM></Resources></AreaEstimates></profile>
"""


def vivado(design):
    """What the imagined tool makes of a design."""
    model = design.evaluate()
    lut, ff = round(0.7 * model["lut"] + 150), round(1.2 * model["ff"])
    return {"lut": lut, "ff": ff, "dsp": model["dsp"], "bram": model["bram"]}


def exported(folder, design, target="verilog"):
    """Only the manifest and inputs, which are all that is read of an export."""
    spec, _ = design.task.portable
    manifest = {"format": 1, "target": target, "top": "gemm_top", "files": [], "checksums": {}}
    folder.mkdir(parents=True)
    (folder / "design.json").write_text(
        json.dumps(manifest | {"spec": spec, "params": design.params})
    )
    return folder


def report(folder, counts, name="utilization.rpt", slack="-1.000", **header):
    header = HEADER.format(
        **{"top": "gemm_top", "part": "xck26sfvc784-2LV", "state": "Routed"} | header
    )
    (folder / name).write_text(header + UTILIZATION.format(**counts))
    (folder / "timing.rpt").write_text(header + TIMING.format(slack=slack))
    return folder


def built(folder, size=4, device="kv260", **header):
    design = gemm(device=device).design(rows=size, cols=size)
    return report(exported(folder, design), vivado(design), **header)


def estimated(folder):
    reports = exported(folder, gemm().design(**TINY), "hls") / "vitis/solution/syn/report"
    reports.mkdir(parents=True)
    (reports / "a_loop_csynth.xml").write_text(CSYNTH.format(top="a_loop", lut="?"))
    for name in ("csynth.xml", "gemm_top_csynth.xml"):
        (reports / name).write_text(CSYNTH.format(top="gemm_top", lut=4000))
    return folder


@pytest.mark.parametrize(
    ("name", "part", "counts"),
    [
        ("edalize_2019.2_utilization.rpt", "xcku3p-ffva676-2-e", [999, 920, 0, 0, 0]),
        ("hls4ml_2020.1_utilization.rpt", "xc7z020clg400-1", [1526, 2428, 66, 0, 0]),
        (
            "prometheus_2023.2_utilization.rpt",
            "xcu55c-fsvh2892-2L-e",
            [371368, 454636, 1941, 635.5, 0],
        ),
        ("hls4ml_2020.1_csynth.xml", "xc7z020clg400-1", [2532, 7969, 73, 0, 0]),
        ("heterocl_2019.1_csynth.xml", "xc7z020clg484-1", [14837, 6626, 16, 2054, 0]),
        ("edalize_2019.2_timing.rpt", "xcku3p-ffva676-2-e", []),
    ],
)
def test_real_reports(name, part, counts):
    if not (REAL / name).exists():
        pytest.skip(f"{name} is not in the shared folder")
    read = read_csynth if "xml" in name else read_utilization if counts else read_timing
    found = read(REAL / name)
    assert list(found.resources.values()) == counts
    assert found.is_for(part)
    assert not found.is_for("xc7z010clg400-1")
    if not counts:
        assert (found.clock_mhz, found.fmax_mhz) == pytest.approx((200, 1000 / 4.816))


def test_a_fit_predicts_a_design_that_it_never_saw(tmp_path):
    for size in (2, 4, 8, 16):
        built(tmp_path / "result" / "export" / str(size), size)
    found = dse.calibrate(tmp_path, [tmp_path / "result"], out=tmp_path / "c.json")
    assert [(row["clock_mhz"], row["fmax_mhz"]) for row in found.reports] == [(250, 200)] * 4
    lut = found.errors[0]
    assert lut["after"] < lut["leave-one-out"] < 5 < 20 < lut["before"]
    truth = vivado(gemm().design(rows=12, cols=10))
    guess = gemm(calibration=tmp_path / "c.json").design(rows=12, cols=10).evaluate()
    assert {name: guess[name] for name in truth} == pytest.approx(truth, rel=0.03)
    assert "leave-one-out" in found._repr_html_()


def test_one_report_is_useful_and_safe():
    def columns(*values):
        return {
            name: np.array([value], float) for name, value in zip(RESOURCES, values, strict=True)
        }

    weights = fit(columns(3000, 2000, 64, 0, 0), columns(2100, 2000, 0, 2, 0))
    large = corrected(weights, columns(60_000, 40_000, 1000, 100, 10))
    assert large["lut"] == pytest.approx(42_000, rel=0.05)
    assert [large[name].item() for name in RESOURCES[1:]] == [40_000, 250, 101, 10]


def test_the_command_ignores_the_calibration_of_an_export(tmp_path):
    plain = gemm().design(**TINY)
    folder = gemm(calibration=STORED).design(**TINY).export(tmp_path / "export")
    assert [path.read_bytes() for path in folder.glob("inputs/*")] == [STORED.read_bytes()]
    report(folder, dict(plain.evaluate()), slack="NA")
    report(folder, vivado(plain), "a_utilization_synth.rpt", slack="NA", state="Synthesized")
    os.utime(folder / "utilization.rpt", (0, 0))
    out = tmp_path / "c.json"
    printed = CliRunner().invoke(app, ["calibrate", str(folder), "--out", str(out)]).output
    assert printed.count(" 0.0%") == 10
    assert all(words in printed for words in ("unknown", "older than", "needs 3 different"))
    assert dict(gemm(calibration=out).design(**TINY).evaluate()) == dict(plain.evaluate())


def test_hls_estimates_are_the_tops(tmp_path):
    found = dse.calibrate(estimated(tmp_path / "hls"))
    assert list(found.reports[0].values())[1:] == [4000, 900, 6, 2.5, 0, 250, None]
    assert found.calibration.tool == "hls"


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda at: None, "holds no export"),
        (lambda at: exported(at / "a", gemm().design()), "no reports"),
        (lambda at: built(at / "a", part="7z020clg400-1"), "another part: 7z020"),
        (lambda at: built(at / "a", top="other"), "another top: other"),
        (lambda at: [built(at / "a"), built(at / "b", 4, "pynq-z2", part="7z020")], "families"),
        (lambda at: [built(at / "a"), estimated(at / "b")], "HLS estimates with Vivado's"),
        (lambda at: report(built(at / "a"), dict.fromkeys(RESOURCES, "1,526")), "not a count"),
        (
            lambda at: report(built(at / "a"), dict.fromkeys(RESOURCES, 1), "utilization2.rpt"),
            "disagree",
        ),
        (lambda at: (built(at / "a") / "utilization.rpt").write_text(""), "Design"),
        (lambda at: [built(at / "a"), (at / "c.json").write_text("{}")], "is there already"),
    ],
)
def test_refusals(tmp_path, prepare, cause):
    prepare(tmp_path)
    with pytest.raises(dse.SpecError, match=cause):
        dse.calibrate(tmp_path, out=tmp_path / "c.json")


def test_a_stored_calibration_applies_wherever_the_model_shows(tmp_path):
    keys = {"space": SMALL_SPACE, "minimize": ["cycles", "lut"], "search": {"trials": 4}}
    path = Path(shutil.copy(STORED, tmp_path))
    plain, problem = gemm(**keys), gemm(**keys, calibration=path, constraints=["dsp <= 40"])
    path.write_text(STORED.read_text().replace("100.0", "900.0"))  # too late for `problem`
    before, after = (each.sweep(**plain.task.space.values) for each in (plain, problem))
    assert after["lut"].equals((before["lut"] / 2 + 10 * before["dsp"] + 100).round().astype(int))
    assert after["feasible"].equals(before["feasible"] & (before["dsp"] <= 20))
    assert after.attrs["titles"]["lut"] == "LUTs (calibrated)"
    objectives = problem.task.objectives
    front = brute_force_front(after[after["feasible"]], objectives)
    assert set(cost_vectors(problem.screen(), objectives)) == front
    problem.search(tmp_path / "result")
    assert study_name(problem.replace().task) != study_name(problem.task)
    path.unlink()
    result = dse.open(tmp_path / "result")
    assert study_name(result.problem.task) == study_name(problem.task)
    pick = result.pick()
    assert pick.metrics["dsp"] == 2 * plain.design(**pick.params).evaluate()["dsp"]
    assert pick.metrics["lut"] == result.front["lut"][result.picked()]
    dse.report(result, tmp_path / "report.html")
    assert "are calibrated to" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_synth_stays_yosyss(monkeypatch):
    monkeypatch.setattr("dse.export.measure.synthesise", lambda *_: {"lut": 1234})
    design = gemm(calibration=STORED).design(**TINY)
    assert "LUTs (calibrated)" in design._repr_html_()
    assert design.evaluate("synth")["lut"] == 1234
    assert "LUTs (calibrated)" not in design._repr_html_()


def test_a_calibration_out_of_its_place(tmp_path):
    def changed(**keys):
        (tmp_path / "c.json").write_text(json.dumps(json.loads(STORED.read_text()) | keys))
        return gemm(calibration=tmp_path / "c.json").task.caveats()

    assert "may not suit gemm" in changed(models={"stencil": 1})[-1]
    assert "version 999" in changed(models={"gemm": 999})[-1]
    for keys, cause in [
        ({"family": "xc7"}, "another family: xc7"),
        ({"format": 2}, "newer dse"),
        ({"weights": {"lut": {"lut": -1}}}, "not a calibration: weights.lut.lut"),
    ]:
        with pytest.raises(dse.SpecError, match=cause):
            changed(**keys)
