"""Seeded random problems, for the benchmarks of accuracy."""

import numpy as np

import dse


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def gemm(rng):
    workload = {axis: int(between(rng, 16, 1000)) for axis in "mkn"}
    stage = {"shift": 8} if workload["k"] % 4 == 0 else None
    return workload | {"dtype": str(rng.choice(["int8", "int16"])), "output_stage": stage}


def stencil(rng):
    axes, steps = int(rng.choice([1, 2, 2, 2, 3])), int(rng.choice([1, 1, 1, 2, 4, 10]))
    side = int(rng.choice([3, 5])) if axes < 3 else 3
    boundary = ["periodic", "reflect", "edge", {"constant": 0}, "valid", "causal"][rng.integers(6)]
    sizes = [(1000, 100_000), (32, 1000), (16, 64)][axes - 1]
    dtype = str(rng.choice(["uint8", "int16", "q16.16"]))
    return {
        "shape": [
            int(between(rng, *sizes)) + (boundary == "valid") * steps * side for _ in range(axes)
        ],
        "rule": {"taps": rng.choice([0, 1, 1, 2, -3, 171], [side] * axes).tolist()},
        "dtype": dtype,
        "out_dtype": dtype if steps > 1 else None,
        "boundary": boundary,
        "steps": steps,
    }


def softmax(rng):
    return {"rows": int(between(rng, 16, 1000)), "length": int(between(rng, 16, 512))}


def attention(rng):
    return {
        "heads": int(between(rng, 1, 13)),
        "tokens": int(between(rng, 32, 300)),
        "head_dim": int(rng.choice([16, 32, 48, 64, 80])),
        "output": str(rng.choice(["context", "scores"])),
    }


def aie(rng):
    workload = {axis: int(between(rng, 8, 2048)) for axis in "mkn"}
    return workload | {"dtype": str(rng.choice(["int8", "int16", "float32"]))}


WORKLOADS = {
    "aie": aie,
    "gemm": gemm,
    "stencil": stencil,
    "softmax": softmax,
    "attention": attention,
}
# Few arithmetics, since each has its error estimated and none bears on this.
NARROW = {
    "space": {"exp": "base2", "degree": 2, "table_bits": 5, "in_bits": 16, "out_bits": [8, 12]}
}


def random_problem(rng, kernel, device, **spec):
    workload = WORKLOADS[kernel](rng)
    if kernel == "aie":
        grids = {f"grid_{axis}": [1, 2, 3, 4, 6, 8] for axis in "mkn"}
        device = str(rng.choice(["vc1902", "ve2802", "2ve3858"]))
        return dse.Problem(kernel=kernel, device=device, workload=workload, space=grids)
    spec |= NARROW if kernel in ("softmax", "attention") else {}
    memory = {"latency": int(between(rng, 1, 200)), "gb_per_s": between(rng, 0.2, 20)}
    memory = "ideal" if rng.random() < 0.2 else memory
    return dse.Problem(kernel=kernel, device=device, workload=workload, memory=memory, **spec)
