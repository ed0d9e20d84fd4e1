"""A network on one array, held against single products, brute force and the RTL."""

import json

import numpy as np
import pandas as pd
import pytest

import dse
from dse.kernels.gemm.network import choices
from dse.search import pareto

TILES = ["tile_m", "tile_k", "tile_n"]
FORMULA = "=1+<script>alert(1)</script>"
LAYERS = [
    {"name": "stem", "m": 90, "k": 27, "n": 20, "lowering": 3000},
    {"name": FORMULA, "m": 25, "k": 150, "n": 33, "count": 3},
    {"name": "again", "m": 90, "k": 27, "n": 20},
    {"name": "head", "m": 1, "k": 70, "n": 10},
]
LONG = {"name": "fc", "m": 2, "k": 70_001, "n": 3}
SMALL = {"rows": 4, "cols": 4, "tile_m": 32, "tile_k": 64, "tile_n": 24, "bus_bits": 64}


def network(layers=LAYERS, stage=None, **spec):
    workload = {"layers": layers, "output_stage": stage}
    return dse.Problem(kernel="gemm", device="kv260", workload=workload, **spec)


def product(row):
    return dse.Problem(kernel="gemm", device="kv260", workload={a: row[a] for a in "mkn"})


@pytest.mark.parametrize("fidelity", ["model", "sim"])
def test_a_network_is_the_sum_of_its_products(fidelity):
    problem = network()
    assert list(problem.layers) == ["name", "m", "k", "n", "count"]
    for design in problem.sample(3):
        table, metrics = design.layers(fidelity), design.evaluate(fidelity)
        for row in table.to_dict("records"):
            assert all(row[name] <= design.params[name] for name in TILES)
            tiles = {name: row[name] for name in TILES}
            alone = product(row).design(**design.params | tiles).evaluate(fidelity)
            for name in ("cycles", "dram_bytes"):
                assert row[name] == row["count"] * alone[name]
            assert row["utilization"] == pytest.approx(alone["utilization"])
            assert row["bound"] == alone["bound"]
        for name in ("cycles", "dram_bytes", "lowering_bytes"):
            assert metrics[name] == table[name].sum()
        assert metrics["bram"] == product(LAYERS[0]).design(**design.params).evaluate()["bram"]
    assert metrics["lowering_bytes"] == 3000


def test_tilings_are_close_to_brute_force():
    problem, ratios = network(), []
    for design in problem.sample(6, seed=1):
        for row in design.layers().to_dict("records")[:2]:
            limits = {f"tile_{a}": min(design.params[f"tile_{a}"], row[a]) for a in "mkn"}
            every = {name: range(1, limit + 1) for name, limit in limits.items()}
            best = product(row).sweep(**design.params | every)["cycles"].min()
            ratios.append(row["cycles"] / row["count"] / best)
    assert min(ratios) >= 1
    assert np.mean(ratios) < 1.03
    assert max(ratios) < 1.12


@pytest.mark.parametrize("memory", ["ideal", {"latency": 60, "gb_per_s": 1}])
def test_the_best_case_never_beats_the_simulation(memory):
    problem = network(memory=memory)
    for design in problem.sample(20):
        best = problem.task.best_case({name: np.array([v]) for name, v in design.params.items()})
        for name in ("cycles", "dram_bytes"):
            assert best[name] <= design.evaluate("sim")[name]


def test_screening_within_a_budget(monkeypatch, caplog):
    space = {"rows": [2, 4, 8, 16], "cols": [2, 4, 8, 16], "dataflow": "os", "pack": 1}
    problem = network(space=space)
    objectives = list(problem.task.objectives)
    every = problem.sweep(**problem.task.space.values).query("feasible")[objectives].to_numpy()
    wanted = every[pareto.front_order(every)]
    monkeypatch.setattr(choices, "model_budget", lambda _: problem.size - 1)
    front = network(space=space).screen()
    assert front.attrs["exact"]
    np.testing.assert_array_equal(front[objectives], wanted)
    monkeypatch.setattr(choices, "model_budget", lambda _: 16)
    assert not network(space=space).screen().attrs["exact"]
    assert "front is approximate" in caplog.text


def test_a_long_k_is_split():
    design = network([LONG]).design()
    part = design.layer("fc").simulate()
    assert design.evaluate("sim")["cycles"] == 2 * part.cycles
    assert design.evaluate()["macs"] == 2 * 70_001 * 3
    assert "the host adds" in "".join(design.task.kernel.caveats())


def test_the_search_is_cut_to_the_network_unless_the_spec_says():
    huge = [{"name": "all", "m": 8192, "k": 8192, "n": 8192}]
    assert network().spec["search"]["fidelity"] == "sim"
    assert network(huge).spec["search"]["fidelity"] == "model"
    assert network(huge, search={"fidelity": "sim"}).spec["search"]["fidelity"] == "sim"


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: network().design().simulate(), r"design.layer\('stem'\)"),
        (lambda: network().design().layer("stern"), "did you mean 'stem'"),
        (lambda: network().design().layer(4), "0 to 3"),
        (lambda: network(LAYERS[:1] * 2).design().layer("stem"), "2 layers are named"),
        (lambda: product(LAYERS[0]).layers, "no `layers`"),
        (lambda: network().replace(workload={"Layers": LAYERS, "M": 3}), "workload.m: belongs"),
        (lambda: network([LONG], stage={"shift": 8}), "cannot follow an `output_stage`"),
    ],
)
def test_mistakes(action, cause):
    with pytest.raises(dse.SpecError, match=cause):
        action()


def test_a_run_from_search_to_rtl(tmp_path):
    problem = network(space=SMALL | {"double_buffer": True, "dataflow": "os", "pack": 1})
    outcome = dse.run(problem, tmp_path)
    design, table = outcome.design, dse.open(tmp_path).layers
    assert table.attrs["fidelity"]["cycles"] == "sim"
    assert pd.read_csv(tmp_path / "layers.csv")["name"][1] == f"'{FORMULA}"
    report = (tmp_path / "report.html").read_text()
    assert "By layer" in report
    assert "<script>alert" not in report

    export = tmp_path / "export/verilog"
    registers = pd.read_csv(export / "layers.csv")
    assert registers[["m", "k", "n", *TILES]].equals(table[["m", "k", "n", *TILES]])
    checks = {check.name: check.cycles for check in outcome.verified["verilog"].checks}
    for row in (0, 1, 3):
        assert checks[f"layer_{row}"] == registers["cycles"][row]
    spec = json.loads((export / "design.json").read_text())["spec"]
    assert dse.Problem(**spec).spec == problem.spec

    rtl = design.evaluate("rtl")
    assert rtl.fidelity["cycles"] == "rtl"
    assert rtl["cycles"] == (registers["runs"] * registers["cycles"]).sum()
    assert rtl["dram_bytes"] == table["dram_bytes"].sum()
    a, b = (np.random.default_rng(0).integers(-128, 128, size) for size in [(1, 70), (70, 10)])
    for fidelity in ("sim", "rtl"):
        run = design.simulate(layer="head", a=a, b=b, fidelity=fidelity)
        np.testing.assert_array_equal(run.output, a @ b)


def test_the_export_carries_the_output_stage(tmp_path):
    design = network(stage={"shift": 9, "relu": True}).design(**SMALL, dataflow="ws", pack=2)
    registers = pd.read_csv(design.export(tmp_path) / "layers.csv")
    assert set(zip(registers["shift"], registers["relu"], strict=True)) == {(9, 1)}
    assert design.simulate(layer=0).output.dtype == np.int8


def test_the_explorer_shows_the_layers():
    page = dse.explore(network(space=SMALL))
    page._tabs.selected_index = page._tabs.titles.index("Layers")
    page.wait()
    chart = page._tabs.children[page._tabs.selected_index]._chart.figure
    cycles = sum(sum(bars.y) for bars in chart.data if bars.yaxis == "y")
    assert cycles == page.design.evaluate()["cycles"]
