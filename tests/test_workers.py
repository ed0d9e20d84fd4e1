"""Running trials: failures, local workers, and searches that share a study."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from helpers import SMALL_SPACE, gemm
from toy_kernel import gone, hang, note, noted, register, toy, until

import dse
from dse.search.storage import study_name
from dse.tools.process import run


@pytest.fixture(autouse=True)
def registered(tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(register(tmp_path_factory.mktemp("site")))


def test_workers_find_the_same_figures_as_one_process():
    def trials(workers):
        search = {"sampler": "random", "trials": 8, "workers": workers}
        return gemm(space=SMALL_SPACE, search=search).search().trials

    pd.testing.assert_frame_equal(trials(2), trials(1))


def test_a_slow_trial_does_not_hold_up_the_other_worker(tmp_path):
    def hook(x):
        note(tmp_path / "calls", x)
        if x == noted(tmp_path / "calls")[0]:
            until(lambda: len(noted(tmp_path / "calls")) == 12)

    (tmp_path / "offset").write_text("100")
    trials = toy(hook, tmp_path / "offset", workers=2).search().trials
    assert sorted(trials["up"]) == list(range(101, 113))


def test_crashes_and_timeouts_are_recorded_and_leave_no_process(tmp_path):
    def hook(x):
        note(tmp_path / "calls", x)
        if x == 3:
            hang(tmp_path / "pids")
        if x == 4 or (x == 5 and noted(tmp_path / "calls").count(5) == 1):
            print("out of memory")
            os.kill(os.getpid(), signal.SIGKILL)

    trials = toy(hook, workers=2, trial_timeout_s=2).search().trials.set_index("x")
    assert sorted(trials.index) == list(range(1, 13))
    assert sorted(trials.index[~trials["feasible"]]) == [3, 4]
    assert trials["failure"][3] == "timed out after 2 s"
    assert trials["failure_log"][3] == "stuck in routing\n"
    assert "died" in trials["failure"][4]
    assert trials["failure_log"][4] == "out of memory\n"
    until(lambda: gone(noted(tmp_path / "pids")))


@pytest.mark.parametrize("sampler", ["guided", "random"])
def test_a_failed_trial_counts_and_keeps_its_log(tmp_path, sampler):
    calls = []

    def hook(x):
        calls.append(x)
        if x % 3 == 0:
            run("Router", ["sh", "-c", "echo pass one; echo ERROR: congested; exit 3"], tmp_path)

    toy(hook, sampler=sampler, trials=11).search(tmp_path)
    result = dse.open(tmp_path)
    assert len(result.trials) == 11
    assert len(calls) == len(set(calls)) == (11 if sampler == "guided" else len(calls))
    failed = result.trials.dropna(subset="failure")
    assert set(failed["x"]) == {x for x in calls if x % 3 == 0} != set()
    assert set(result.front["x"]) == {x for x in calls if x % 3}
    for number, row in failed.iterrows():
        assert "congested" in row["failure"]
        assert "pass one" in row["failure_log"]
        assert "pass one" in (tmp_path / f"failures/trial-{number}.log").read_text()
    assert pd.read_csv(tmp_path / "trials.csv")["failure"].count() == len(failed)


def test_a_hopeless_search_stops_and_keeps_its_budget(tmp_path):
    with pytest.raises(dse.ToolError, match=r"same way \(5 tried\): KeyError"):
        toy(lambda x: {}[x], trials=8).search(tmp_path)
    assert len(list(tmp_path.glob("failures/*"))) == 5
    assert toy(lambda x: None, trials=8).search(tmp_path).trials["feasible"].sum() == 8


def test_a_typo_in_a_metrics_name_costs_one_trial():
    spec = {"workload": {"evaluate": lambda x: {"lutt": x}}, "space": {"x": list(range(9))}}
    problem = dse.Problem(kernel="custom", minimize="lut", **spec)
    with pytest.raises(dse.SpecError, match=r"first design failed.*did you mean 'lutt'"):
        problem.search()
    assert len(problem.result.trials) == 1


def test_a_missing_program_stops_the_search_at_once():
    problem = toy(lambda x: run("Router", ["no-such-router"], Path()))
    with pytest.raises(dse.ToolError, match="no-such-router is not installed"):
        problem.search()
    assert (len(problem.result.study.trials), len(problem.result.trials)) == (1, 0)


def test_stop_keeps_finished_trials_and_kills_the_rest(tmp_path):
    def hook(x):
        if x in (2, 11):
            hang(tmp_path / "pids")

    def stop(stage, done, total):
        if len(noted(tmp_path / "pids")) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        toy(hook, workers=2).search(tmp_path / "r", progress=stop)
    until(lambda: gone(noted(tmp_path / "pids")))
    kept = dse.open(tmp_path / "r").trials
    assert len(kept) >= 3
    assert kept["feasible"].all()
    assert sorted(toy(lambda x: None).search(tmp_path / "r").trials["x"]) == list(range(1, 13))


def test_a_function_that_cannot_be_sent_is_named():
    lock = threading.Lock()
    with pytest.raises(dse.SpecError, match="workload: cannot be sent to a worker"):
        toy(lambda x: lock, workers=2).search()


def test_where_trials_run_is_no_part_of_a_study():
    moved = toy(print, workers=3, scheduler="tcp://127.0.0.1:1", trial_timeout_s=5, timeout_s=9)
    assert study_name(moved.task) == study_name(toy(print).task)
    assert "127.0.0.1" not in str(moved.spec)


def test_two_searches_share_a_journal(tmp_path):
    calls, both = [], threading.Barrier(2, timeout=60)

    def hook(x):
        calls.append(x)
        if len(calls) <= 2:
            both.wait()
        time.sleep(0.02)

    problems = [toy(hook, trials=9, storage=str(tmp_path / "j.log")) for _ in range(2)]
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(dse.Problem.search, problems))
    assert len(calls) == len(set(calls)) == 9
    assert [result.trials["feasible"].sum() for result in results] == [9, 9]
