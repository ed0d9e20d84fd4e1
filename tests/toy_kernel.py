"""A kernel whose trials call a test's function, and what the tests of workers share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import psutil
from pydantic import PlainSerializer

import dse
from dse.core.kernel import SimulatedKernel
from dse.core.metrics import Metric
from dse.core.schema import InputFile, Section
from dse.core.space import Parameter


class Workload(Section):
    hook: Annotated[Any, PlainSerializer(lambda _: "a function")]
    offset: InputFile | None = None


class Toy(SimulatedKernel):
    name, summary, version, workload_type = "toy", "for tests", 1, Workload
    parameters = (Parameter("x", "any number", high=1000),)
    metrics = (Metric("up", "Up", "x plus the offset"), Metric("down", "Down", "1001 less x"))
    objectives = ("up", "down")
    inputs = reference = simulate = None

    def attachments(self):
        return {"hook": self.workload.hook}

    def ranges(self):
        return {"x": list(range(1, 13))}

    def model(self, designs):
        return {"up": designs["x"], "down": 1001 - designs["x"]}

    def measure(self, params):
        self.workload.hook(params["x"])
        offset = self.workload.offset
        return {"up": params["x"] + (int(offset.read_text()) if offset else 0)}


def register(folder, **others):
    """Gives kernels their entry points, for processes that have `folder` on their path."""
    kernels = others or {"toy": "toy_kernel:Toy"}
    points = "".join(f"{name} = {place}\n" for name, place in kernels.items())
    (info := folder / "toy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[dse.kernels]\n{points}")
    return folder


def environment(site):
    paths = [site, Path(__file__).parent, Path(dse.__file__).parents[1]]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}


def toy(hook, offset=None, **search):
    workload = {"hook": hook, "offset": offset}
    return dse.Problem(kernel="toy", device="kv260", workload=workload, search=search)


def note(path, *numbers):
    with path.open("a") as file:
        file.write("".join(f"{number}\n" for number in numbers))


def noted(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def hang(path):
    """Notes this process and a program that it starts, and never returns in a test's time."""
    note(path, os.getpid(), subprocess.Popen(["sleep", "300"], process_group=0).pid)
    print("stuck in routing", file=sys.stderr)
    time.sleep(300)


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def gone(pids):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert pids
    return not any(map(alive, pids))
