"""A real Dask cluster and a real PostgreSQL, both started here and private to the test."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
from toy_kernel import environment, gone, hang, note, noted, register, toy, until

import dse

pytestmark = pytest.mark.system


@pytest.fixture
def site(tmp_path_factory, monkeypatch):
    monkeypatch.syspath_prepend(folder := register(tmp_path_factory.mktemp("site")))
    return folder


@contextmanager
def started(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill(process)


def kill(process):
    """As a power cut would: a Dask worker with its nanny, but not the trial's own processes."""
    children = psutil.Process(process.pid).children()
    process.kill()
    for child in children:
        if "multiprocessing" in " ".join(child.cmdline()):
            child.kill()


@pytest.fixture
def cluster(tmp_path, site):
    """The scheduler's address, and the workers by their folders."""
    dask = [sys.executable, "-m", "dask"]
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file, workers = tmp_path / "scheduler.json", {}
    with ExitStack() as stack:
        scheduler = [*dask, "scheduler", *private, "--port", 0, "--scheduler-file", file]
        stack.enter_context(started(scheduler, env=environment(site)))
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for folder in (tmp_path / "a", tmp_path / "b"):
            folder.mkdir()
            env = environment(site) | {"DSE_CACHE": str(folder / "cache"), "TMPDIR": str(folder)}
            command = [*dask, "worker", address, *private, "--nthreads", 1]
            workers[folder] = stack.enter_context(started(command, cwd=folder, env=env))
        yield address, workers


def test_a_killed_dask_worker_loses_no_trial(tmp_path, cluster):
    address, workers = cluster
    victim, survivor = workers

    def hook(x):
        note(Path("calls"), x)
        if Path.cwd() == victim:
            hang(Path("pids"))
        until(lambda: (victim / "pids").exists())

    def cut_power(stage, done, total):
        if noted(victim / "pids") and workers[victim].poll() is None:
            kill(workers[victim])
            workers[victim].wait()

    (tmp_path / "offset").write_text("100")
    problem = toy(hook, tmp_path / "offset", trials=4, scheduler=address)
    assert problem.task.portable[1]
    (tmp_path / "offset").unlink()  # the workers can have it only from the search
    result = problem.search(tmp_path / "r", progress=cut_power)

    [cut_off] = noted(victim / "calls")
    assert cut_off in noted(survivor / "calls")
    assert sorted(noted(survivor / "calls")) == sorted(set(result.trials["up"] - 100))
    assert len(result.trials) == len(result.study.trials) == 4
    until(lambda: gone(noted(victim / "pids")))
    stored = [path.read_text() for path in (tmp_path / "r").rglob("*") if path.is_file()]
    assert not any(address in text for text in stored)


def test_timeouts_and_stop_kill_trials_on_dask(tmp_path, cluster):
    pids = tmp_path / "pids"

    def stop(stage, done, total):
        if len(noted(pids)) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        toy(lambda x: hang(pids), scheduler=cluster[0]).search(progress=stop)
    until(lambda: gone(noted(pids)))
    with pytest.raises(dse.ToolError, match="timed out after 1 s"):
        toy(lambda x: hang(pids), scheduler=cluster[0], trials=1, trial_timeout_s=1).search()
    until(lambda: gone(noted(pids)[4:]))


@pytest.fixture
def postgres(need):
    """A URL. The server listens only on a socket in a folder of its own."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(need(str(debian[-1]) if debian else "initdb")).parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        call("initdb", "--no-sync", "--auth=trust", "--username=dse")
        call("pg_ctl", "start", "-l", "log", "-o", f"-k {folder} -c listen_addresses=''")
        try:
            yield f"postgresql://dse@/postgres?host={folder}"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


SEARCH = """
import sys, time
from pathlib import Path
from toy_kernel import note, noted, toy, until

url, own, other = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])

def hook(x):
    note(own, x)
    until(lambda: noted(other))
    time.sleep(0.1)
    assert x != 12

assert len(toy(hook, trials=10, storage=url).search(f"{own}.result").trials) == 10
"""


def search(url, own, other, site):
    return started([sys.executable, "-c", SEARCH, url, own, other], env=environment(site))


def test_two_searches_share_a_postgresql_study(tmp_path, site, postgres):
    a, b = tmp_path / "a", tmp_path / "b"
    with search(postgres, a, b, site) as first, search(postgres, b, a, site) as second:
        assert (first.wait(120), second.wait(120)) == (0, 0)
    calls = noted(a) + noted(b)
    assert len(calls) == len(set(calls)) == 10
    for own in (a, b):
        trials = dse.open(f"{own}.result").trials
        assert sorted(trials["x"]) == sorted(calls)
        assert trials["x"][~trials["feasible"]].tolist() == [12]


def test_a_killed_search_gives_its_trial_back(tmp_path, site, postgres):
    with search(postgres, tmp_path / "a", tmp_path / "never", site):
        until(lambda: noted(tmp_path / "a"))
    trials = toy(lambda x: None, trials=12, storage=postgres).search().trials
    assert sorted(trials["x"]) == list(range(1, 13))
