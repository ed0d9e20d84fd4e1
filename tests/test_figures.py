import numpy as np
import pytest
from helpers import SMALL_SPACE, TINY, gemm, operands

import dse
from dse.kernels.gemm.array import registers_at


def test_the_cloud_is_thinned_and_the_front_is_not():
    problem = gemm(197, 64, 197)
    cloud, front, _ = dse.plot.front(problem).data
    assert list(front.y) == list(problem.screen()["latency_us"])
    assert 500 < len(cloud.x) < 3300


@pytest.mark.parametrize("x", ["bound", "double_buffer", "uram", "LUT"])
def test_any_column_can_be_an_axis(x):
    result = gemm(space=SMALL_SPACE, search={"trials": 8}).search()
    figure = dse.plot.front(result, x=x, color=x)
    assert len(figure.data[1].x) == len(result.front)
    assert figure.layout.yaxis.title.text == "Latency (µs)"
    assert len(dse.plot.parallel(result, [x, "dsp"]).data[0].dimensions) == 2


def test_the_heat_map_shows_each_design_and_blanks_the_infeasible():
    problem = gemm(constraints=["dsp < 32"])
    [cells] = dse.plot.heatmap(problem.sweep(rows=[2, 4], cols=[2, 4, 8]), value="dsp").data
    assert cells.text.tolist() == [["4", "8", "16"], ["8", "16", ""]]
    layout = dse.plot.heatmap(problem.sweep(rows=[2, 40], double_buffer=[False, True])).layout
    assert (layout.yaxis.title.text, layout.xaxis.title.text) == ("rows", "double_buffer")
    with pytest.raises(dse.SpecError, match="two parameters"):
        dse.plot.heatmap(problem.sweep(rows=[2, 4]))


def test_the_timeline_holds_each_stages_time():
    design = gemm(197, 64, 197).design()
    spells = design.simulate().timeline
    for trace in dse.plot.timeline(design).data:
        own = spells[spells["stage"] == trace.name]
        drawn = np.dot(trace.z[0], np.diff(trace.x))
        assert drawn == pytest.approx((own["end"] - own["start"]).sum())


def test_the_roofline_has_the_devices_roofs():
    memory, peak, point = dse.plot.roofline(gemm().design(rows=8, cols=8, bus_bits=128)).data
    assert peak.y[0] == pytest.approx(64 * 0.25)
    assert memory.y[0] / memory.x[0] == pytest.approx(4.8, rel=1e-5)
    assert point.y[0] < min(peak.y[0], 4.8 * point.x[0])


@pytest.mark.parametrize("pack", [1, 2])
@pytest.mark.parametrize("dataflow", ["os", "ws", "is"])
def test_the_wavefront_holds_each_product_once_and_sums_them(dataflow, pack):
    design = gemm(9, 11, 7).design(**TINY | {"cols": 4}, dataflow=dataflow, pack=pack)
    schedule = design.task.kernel.schedule(design.params, keep=True)
    a, b = np.arange(1, 100).reshape(9, 11), np.arange(1, 78).reshape(11, 7)
    seen, before = [], registers_at(schedule, a, b, 0, pack)
    for cycle in range(1, schedule.cycles):
        now = registers_at(schedule, a, b, cycle, pack)
        working = now.a != 0
        seen += zip(now.a[working], now.b[working], strict=True)
        if dataflow != "os":
            above = np.vstack([np.zeros(4), before.sums[:-1]])
            assert (now.sums == above + now.a * now.b)[working].all()
        else:
            going_on = working & (now.block == before.block)
            assert (now.sums == before.sums + now.a * now.b)[going_on].all()
        before = now
    assert sorted(seen) == sorted((a[m, k], b[k, n]) for m, k, n in np.ndindex(9, 11, 7))


def test_each_step_is_the_neighbouring_design():
    problem = gemm(space=SMALL_SPACE)
    design = problem.design(rows=3, cols=4, bus_bits=64)
    steps = design.steps()
    assert steps.query("parameter == 'rows'")["to"].tolist() == [2, 4]
    for step in steps.itertuples():
        moved = problem.design(**design.params | {step.parameter: step.to})
        assert step.cycles == moved.evaluate()["cycles"]


def test_users_text_stays_text_in_cards_and_the_report(tmp_path):
    path = tmp_path / "<img src=x>.npz"
    np.savez(path, **operands(np.random.default_rng(0), 4, 4, 4))
    problem = dse.Problem(
        kernel="gemm",
        device="kv260",
        workload={"m": 4, "k": 4, "n": 4, "data": path},
        search={"trials": 3},
    )
    result = problem.search()
    report = dse.report(result, tmp_path / "r.html", {"verilog": "<img src=x>"}).read_text()
    for page in (problem._repr_html_(), report):
        assert "&lt;img src=x&gt;" in page
        assert "<img src=x>" not in page
    for shown in (result, result.pick(), result.pick().evaluate("sim")):
        assert "sim" in shown._repr_html_()
