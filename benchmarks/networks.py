"""Whole networks, beside ZigZag, on one core. Times are wall clock, with CPU time in brackets."""

import argparse
import os
import resource
import time
from pathlib import Path

import numpy as np
from speed import peer

import dse
from dse.core.space import as_columns

CONFIGS = Path(__file__).parents[1] / "configs"


def network(layers, **spec):
    return dse.Problem(kernel="gemm", device="kv260", workload={"layers": layers}, **spec)


def timed(action):
    start, cpu = time.perf_counter(), time.process_time()
    outcome = action()
    return time.perf_counter() - start, time.process_time() - cpu, outcome


def resnet50():
    """From table 1 of He et al., Deep Residual Learning for Image Recognition."""
    shapes, channels = [(112 * 112, 3 * 49, 64)], 64
    for side, width, blocks in ((56, 64, 3), (28, 128, 4), (14, 256, 6), (7, 512, 3)):
        shapes.append((side**2, channels, 4 * width))
        for _ in range(blocks):
            shapes += [(side**2, channels, width), (side**2, 9 * width, width)]
            shapes.append((side**2, width, channels := 4 * width))
    return named([*shapes, (1, 2048, 1000)])


def named(shapes):
    return [{"name": f"l{i}", "m": m, "k": k, "n": n} for i, (m, k, n) in enumerate(shapes)]


def one_point(python):
    """Each call has a new problem, so nothing is remembered from the one before."""

    def once():
        design = dse.load(CONFIGS / "resnet18.yaml").design(rows=32, cols=32)
        return timed(design.evaluate)[:2]

    wall, cpu = np.min([once() for _ in range(20)], axis=0)
    print(f"ResNet-18 on one 32×32 array: {wall * 1e3:.2f} ms ({cpu * 1e3:.2f})")
    if python:
        zigzag = peer(python.absolute(), "resnet18", ())
        seconds, cpu_seconds = zigzag["seconds"], zigzag["cpu_seconds"]
        ratios = f"{seconds / wall:,.0f}× ours ({cpu_seconds / cpu:,.0f}×)"
        print(f"ZigZag: {seconds:.0f} s ({cpu_seconds:.0f}), {ratios}")


def search(name, make):
    wall, cpu, result = timed(lambda: make().search())
    problem, memory = result.problem, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{name}: {wall:.1f} s ({cpu:.1f}), {memory} MB; {problem.size:,} designs, "
        f"{'exact' if problem.screen().attrs['exact'] else 'approximate'} front, "
        f"{len(result.trials)} trials at {problem.task.search.fidelity}"
    )


def searches():
    search("ResNet-50", lambda: network(resnet50()))
    for name in ("resnet18.yaml", "vit_base.yaml"):
        search(name, lambda name=name: dse.load(CONFIGS / name))


def thousand():
    shapes = np.random.default_rng(0).integers(16, 4096, (1000, 3)).tolist()
    search("1,000 different layers", lambda: network(named(shapes)))


def tilings():
    """Each chosen tiling against the best of all whose sides are multiples of 4, by the model."""
    ratios = []
    for name in ("resnet18.yaml", "vit_base.yaml"):
        problem = dse.load(CONFIGS / name)
        kernel = problem.task.kernel
        for design in problem.sample(8):
            params = design.params
            for sizes, chosen in zip(kernel.sizes, kernel.tiled(params).cycles, strict=True):
                limits = {
                    f"tile_{a}": min(params[f"tile_{a}"], s) for a, s in sizes._asdict().items()
                }
                grid = np.ix_(*([*range(4, limit, 4), limit] for limit in limits.values()))
                designs = as_columns(params) | dict(zip(limits, grid, strict=True))
                ratios.append(chosen / kernel.gemm(sizes).model(designs)["cycles"].min())
    print(f"{len(ratios)} tilings: {np.mean(ratios) - 1:.2%} mean, {max(ratios) - 1:.2%} worst")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="a Python that has zigzag-dse")
    parser.add_argument("parts", nargs="*", help="which to run; by default, all")
    arguments = parser.parse_args()
    parts = {
        "point": lambda: one_point(arguments.peers),
        "search": searches,
        "thousand": thousand,
        "tilings": tilings,
    }
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for part in arguments.parts or parts:
        parts[part]()
