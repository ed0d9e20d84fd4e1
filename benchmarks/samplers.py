"""True front points that each sampler finds in black boxes, with no model and with a rough one."""

import argparse
import json
import subprocess
import time
import zlib
from pathlib import Path

import moocore
import numpy as np
from black_boxes import BOXES, space

import dse

TRIALS = 300
LOGS = Path(__file__).parents[1] / "build" / "hypermapper"


def true_front(box):
    grid = np.meshgrid(*map(np.array, space(box).values()), indexing="ij")
    costs, builds = box(*(axis.ravel() for axis in grid))
    costs = np.stack(costs, axis=1)[builds].astype(float)
    return {tuple(row.round(6)) for row in costs[moocore.is_nondominated(costs)]}, builds


def found(box, designs, front):
    outcomes = (box(**design) for design in designs)
    return len(front & {tuple(np.array(c, float).round(6)) for c, builds in outcomes if builds})


def rough(box, seed):
    """About 10% off: it drifts with each parameter, and has some noise for each design. It knows
    nothing of what can be built."""
    values = space(box)

    def estimate(**design):
        places = [np.argsort(v)[np.searchsorted(np.sort(v), design[n])] for n, v in values.items()]
        metrics = {}
        for index, cost in enumerate(box(**design)[0]):
            rng = np.random.default_rng([zlib.crc32(box.__name__.encode()), seed, index])
            waves = (
                np.sin(rng.uniform(2, 6) * at / len(v) + rng.uniform(0, 7))
                for at, v in zip(places, values.values(), strict=True)
            )
            noise = np.sin(1e4 * sum(rng.random() * at for at in places))
            metrics[f"f{index}"] = cost * np.exp(
                0.17 * sum(waves) / len(places) ** 0.5 + 0.02 * noise
            )
        return metrics

    return estimate


def search(box, sampler, seed, trials=TRIALS, estimate=None):
    """The designs that it tried, and the CPU time for each in ms."""

    def evaluate(**design):
        costs, builds = box(**design)
        if not builds:
            raise dse.Infeasible("it cannot be built")
        return {f"f{index}": float(cost) for index, cost in enumerate(costs)}

    objectives = len(box(*(values[0] for values in space(box).values()))[0])
    problem = dse.Problem(
        kernel="custom",
        workload={"evaluate": evaluate, "estimate": estimate},
        space=space(box),
        minimize=[f"f{index}" for index in range(objectives)],
        search={"sampler": sampler, "trials": trials, "seed": seed},
    )
    start = time.process_time()
    designs = [trial.params for trial in problem.search().study.trials]
    return designs, 1e3 * (time.process_time() - start) / len(designs)


def hypermapper(name, python):
    """A run takes about half an hour, so its log is kept."""
    log = LOGS / f"{name}.jsonl"
    if python and not log.exists():
        LOGS.mkdir(parents=True, exist_ok=True)
        script = Path(__file__).with_name("hypermapper_peer.py")
        subprocess.run([python, script, name, str(TRIALS), log], check=True, capture_output=True)
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boxes", nargs="*", default=list(BOXES))
    parser.add_argument("--samplers", default="guided,estimate,tpe,nsga2,random")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--hypermapper", help="a Python that has it")
    arguments = parser.parse_args()
    for name in arguments.boxes:
        box = BOXES[name]
        front, builds = true_front(box)
        print(f"{name}: {builds.size:,} designs, {builds.mean():.0%} feasible, front {len(front)}")
        for sampler in arguments.samplers.split(","):
            runs = [
                search(box, "guided", seed, TRIALS // 3, rough(box, seed))
                if sampler == "estimate"
                else search(box, sampler, seed)
                for seed in range(arguments.seeds)
            ]
            counts, cost = (
                [found(box, run[0], front) for run in runs],
                np.mean([r[1] for r in runs]),
            )
            print(f"  {sampler}: {np.mean(counts):.0f} {counts}, {cost:.0f} ms a trial", flush=True)
        if designs := hypermapper(name, arguments.hypermapper):
            print(f"  hypermapper: {found(box, designs, front)} in {len(designs)} trials")
