import json
import threading

import ipywidgets as widgets
import pytest
from helpers import SMALL_SPACE, gemm
from plotly.callbacks import Points
from plotly.graph_objects import FigureWidget

import dse


@pytest.fixture
def explorer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return dse.explore(gemm(space=SMALL_SPACE, constraints=["dsp <= 32"], search={"trials": 12}))


def find(widget, kind, **traits):
    matches = isinstance(widget, kind) and all(getattr(widget, k) == v for k, v in traits.items())
    below = getattr(widget, "children", ())
    return [widget] * matches + [each for child in below for each in find(child, kind, **traits)]


def words(widget):
    return " ".join(part.value for part in find(widget, widgets.HTML))


def press(explorer, label):
    find(explorer, widgets.Button, description=label)[0].click()
    explorer.wait()


def open_tab(explorer, title):
    [tabs] = find(explorer, widgets.Tab)
    tabs.selected_index = tabs.titles.index(title)
    explorer.wait()
    return tabs.children[tabs.selected_index]


def test_it_opens_on_the_knee_and_follows_a_slider(explorer):
    assert explorer.design.params == explorer.problem.pick("knee").params
    assert "It is on the front" in words(explorer)
    explorer.controls["rows"].value = explorer.controls["cols"].value = 8
    cycles = explorer.problem.design(**explorer.design.params).evaluate()["cycles"]
    assert f"{cycles:,}" in words(explorer)
    assert "It misses dsp &lt;= 32, with 64" in words(explorer)
    assert find(explorer, FigureWidget)[0].layout.annotations[0].text == "this design"


def test_an_illegal_combination_says_why_and_recovers(explorer):
    explorer.controls["bus_bits"].value = 512
    assert explorer.design is None
    assert "wider than the 128-bit memory port" in words(explorer)
    assert find(explorer, widgets.Button, description="Export")[0].disabled
    explorer.controls["device"].value = "alveo-u50"
    explorer.wait()
    assert explorer.design.params["bus_bits"] == 512
    assert explorer.problem.spec["clock_mhz"] == 300


def test_a_click_loads_that_design(explorer):
    front, trace = explorer.problem.screen(), find(explorer, FigureWidget)[0].data[1]
    assert len(trace.x) == len(front)
    for row in (0, len(front) - 1):
        trace._dispatch_on_click(Points(point_inds=[row]), None)
        assert explorer.design.params == front.iloc[row][list(explorer.design.params)].to_dict()
        assert explorer.controls["rows"].value == front["rows"].iloc[row]


def test_constraints_move_the_front_and_mistakes_are_named(explorer):
    [blank] = find(explorer, widgets.Text, value="")
    blank.value = "dps < 9"
    assert "did you mean &#39;dsp&#39;" in words(explorer)
    blank.value = "dsp < 9"
    explorer.wait()
    assert max(find(explorer, FigureWidget)[0].data[1].x) == 8
    blank.value = "dsp < 1"
    explorer.wait()
    assert "rules out" in words(explorer)


def test_pins_compare(explorer):
    press(explorer, "Pin")
    press(explorer, "Simulate")
    first = explorer.design
    explorer.controls["device"].value = "pynq-z2"
    press(explorer, "Pin")
    table = words(open_tab(explorer, "Pinned"))
    assert explorer.pinned == [first, explorer.design]
    assert "<td>kv260</td><td>pynq-z2</td>" in table
    assert f"{first.evaluate('sim')['cycles']:,} (sim)" in table


def test_why_and_the_kernels_views_are_drawn(explorer):
    why = open_tab(explorer, "Why not faster?")
    assert f"Bound: {explorer.design.evaluate()['bound']}" in words(why)
    assert len(find(why, FigureWidget)) == 2
    wave = open_tab(explorer, "Wavefront")
    find(wave, widgets.IntSlider)[0].value = 0
    explorer.wait()
    assert find(wave, FigureWidget)[0].layout.title.text.startswith("Cycle 0: 0 of")


def test_stop_keeps_the_trials_and_search_goes_on(explorer):
    [bar], reached = find(explorer, widgets.IntProgress), threading.Event()

    def stop_once(change):
        if change.new == 5 and not reached.is_set():
            reached.set()
            find(explorer, widgets.Button, description="Stop")[0].click()

    bar.observe(stop_once, "value")
    press(explorer, "Search")
    kept = explorer.result.trials
    assert len(kept) == 6
    assert "Stopped with 6 trials kept" in words(explorer)
    press(explorer, "Search")
    assert len(explorer.result.trials) == 12
    assert explorer.result.trials.iloc[:6].equals(kept)


def test_a_saved_spec_reproduces_the_design(explorer, cli, tmp_path):
    explorer.controls["device"].value = "zcu104"
    explorer.controls["rows"].value = 3
    for label in ("Save spec", "Save spec", "Verify"):
        press(explorer, label)
    assert "it passed: workload" in words(explorer)
    assert (tmp_path / "results/my_gemm_2.yaml").exists()
    assert cli("run", "results/my_gemm.yaml", "--out", "again").returncode == 0
    ours, again = (
        json.loads((tmp_path / folder / "design.json").read_text())
        for folder in ("results/my_gemm", "again/my_gemm/export/verilog")
    )
    assert (ours["id"], ours["metrics"]) == (again["id"], again["metrics"])


def test_a_failure_shows_on_the_page(explorer, tmp_path):
    (tmp_path / "results").touch()
    press(explorer, "Export")
    assert "Not a directory" in words(explorer)
    assert not find(explorer, widgets.Button, description="Export")[0].disabled


def test_a_result_opens_on_its_pick():
    result = gemm(space=SMALL_SPACE, search={"trials": 8}).search()
    explorer = dse.explore(result)
    assert explorer.design.params == result.pick().params
    assert "It is on the front" in words(explorer)
    assert len(find(explorer, FigureWidget)[0].data[1].x) == len(result.front)


def test_it_opens_when_nothing_is_feasible():
    assert "rules out" in words(dse.explore(gemm(space=SMALL_SPACE, constraints=["dsp < 1"])))
