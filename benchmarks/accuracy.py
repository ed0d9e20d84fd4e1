"""How far `model` is from `sim` and from Yosys, on random workloads, memories and designs."""

import argparse

import numpy as np

import dse

DEVICES = ("kv260", "pynq-z2", "ecp5-85f", "alveo-u50")


def random_problem(rng, device, **spec):
    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    workload = {axis: int(between(16, 1000)) for axis in "mkn"}
    workload["dtype"] = str(rng.choice(["int8", "int16"]))
    memory = {"latency": int(between(1, 200)), "gb_per_s": between(0.2, 20)}
    memory = "ideal" if rng.random() < 0.2 else memory
    return dse.Problem(kernel="gemm", device=device, workload=workload, memory=memory, **spec)


def cycles(rng, problems):
    errors = {}
    for index in range(problems):
        for design in random_problem(rng, DEVICES[index % 4]).sample(25, seed=index):
            model, sim = design.evaluate("model"), design.evaluate("sim")
            for group in ("all", model["bound"]):
                errors.setdefault(group, []).append(abs(model["cycles"] / sim["cycles"] - 1))
    for group, found in errors.items():
        print(
            f"cycles, {group}: {len(found):,} designs, mean {np.mean(found):.2%}, "
            f"worst {max(found):.1%}, {np.count_nonzero(np.array(found) > 0.05)} over 5%"
        )


def resources(rng, designs):
    from dse.export.measure import synthesise

    for device in DEVICES[:3]:
        pairs = []
        for index in range(designs):
            [design] = random_problem(rng, device, constraints=["dsp <= 200"]).sample(1, seed=index)
            pairs.append((design.evaluate(), synthesise(design.task, design.params, route=False)))
        summary = []
        for name in ("dsp", "bram", "lut", "ff"):
            errors = np.array([abs(model[name] / synth[name] - 1) for model, synth in pairs])
            exact = f"{name} exact on {np.count_nonzero(errors == 0)}"
            near = f"{name} mean {errors.mean():.1%}, worst {errors.max():.1%}"
            summary.append(exact if name in ("dsp", "bram") else near)
        print(f"{device}, {designs} designs: " + "; ".join(summary), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=400, help="each gives 25 designs for `sim`")
    parser.add_argument("--syntheses", type=int, default=8, help="for each family")
    arguments = parser.parse_args()
    cycles(np.random.default_rng(2027), arguments.problems)
    resources(np.random.default_rng(2028), arguments.syntheses)
