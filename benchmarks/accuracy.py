"""How far `model` is from `sim`, on random workloads, memories and designs."""

import argparse

import numpy as np
from problems import WORKLOADS, random_problem

DEVICES = ("kv260", "pynq-z2", "ecp5-85f", "alveo-u50")


def cycles(rng, kernel, problems):
    errors = {}
    for index in range(problems):
        for design in random_problem(rng, kernel, DEVICES[index % 4]).sample(25, seed=index):
            model, sim = design.evaluate("model"), design.evaluate("sim")
            for group in ("all", model["bound"]):
                errors.setdefault(group, []).append(abs(model["cycles"] / sim["cycles"] - 1))
    for group, found in errors.items():
        print(
            f"{kernel} cycles, {group}: {len(found):,} designs, mean {np.mean(found):.2%}, "
            f"worst {max(found):.1%}, {np.count_nonzero(np.array(found) > 0.05)} over 5%",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--problems", type=int, default=400, help="each gives 25 designs for `sim`")
    arguments = parser.parse_args()
    for kernel in arguments.kernels:
        cycles(np.random.default_rng(2027), kernel, arguments.problems)
