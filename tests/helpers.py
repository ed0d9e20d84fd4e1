import numpy as np

import dse

SMALL_SPACE = {
    "rows": [2, 3, 4, 8],
    "cols": [2, 4, 8],
    "tile_m": [8, 24],
    "tile_k": [8, 20],
    "tile_n": [8, 24],
    "bus_bits": [32, 64],
    "dataflow": ["os"],
    "pack": [1],
}
SMALL_SPEC = """\
kernel: gemm
device: kv260
workload: {m: 24, k: 20, n: 24}
space: {rows: [2, 3, 4, 8], cols: [2, 4, 8], tile_m: [8, 24], tile_n: [8, 24], bus_bits: [32, 64],
        dataflow: os, pack: 1}
search: {trials: 20}
export: {targets: []}
"""
# Tests that need any RTL share this design, and so its build.
TINY = {"rows": 3, "cols": 2, "tile_m": 7, "tile_k": 9, "tile_n": 5, "bus_bits": 32}


def gemm(m=24, k=20, n=24, dtype="int8", device="kv260", stage=None, **spec):
    workload = {"m": m, "k": k, "n": n, "dtype": dtype, "output_stage": stage}
    return dse.Problem(kernel="gemm", device=device, workload=workload, **spec)


def operands(rng, m, k, n, dtype="int8"):
    limits = np.iinfo(dtype)
    return {
        name: rng.integers(limits.min, limits.max, shape, endpoint=True)
        for name, shape in (("a", (m, k)), ("b", (k, n)))
    }


def log_uniform(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def random_memory(rng):
    if rng.random() < 0.2:
        return "ideal"
    return {"latency": log_uniform(rng, 1, 200), "gb_per_s": log_uniform(rng, 20, 2000) / 100}


def brute_force_front(table, objectives):
    """The distinct cost vectors that nothing dominates, by comparing every pair."""
    costs = np.unique(table[list(objectives)].to_numpy(float) * list(objectives.values()), axis=0)
    return {tuple(cost) for cost in costs if (costs <= cost).all(axis=1).sum() == 1}


def cost_vectors(table, objectives):
    return [
        tuple(row) for row in table[list(objectives)].to_numpy(float) * list(objectives.values())
    ]
