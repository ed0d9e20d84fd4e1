import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory, worker_id):
    """Builds are shared between the workers, and never with the user's own."""
    base = tmp_path_factory.getbasetemp()
    os.environ["DSE_CACHE"] = str((base if worker_id == "master" else base.parent) / "cache")


@pytest.fixture(scope="session")
def need():
    def find(program):
        if not (found := shutil.which(program)):
            stop = pytest.fail if os.environ.get("DSE_REQUIRE_PROGRAMS") else pytest.skip
            stop(f"{program} is not installed")
        return found

    return find


@pytest.fixture
def cli(tmp_path):
    """Runs `dse` in a temporary folder."""

    def run(*arguments):
        command = [sys.executable, "-m", "dse", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
