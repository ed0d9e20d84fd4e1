"""Result folders: resuming, editing, crashing and sharing."""

import json
import subprocess
import sys
import time

import optuna
import pandas as pd
import pytest
from helpers import SMALL_SPACE, SMALL_SPEC, gemm
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

import dse

PARAMS = ["rows", "cols", "tile_m", "tile_k", "tile_n", "bus_bits", "double_buffer"]


def small(trials=10, search=None, **spec):
    return gemm(space=SMALL_SPACE, search={"trials": trials, **(search or {})}, **spec)


def study_names(folder):
    return optuna.get_all_study_names(JournalStorage(JournalFileBackend(str(folder / "study.log"))))


def start(tmp_path):
    command = [sys.executable, "-m", "dse", "run", "s.yaml"]
    return subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def test_a_result_opens_whole_after_a_move(tmp_path):
    result = small().search(tmp_path / "a")
    opened = dse.open((tmp_path / "a").rename(tmp_path / "b"))
    pd.testing.assert_frame_equal(opened.trials, result.trials)
    assert opened.pick().params == result.pick().params
    assert dse.load(tmp_path / "b/spec.yaml").spec == result.problem.spec
    assert pd.read_csv(tmp_path / "b/front.csv")["trial"].tolist() == result.front.index.tolist()


@pytest.mark.parametrize("sampler", ["guided", "random"])
def test_a_larger_budget_resumes(tmp_path, sampler):
    first = small(10, {"sampler": sampler}).search(tmp_path).trials
    second = small(15, {"sampler": sampler}).search(tmp_path).trials
    pd.testing.assert_frame_equal(second[:10], first)
    assert len(second.drop_duplicates(PARAMS)) == 15


def test_an_edited_spec_starts_a_study_beside_the_old(tmp_path):
    old = small().search(tmp_path)
    new = small(7, clock_mhz=100).search(tmp_path)
    assert len(new.trials) == len(dse.open(tmp_path).trials) == 7
    assert len(study_names(tmp_path)) == 2
    earlier = dse.open(tmp_path, old.study.study_name)
    pd.testing.assert_frame_equal(earlier.trials, old.trials)
    assert earlier.problem.spec["clock_mhz"] == 250


def test_a_new_model_version_starts_a_new_study(tmp_path, monkeypatch):
    small().search(tmp_path)
    monkeypatch.setattr("dse.kernels.gemm.Gemm.version", 10_000)
    assert len(dse.open(tmp_path).trials) == 10
    small().search(tmp_path)
    assert len(study_names(tmp_path)) == 2


def test_an_interrupt_keeps_the_finished_trials(tmp_path):
    def interrupt(stage, done, total):
        if stage == "trials" and done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        small().search(tmp_path, progress=interrupt)
    assert len(pd.read_csv(tmp_path / "trials.csv")) == len(dse.open(tmp_path).trials) == 4


def test_a_killed_run_resumes_even_from_half_a_line(tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL_SPEC.replace("trials: 20", "trials: 190"))
    journal, run = tmp_path / "results/s/study.log", start(tmp_path)
    while run.poll() is None and not (journal.exists() and journal.stat().st_size > 30_000):
        time.sleep(0.002)
    run.kill()
    run.wait()
    with journal.open("ab") as file:
        file.write(b'{"op_code":5,"wor')
    before = dse.open(journal.parent).trials
    assert 0 < len(before) < 190
    assert start(tmp_path).wait() == 0
    after = dse.open(journal.parent).trials
    pd.testing.assert_frame_equal(after.loc[before.index], before)
    assert len(after) == len(after.drop_duplicates(PARAMS)) == 190


def test_two_runs_share_a_folder(tmp_path):
    (tmp_path / "s.yaml").write_text(SMALL_SPEC.replace("trials: 20", "trials: 150"))
    assert [run.wait() for run in [start(tmp_path), start(tmp_path)]] == [0, 0]
    trials = dse.open(tmp_path / "results/s").trials
    assert len(trials) == len(trials.drop_duplicates(PARAMS)) == 150


def test_a_storage_url_holds_the_study_and_stays_out_of_the_folder(tmp_path):
    url = f"sqlite:///{tmp_path}/secret.db"
    small(4, {"storage": url}).search(tmp_path / "r")
    result = small(6, {"storage": url}).search(tmp_path / "r")
    assert len(optuna.load_study(study_name=result.study.study_name, storage=url).trials) == 6
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "r").iterdir())
    (tmp_path / "secret.db").unlink()
    assert len(dse.open(tmp_path / "r").trials) == 6


def test_a_bad_storage_url_does_not_show_its_password():
    with pytest.raises(dse.SpecError, match=r"search\.storage") as raised:
        small(search={"storage": "nodb://me:hunter2@localhost/x"}).search()
    assert "hunter2" not in str(raised.value)


def test_a_folder_of_the_users_is_not_overwritten(tmp_path):
    (tmp_path / "spec.yaml").write_text("mine")
    with pytest.raises(dse.SpecError, match="not a result"):
        small().search(tmp_path)
    assert (tmp_path / "spec.yaml").read_text() == "mine"


def test_a_newer_format_is_refused(tmp_path):
    small().search(tmp_path)
    (tmp_path / "result.json").write_text(json.dumps({"format": 99}))
    for action in (dse.open, small().search):
        with pytest.raises(dse.SpecError, match="format 99 needs a newer dse"):
            action(tmp_path)
