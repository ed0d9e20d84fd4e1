"""Holds every registered kernel to the contract, and the example of one outside dse too."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from toy_kernel import register

import dse
from dse import testing
from dse.kernels import kernel_names

ROOT = Path(__file__).parents[1]
CONFIGS, EXAMPLE = ROOT / "configs", ROOT / "examples/rowsum"


class TestEveryKernel(testing.Contract):
    @pytest.fixture(autouse=True, params=kernel_names())
    def _each(self, request):
        self.kernel = request.param


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_config_has_a_pick_that_sim_confirms(path):
    problem = dse.load(path)
    assert problem.replace(search={"trials": 12}).search().pick().evaluate("sim")["feasible"]


def test_the_example_is_short_and_passes(tmp_path):
    files = [path for kind in ("py", "sv", "toml") for path in EXAMPLE.rglob(f"*.{kind}")]
    assert sum(len(path.read_text().splitlines()) for path in files) < 150
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    site = register(tmp_path, **project["entry-points"]["dse.kernels"])
    paths = {"PYTHONPATH": os.pathsep.join(map(str, [site, EXAMPLE, ROOT]))}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run(command, cwd=EXAMPLE, env=os.environ | paths, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
    assert b"skipped" not in done.stdout
