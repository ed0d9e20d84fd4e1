"""Times the same uncached synthesis trials with one worker and with two. Needs two idle cores."""

import argparse
import os
import tempfile
import time

import dse

SPACE = {
    "rows": [2, 3],
    "cols": [2, 3],
    "tile_m": [8, 16],
    "tile_k": 8,
    "tile_n": 8,
    "bus_bits": 32,
    "dataflow": "os",
    "double_buffer": True,
    "pack": 1,
}
DESIGNS = 8


def timed(workers: int, fidelity: str) -> float:
    """The budget is the whole space, so that every run tries the same designs."""
    problem = dse.Problem(
        kernel="gemm",
        device="kv260",
        workload={"m": 16, "k": 16, "n": 16},
        space=SPACE,
        search={"fidelity": fidelity, "trials": DESIGNS, "workers": workers},
    )
    problem.screen()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["DSE_CACHE"] = cache
        start = time.perf_counter()
        trials = problem.search().trials
        seconds = time.perf_counter() - start
    assert problem.size == trials["feasible"].sum() == DESIGNS, trials
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fidelity", default="synth")
    fidelity = parser.parse_args().fidelity
    timed(1, "sim")  # Numba compiles once, outside the timings
    one, two = timed(1, fidelity), timed(2, fidelity)
    print(f"{DESIGNS} {fidelity} trials: {one:.1f} s with 1 worker, {two:.1f} s with 2")
    print(f"speed-up {one / two:.2f}×")


if __name__ == "__main__":
    main()
