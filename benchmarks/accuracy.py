"""How far `model` is from `sim` and from Yosys, on random workloads, memories and designs."""

import argparse

import numpy as np

import dse
from dse.export.measure import synthesise

DEVICES = ("kv260", "pynq-z2", "ecp5-85f", "alveo-u50")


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


def resources(rng, kernel, designs):
    small = ["dsp <= 200"] + ["lut <= 20000"] * (kernel != "gemm")
    for device in DEVICES[:3] if designs and kernel != "aie" else ():
        pairs = []
        for index in range(designs):
            [design] = random_problem(rng, kernel, device, constraints=small).sample(1, seed=index)
            pairs.append((design.evaluate(), synthesise(design.task, design.params, route=False)))
        summary = []
        for name in ("dsp", "bram"):
            summary.append(f"{name} exact on {sum(m[name] == s[name] for m, s in pairs)}")
        for name in ("lut", "ff"):
            errors = np.array([abs(model[name] / synth[name] - 1) for model, synth in pairs])
            summary.append(f"{name} mean {errors.mean():.1%}, worst {errors.max():.1%}")
        print(f"{kernel} on {device}, {designs} designs: " + "; ".join(summary), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--problems", type=int, default=400, help="each gives 25 designs for `sim`")
    parser.add_argument("--syntheses", type=int, default=8, help="for each family")
    arguments = parser.parse_args()
    for kernel in arguments.kernels:
        cycles(np.random.default_rng(2027), kernel, arguments.problems)
        resources(np.random.default_rng(2028), kernel, arguments.syntheses)
