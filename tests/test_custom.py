import itertools
import json
import time

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from helpers import brute_force_front, cost_vectors, gemm
from test_explorer import find, open_tab, press, words

import dse
from dse.api import starter
from dse.ui.batch import run

SPACE = {"Par": "2 (1 -> 1 -> 6)", "depth": [-1, 0, 2]}
OBJECTIVES = {"cycles": 1, "lut": 1}
IN_FILE = """\
from pathlib import Path
import dse
HERE = Path(__file__).parent
(HERE / "loaded").touch()
def guess(Par, depth):
    return {"cycles": 100 / Par, "lut": 10 * Par}
def build(Par, depth):
    with (HERE / "calls").open("a") as calls:
        calls.write("x")
    if Par == 5:
        raise dse.Infeasible("five does not route")
    return {"cycles": 120 // Par - depth, "lut": 10 * Par + depth}
"""


def build(Par, depth):
    if Par == 5:
        raise dse.Infeasible("five does not route")
    return {"cycles": 120 // Par - depth, "LUT": np.int64(10 * Par + depth), "tool": "<b>v1"}


def custom(evaluate=build, estimate=None, **spec):
    usual = {
        "workload": {"evaluate": evaluate, "estimate": estimate},
        "space": SPACE,
        "minimize": list(OBJECTIVES),
        "search": {"sampler": "random", "trials": 15},
    }
    return dse.Problem(kernel="custom", **usual | spec)


def tabled(tmp_path, text, **spec):
    (path := tmp_path / "t.csv").write_text(text)
    return custom(**{"workload": {"table": path}, "space": None, "search": None} | spec)


def counted(calls):
    def evaluate(**params):
        calls.append(params)
        return build(**params)

    return evaluate


@pytest.fixture
def file(tmp_path):
    (tmp_path / "design.py").write_text(IN_FILE)
    return tmp_path / "design.py"


def test_trials_hold_what_the_function_gave():
    result = custom().search()
    for row in result.trials.to_dict("records"):
        assert row["feasible"] == (row["Par"] != 5)
        if row["feasible"]:
            assert row["cycles"] == 120 // row["Par"] - row["depth"]
            assert (row["lut"], row["tool"]) == (10 * row["Par"] + row["depth"], "<b>v1")
    assert set(result.pick().metrics.fidelity.values()) == {"measured"}
    wanted = brute_force_front(result.trials.query("feasible"), OBJECTIVES)
    assert set(cost_vectors(result.front, OBJECTIVES)) == wanted


def test_values_keep_their_types_through_a_stored_spec():
    space = {
        "N": "0 (-4 -> 2 -> 2)",
        "n": "(1 -> 3)",
        "gain": {"min": 0.1, "max": 0.4, "step": 0.1},
        "one": "0.5 (0.5 -> 0.1 -> 0.5)",
        "self": [True, False],
        "mode": ["Fast", "fast", 4],
    }
    problem = custom(lambda params: {"cycles": params["N"], "lut": 1}, space=space)
    for each in (problem, dse.Problem(**json.loads(json.dumps(problem.spec)))):
        assert list(each.task.space.values.values()) == [
            [-4, -2, 0, 2],
            [1, 2, 3],
            [0.1, 0.2, 0.3, 0.4],
            [0.5],
            [False, True],
            ["Fast", "fast", 4],
        ]
        found = each.design(mode=4, self=True).params
        assert repr(list(found.values())) == "[0, 1, 0.1, 0.5, True, 4]"
    assert problem.design(N=-9).evaluate()["cycles"] == -9


def test_every_kernel_takes_a_spatial_range():
    problem = gemm(space={"rows": "6 (2 -> 2 -> 8)", "bus_bits": "64 (32 -> 128)"})
    for each in (problem, dse.Problem(**problem.spec)):
        assert each.task.space.values["rows"] == [2, 4, 6, 8]
        assert each.task.space.values["bus_bits"] == [32, 64, 128]
        assert (each.design().params["rows"], each.design().params["bus_bits"]) == (6, 64)


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ({"space": None}, "space: is required"),
        ({"minimize": None}, "minimize: is required"),
        ({"minimize": ["Par"]}, "Par is a parameter"),
        ({"space": {"a": "4 (1 -> x)"}}, "space.a: .* is not like"),
        ({"space": {"a": "4 (1 -> 0 -> 8)"}}, "space.a.step: must be above 0"),
        ({"space": {"a": {"min": 0.5, "max": 2}}}, "needs a step"),
        ({"space": {"a": {"min": 0, "max": 10**15}}}, "over 100,000 values"),
        ({"space": {"a": [[1, 2]]}}, "must be a number, true, false or text"),
        ({"space": {"feasible": [1]}}, "choose another name"),
        ({"space": {"Par": 1, "wrong": 1}}, "cannot take the parameters Par, wrong"),
        ({"constraints": ["lut < 5%"]}, "name one as `device`"),
        ({"workload": {}}, "needs `evaluate`"),
        ({"evaluate": "example:evalute"}, "did you mean 'evaluate'"),
        ({"evaluate": "missing.py:f"}, "no such file"),
        ({"evaluate": lambda p: 3}, "must return a mapping"),
        ({"evaluate": lambda p: {"cycles": 1, "luts": 2}}, "did you mean 'luts'"),
        ({"evaluate": lambda p: {"cycles": 1, "lut": "many"}}, "must give a number for lut"),
        ({"search": {"fidelity": "model"}}, "needs an `estimate`"),
    ],
)
def test_mistakes_are_named(spec, said):
    with pytest.raises(dse.SpecError, match=said):
        custom(**spec).design().evaluate()


def test_a_device_brings_its_capacities():
    problem = custom(lambda p: {"cycles": 1, "lut": 1, "DSP": 100 * p["Par"]}, device="pynq-z2")
    assert [problem.design(Par=n).evaluate()["feasible"] for n in (2, 3)] == [True, False]
    assert problem.replace(constraints="dsp <= 50%").design(Par=2).misses()


def test_each_figure_says_whether_it_was_measured():
    design = custom(estimate=lambda Par, depth: {"cycles": 100 / Par, "power": 2}).design()
    assert dict(design.evaluate()) == {"cycles": 50, "power": 2, "feasible": True}
    for word in ("sim", "rtl", "synth", "measured"):
        metrics = design.evaluate(word)
        assert (metrics["cycles"], metrics.fidelity["cycles"]) == (121 - 60, "measured")
        assert metrics.fidelity["power"] == "model"


def test_without_an_estimate_there_is_nothing_to_screen():
    problem = custom()
    for ask in (problem.screen, problem.sweep, lambda: problem.design().evaluate("model")):
        with pytest.raises(dse.SpecError, match="needs an `estimate`"):
            ask()
    assert len(problem.sample(5)) == 5
    assert list(problem.task.model(problem.task.complete({}))) == ["legal", "feasible"]
    with pytest.raises(dse.Infeasible, match="It misses lut < 0"):
        problem.replace(constraints=["lut < 0"]).search()


def on_columns(Par, depth):
    return {"cycles": 120 // Par - depth, "lut": 10 * Par + depth, "feasible": Par != 5}


def wrong_on_columns(Par, depth):
    return on_columns(Par, depth) | {"lut": np.sum([10 * Par, depth])}


@pytest.mark.parametrize("estimate", [build, on_columns, wrong_on_columns])
def test_any_estimate_gives_the_true_front(estimate):
    problem = custom(estimate=estimate)
    every = [build(*design) for design in itertools.product([1, 2, 3, 4, 6], [-1, 0, 2])]
    wanted = brute_force_front(pd.DataFrame(every).rename(columns=str.lower), OBJECTIVES)
    assert set(cost_vectors(problem.screen(), OBJECTIVES)) == wanted
    assert (problem.task.kernel.model_budget > 10**8) == (estimate is on_columns)
    assert list(problem.sweep(Par=[4, 5])["feasible"]) == [True, False]


def test_a_slow_estimate_gets_a_small_budget():
    problem = custom(estimate=lambda **params: time.sleep(0.025) or build(**params))
    assert problem.task.kernel.model_budget == 100


def test_results_are_cached_until_something_changes(file):
    def calls(**more):
        problem = custom(workload={"evaluate": f"{file}:build", **more})
        assert problem.design().evaluate()["cycles"] == 61
        return len(file.with_name("calls").read_text())

    (source := file.with_name("top.sv")).write_text("1")
    assert [calls(), calls(), calls(cache=False)] == [1, 1, 2]
    assert [calls(depends=source), calls(depends=source)] == [3, 3]
    source.write_text("2")
    assert calls(depends=source) == 4
    file.write_text(IN_FILE + "# edited\n")
    assert calls() == 5


def test_a_stored_result_opens_without_the_users_code(file, tmp_path):
    folder = tmp_path / "out"
    front = custom(f"{file}:build", f"{file}:guess").search(folder).front
    result = dse.open(folder)
    pd.testing.assert_frame_equal(result.front, front)
    assert "measured" in result.pick()._repr_html_() + result._repr_html_()
    result.pick().export(tmp_path / "export")
    assert dse.explore(result).design.params == result.pick().params
    assert not list(folder.rglob("loaded"))


def test_a_python_function_is_given_again_to_go_on(tmp_path):
    custom(estimate=on_columns).search(tmp_path)
    problem = dse.open(tmp_path).problem.replace(search={"sampler": "random", "trials": 17})
    with pytest.raises(dse.SpecError, match="build was a Python object"):
        problem.search(tmp_path)
    again = problem.replace(workload={"evaluate": build, "estimate": on_columns})
    assert again.task.kernel.attachments() == {"evaluate": build, "estimate": on_columns}
    assert again.search(tmp_path).study.study_name == dse.open(tmp_path).study.study_name
    assert again.spec["workload"] == problem.spec["workload"]


def test_another_function_does_not_inherit_trials(tmp_path):
    def scaled(factor):
        return lambda Par, depth: {"cycles": factor, "lut": Par}

    for factor in (1, 2):
        assert set(custom(scaled(factor)).search(tmp_path).trials["cycles"]) == {factor}


def test_only_buttons_call_evaluate(tmp_path):
    calls = []
    problem = custom(counted(calls))
    explorer = dse.explore(problem)
    explorer.controls["Par"].value = 3
    press(explorer, "Pin")
    open_tab(explorer, "Pinned")
    assert "Not measured yet: cycles, lut" in words(explorer)
    assert "Par = 2" in problem.design()._repr_html_()
    problem.design().export(tmp_path)
    assert not calls
    press(explorer, "Measure")
    assert calls == [{"Par": 3, "depth": -1}]
    assert "cycles = 41" in words(explorer)
    press(explorer, "Search")
    searched, row = len(calls), explorer.result.front.iloc[0]
    for page in (explorer, dse.explore(problem)):
        open_tab(page, "Front")
        page.controls["Par"].value, page.controls["depth"].value = row["Par"], row["depth"]
        assert page.design.metrics["cycles"] == row["cycles"]
        assert "It is on the front" in words(page)
        assert "<b>v1" not in words(page)
    find(explorer, widgets.Dropdown, description="device")[0].value = "kv260"
    explorer.wait()
    assert "of 117,120" in words(explorer)
    dse.report(problem.result, tmp_path / "report.html")
    assert len(calls) == searched


def test_the_starter_runs_to_a_verified_export(tmp_path):
    (tmp_path / "spec.yaml").write_text(starter("custom"))
    problem = dse.load(tmp_path / "spec.yaml").replace(search={"sampler": "random", "trials": 12})
    design = run(problem, tmp_path / "out").design
    assert json.loads((tmp_path / "out/export/config/params.json").read_text()) == design.params
    assert "Measured by your own function" in (tmp_path / "out/report.html").read_text()


def test_a_sparse_table_is_an_exact_model(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(-500, 500, (400, 10)), columns=[*"abcdefgh", *OBJECTIVES])
    problem = tabled(tmp_path, table.to_csv(index=False), search={"trials": 30})
    wanted = brute_force_front(table, OBJECTIVES)
    assert problem.size == 400
    assert set(cost_vectors(problem.screen(), OBJECTIVES)) == wanted
    result = problem.search(tmp_path / "out")
    assert set(cost_vectors(dse.open(tmp_path / "out").front, OBJECTIVES)) == wanted
    assert set(result.pick().metrics.fidelity.values()) == {"measured"}
    explorer = dse.explore(problem)
    assert "As measured" in words(open_tab(explorer, "Why not faster?"))
    explorer.controls["a"].index ^= 1
    assert "has no such row" in words(explorer)


TABLE = "Runs\n\nP;mode;Cycles;LUT;valid\n1;a;100,5;5;yes\n2;a;50;9;yes\n2;b;40;;yes\n4;b;1;1;no\n"


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    problem = tabled(tmp_path, TABLE)
    assert problem.screen().to_numpy().tolist() == [[2, "a", 50, 9, True], [1, "a", 100.5, 5, True]]
    assert problem.design(p=2).params == {"P": 2, "mode": "a"}
    for params, said in [({"P": 2, "mode": "b"}, "has no lut"), ({"P": 4}, "not feasible")]:
        with pytest.raises(dse.Infeasible, match=said):
            problem.design(**params)
    assert problem.replace(space={"P": [2, 4], "mode": None}).size == 3


@pytest.mark.parametrize(
    ("text", "spec", "said"),
    [
        (TABLE, {"space": {"P": None}}, "row 6: has the same P as row 5"),
        (TABLE, {"space": {"P": 3, "mode": None}}, "no row of the table"),
        (TABLE, {"minimize": ["cycles", "luts"]}, "unknown column 'luts'"),
        (TABLE.replace(";50;", ";fifty;"), {}, "row 5, column 3 .*must be a number"),
        (TABLE.replace(";50;", ";1,024;"), {}, "may be 1.024 or 1024"),
        (TABLE.replace("4;b", "#REF!;b"), {}, "row 7, column 1 .*needs a value"),
        ("cycles,lut,p\n1,2,3\n", {}, "name the parameters' columns"),
    ],
)
def test_a_tables_mistakes_are_placed(tmp_path, text, spec, said):
    with pytest.raises(dse.SpecError, match=said):
        tabled(tmp_path, text, **spec)
