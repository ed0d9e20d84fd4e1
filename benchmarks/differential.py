"""Runs tests/test_differential.py on as many random designs as asked."""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import dse

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "hls")]

import test_differential as differential  # noqa: E402
from designs import KERNELS, random_design  # noqa: E402


def skeleton(kernel, seed, folder):
    dse.verify(random_design(kernel, seed, folder).export(folder / "skeleton", "skeleton"))


def outcomes(kernel, seed, folder, levels):
    checks = {
        "rtl": differential.test_rtl_equals_sim_and_numpy,
        "hls": differential.test_hls_equals_numpy,
    }
    if random_design(kernel, seed, folder).task.interface == "skeleton" and shutil.which("ghdl"):
        checks["skeleton"] = skeleton
    for level in filter(checks.__contains__, levels):
        try:
            checks[level](kernel, seed, folder)
        except Exception:
            print(f"{kernel} {seed}, {level}:", traceback.format_exc(limit=-3), flush=True)
            yield level, "failed"
        else:
            yield level, "passed"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=KERNELS)
    parser.add_argument("--designs", type=int, default=25, help="of each kernel")
    parser.add_argument("--first", type=int, default=100, help="the first seed")
    parser.add_argument("--levels", nargs="+", default=["rtl", "hls", "skeleton"])
    arguments = parser.parse_args()
    seeds, counts = range(arguments.first, arguments.first + arguments.designs), Counter()
    for seed, kernel in itertools.product(seeds, arguments.kernels):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["DSE_CACHE"] = f"{folder}/cache"
            found = list(outcomes(kernel, seed, Path(folder), arguments.levels))
        counts.update((kernel, *outcome) for outcome in found)
        print(
            kernel,
            seed,
            *map(" ".join, found),
            f"{sum(os.times()[:4]):.0f} s",
            sep=", ",
            flush=True,
        )
    for key, count in sorted(counts.items()):
        print(*key, count)
    sys.exit(any(outcome == "failed" for *_, outcome in counts))
