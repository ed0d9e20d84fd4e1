"""Kills, full disks, read-only folders and damaged files."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import optuna
import pandas as pd
import pytest
from helpers import TINY, gemm
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from toy_kernel import gone, noted, until

import dse
from dse.core.files import WriteError, cached
from dse.tools.compiler import built
from dse.tools.process import run

BOM = b"\xef\xbb\xbf"
FUNCTION = "def f(x):\n    return {'up': x, 'down': -x}\n"


def custom(evaluate=lambda x: {"up": x, "down": -x}, **search):
    spec = {"space": {"x": [1, 2, 3]}, "minimize": ["up", "down"], "search": search}
    return dse.Problem(kernel="custom", workload={"evaluate": evaluate}, **spec)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


def on_windows(content):
    return BOM + content.replace(b"\n", b"\r\n")


@contextmanager
def before(names, action):
    """Runs `action` before each call of these functions of `os`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dse.search.storage._is_worth_syncing", bool)  # so that every entry counts
        for name in names:
            real = getattr(os, name)
            patch.setattr(os, name, lambda *a, real=real, **k: (action(), real(*a, **k))[1])
        yield


def crashes(folder, job):
    """A copy of `folder` as a kill would leave it, at each write, rename and removal of `job`."""
    states = []
    with before(["fsync", "replace", "unlink"], lambda: states.append(contents(folder))):
        job()
    for number, (state, _) in enumerate(itertools.groupby(states)):
        (copy := folder.with_name(f"crash-{number}")).mkdir()
        for name, content in state.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)
        yield copy


def failing(error, writes):
    """From that many writes on, the disk stays full; an interrupt comes once."""
    count = itertools.count()

    def fail():
        if (now := next(count)) == writes or (now > writes and isinstance(error, OSError)):
            raise error

    return before(["fsync"], fail)


def assert_goes_on(folder, problem):
    trials = problem.search(folder).trials
    assert sorted(trials["x"]) == [1, 2, 3]
    pd.testing.assert_frame_equal(dse.open(folder).trials, trials)
    assert len(pd.read_csv(folder / "trials.csv")) == 3
    assert [path.name for path in folder.rglob(".*")] == [".study.log.lock"]
    optunas = JournalStorage(JournalFileBackend(str(folder / "study.log")))
    assert len(optuna.load_study(study_name=None, storage=optunas).best_trials) == 3


def test_a_search_goes_on_from_a_kill_at_any_write(tmp_path):
    problem, kept = custom(sampler="guided"), []
    for folder in crashes(tmp_path / "r", lambda: problem.search(tmp_path / "r")):
        if (folder / "result.json").exists():
            kept.append(len(dse.open(folder).trials))
            rewrite(folder / "study.log", lambda log: log + b'{"op_code":5,"wor')
        else:
            with pytest.raises(dse.SpecError, match=r"has no result\.json"):
                dse.open(folder)
        assert_goes_on(folder, problem)
    assert kept == sorted(kept)
    assert set(kept) == {0, 1, 2, 3}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_a_search_that_is_stopped_at_any_write_keeps_all_that_it_measured(tmp_path, error):
    calls = []

    def evaluate(x):
        calls.append(x)
        return {"up": x, "down": -x}

    for writes in itertools.count():
        problem, folder = custom(evaluate), tmp_path / str(writes)
        calls.clear()
        try:
            with failing(error, writes):
                problem.search(folder)
            break
        except WriteError as raised:
            assert raised.filename.startswith(str(folder))
            assert raised.strerror == "cannot be written: No space left on device"
        except KeyboardInterrupt:
            pass
        assert calls == (list(problem.result.trials["x"]) if problem.result else [])
        assert_goes_on(folder, problem)
    assert writes > 20


def test_a_cut_off_export_never_verifies_and_is_not_taken_for_edits(tmp_path):
    (template := tmp_path / "only.j2").write_text("{{ params.x }}")
    old = custom().replace(export={"templates": {"only.txt": str(template)}}).design(x=1)
    folder, refused = old.export(tmp_path / "e"), 0
    last = custom().design(x=3)
    wanted = contents(last.export(tmp_path / "wanted"))
    for crash in crashes(folder, lambda: custom().design(x=2).export(folder)):
        manifest = json.loads((crash / "design.json").read_bytes())
        if "params" in manifest:
            assert json.loads((crash / "params.json").read_bytes()) == manifest["params"]
        else:
            refused += 1
            with pytest.raises(dse.SpecError, match="not written to the end"):
                dse.verify(crash)
            edited = shutil.copytree(crash, tmp_path / f"edited-{refused}")
            (edited / "params.h").write_text("mine")
            with pytest.raises(dse.SpecError, match=r"your changes to params\.h;"):
                last.export(edited)
        assert contents(last.export(crash)) == wanted
    assert refused > 8


def test_a_full_cache_stops_a_search_and_blames_no_design(tmp_path, monkeypatch):
    monkeypatch.setenv("DSE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "f.py").write_text(FUNCTION)
    problem = custom(f"{tmp_path}/f.py:f")
    with failing(OSError(errno.ENOSPC, "full"), 1), pytest.raises(WriteError, match="measured/"):
        problem.search()
    assert len(problem.result.trials) == 1
    assert problem.search().trials["feasible"].tolist() == [True] * 3


def test_a_cache_serves_no_torn_program(tmp_path, monkeypatch):
    def program(cache):
        monkeypatch.setenv("DSE_CACHE", str(cache))
        return built({}, "", lambda folder: (folder / "program").write_text("whole"))

    for crash in crashes(tmp_path / "cache", lambda: program(tmp_path / "cache")):
        assert program(crash).read_text() == "whole"
        assert not list(crash.rglob(".*"))


TOOL = """
from dse.tools.process import run, scratch

def f(x):
    if x != FIRST.setdefault("x", x):
        with scratch({"netlist": b""}) as folder:
            run("Router", ["sh", "-c", 'mktemp; sleep 300 & echo $$ $! >"$PIDS"; wait'], folder)
    return {"up": x, "down": -x}

FIRST = {}
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_a_signal_leaves_the_trials_and_no_process_or_file(tmp_path, number, status):
    (tmp_path / "f.py").write_text(TOOL)
    (temporary := tmp_path / "tmp").mkdir()
    spec = custom(f"{tmp_path}/f.py:f", sampler="random", seed=1).spec
    (tmp_path / "s.yaml").write_text(json.dumps(spec))
    env = {"TMPDIR": temporary, "PIDS": tmp_path / "pids", "DSE_CACHE": tmp_path / "cache"}
    command = [sys.executable, "-m", "dse", "run", "s.yaml"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | env) as child:
        try:
            until(lambda: noted(tmp_path / "pids"))
        finally:
            child.send_signal(number)
    assert child.returncode == status
    until(lambda: gone(noted(tmp_path / "pids")) and not any(temporary.iterdir()), seconds=20)
    assert len(dse.open(tmp_path / "results/s").trials) > 0


@pytest.mark.parametrize(
    "script", ["ulimit -f 0; exec head -c9 /dev/zero >big", "echo No space left on device; false"]
)
def test_a_tool_that_runs_out_of_room_is_not_just_a_failure(tmp_path, script):
    with pytest.raises(WriteError, match=r"Router cannot write.*(too large|No space)"):
        run("Router", ["sh", "-c", script], tmp_path)


@pytest.fixture
def read_only(monkeypatch):
    """Refuses as the system would, which for root it does not."""
    places, real = [], os.open

    def refusing(path, flags, *rest, **keys):
        if flags & (os.O_WRONLY | os.O_RDWR) and str(path).startswith(tuple(map(str, places))):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        return real(path, flags, *rest, **keys)

    monkeypatch.setattr(os, "open", refusing)
    return places.append


@pytest.mark.parametrize("place", ["out", "out/export", "cache", "storage"])
def test_a_read_only_place_is_named_before_any_trial(tmp_path, monkeypatch, read_only, place):
    monkeypatch.setenv("DSE_CACHE", str(tmp_path / "cache"))
    (tmp_path / place).mkdir(parents=True)
    read_only(tmp_path / place)
    problem = custom(storage=str(tmp_path / "storage/j.log"))
    with pytest.raises(WriteError, match="cannot be written: Read-only") as raised:
        dse.run(problem, tmp_path / "out")
    assert raised.value.filename.startswith(str(tmp_path / place))
    assert problem.result is None


def test_a_read_only_result_and_cache_still_serve(tmp_path, monkeypatch, read_only):
    monkeypatch.setenv("DSE_CACHE", str(tmp_path / "kept/cache"))
    custom().search(tmp_path / "kept/r")
    with cached("kind", "key") as entry:
        entry.write_text("there")
    read_only(tmp_path / "kept")
    stored = contents(tmp_path / "kept")
    assert (dse.open(tmp_path / "kept/r").pick().export(tmp_path / "e") / "params.h").exists()
    with cached("kind", "key") as entry:
        assert entry.read_text() == "there"
    assert contents(tmp_path / "kept") == stored


@pytest.mark.parametrize(
    ("change", "trials"),
    [
        (on_windows, 3),
        (lambda log: log + b"\n", 3),
        (lambda log: log + bytes(100), 3),  # after a power cut
        (lambda log: log[:-1], 2),
        (lambda log: log[:-30] + b"\n", 2),
    ],
)
def test_a_journal_that_was_saved_again_or_cut_short(tmp_path, recwarn, change, trials):
    problem = custom()
    problem.search(tmp_path)
    rewrite(tmp_path / "study.log", change)
    assert len(dse.open(tmp_path).trials) == trials
    assert ["trials may be missing" in str(w.message) for w in recwarn] == [True] * (trials < 3)
    assert_goes_on(tmp_path, problem)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("study.log", lambda log: b"", "holds no study"),
        ("study.log", lambda log: b"oops\n" + log, "a line is not JSON: 'oops'"),
        ("study.log", lambda log: log.replace(b'"op_code":4', b'"op_code":44'), "not a whole"),
        ("study.log", lambda log: log.replace(b'_name":"x"', b'_name":"y"', 1), "trial 0 has no x"),
        ("study.log", lambda log: log.replace(b'"minimize"', b'"minimise"'), "unknown key"),
        ("result.json", lambda index: index[:20], "damaged"),
        ("result.json", lambda index: b'{"format": 1}', "study: is missing"),
    ],
)
def test_a_damaged_result_is_named(tmp_path, name, change, said):
    custom().search(tmp_path)
    rewrite(tmp_path / name, change)
    with pytest.raises(dse.SpecError, match=f"{name}: .*{said}"):
        dse.open(tmp_path)


def test_a_results_copy_of_an_input_may_be_saved_again_but_not_changed(tmp_path, recwarn):
    (tmp_path / "f.py").write_text(FUNCTION)
    custom(f"{tmp_path}/f.py:f").search(tmp_path / "r")
    [copy] = tmp_path.glob("r/inputs/*")
    rewrite(copy, on_windows)
    dse.open(tmp_path / "r")
    assert not recwarn
    rewrite(copy, lambda source: source.replace(b"-x", b"x"))
    with pytest.warns(UserWarning, match="has changed since"):
        dse.open(tmp_path / "r")


@pytest.fixture
def export(tmp_path):
    return gemm().design(**TINY).export(tmp_path / "e")


def test_an_export_saved_on_windows_is_not_taken_for_edited(export, tmp_path):
    for path in export.rglob("*.*"):
        if path.suffix != ".bin":
            rewrite(path, on_windows)
    other = gemm().design(rows=2, cols=2)
    assert contents(other.export(export)) == contents(other.export(tmp_path / "fresh"))


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("case.txt", lambda text: text.partition(b"\n")[2], "starts with `cycles`"),
        ("case.txt", on_windows, "byte-order mark since the export: tb/vectors/edges/case.txt"),
        ("memory.bin", lambda data: data[:99], "Changed since the export: tb/vectors/edges/memory"),
    ],
)
def test_damaged_vectors_never_pass(export, name, change, said):
    rewrite(export / "tb/vectors/edges" / name, change)
    with pytest.raises(dse.Mismatch, match=said):
        dse.verify(export)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"top": ...}, "top: is missing"),
        ({"cases": []}, "cases: List should have at least 1"),
        ({"cases": [{"name": "edges"}]}, "cycles: is missing"),
        ({"files": "rtl"}, "files: must be a valid list"),
        ({"format": "one"}, "damaged"),
    ],
)
def test_an_edited_manifest_is_named(export, keys, said):
    manifest = json.loads((export / "design.json").read_bytes()) | keys
    (export / "design.json").write_text(json.dumps({k: v for k, v in manifest.items() if v != ...}))
    with pytest.raises(dse.SpecError, match=f"design.json: {said}"):
        dse.verify(export)


def test_a_config_saved_on_windows_verifies(tmp_path):
    for path in custom().design().export(tmp_path).iterdir():
        rewrite(path, on_windows)
    assert len(dse.verify(tmp_path).checks) == 4
