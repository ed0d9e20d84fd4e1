"""Times every step for every kernel, at the usual size and at ten times that.

Each row is a new process. A cold one starts with no compiled code and no built simulator. A warm
one has what the cold one left, and a count of Numba's compilations shows that it compiles nothing.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

CONFIGS = Path(__file__).parents[1] / "configs"
# For each kernel: its config, and the workload's keys that make it ten times as large.
CASES = {
    "gemm": ("vit_gemm", {"m": 424, "k": 138, "n": 424, "data": None}),
    "network": ("resnet18", None),
    "stencil": ("sobel_1080p", {"shape": [3415, 6072]}),
    "softmax": ("vit_softmax", {"rows": 23_640, "length": 197}),
    "attention": ("vit_attention", {"tokens": 623}),
    "aie": ("aie_vit_layer", {"m": 1970}),
}
STEPS = ("sweep", "screen", "search", "simulate", "export", "verify", "report", "explorer")
COMMANDS = ("eval", "run", "export", "verify")


def spec_of(kernel, larger):
    name, changes = CASES[kernel]
    spec = yaml.safe_load((CONFIGS / f"{name}.yaml").read_bytes())
    workload = spec["workload"]
    if larger and changes:
        workload |= changes
        if kernel == "attention":  # no design keeps to the config's latency at that size
            spec["constraints"].remove("latency_us < 1500")
    elif larger:  # ten times as many distinct layers
        workload["layers"] = [
            layer | {key: layer[key] + 8 * copy for key in layer.keys() & {"filters", "n"}}
            for copy in range(10)
            for layer in workload["layers"]
        ]
    return spec


def through_api(folder):
    from numba.core import event

    import dse

    times = {}

    def timed(step, action):
        start = time.perf_counter()
        found = action()
        times[step] = time.perf_counter() - start
        return found

    with event.install_recorder("numba:compile") as compilations:
        problem = dse.load(folder / "spec.yaml")
        space = problem.task.space.values
        longest = sorted(space, key=lambda name: -len(space[name]))[:2]
        timed("sweep", lambda: problem.sweep(**{name: space[name][:64] for name in longest}))
        timed("screen", problem.screen)
        result = timed("search", problem.search)
        design = result.pick()
        layer = 0 if "layers" in problem.spec["workload"] else None
        timed("simulate", lambda: design.simulate(layer=layer))
        timed("export", lambda: design.export(folder / "api"))
        timed("verify", lambda: dse.verify(folder / "api"))
        timed("report", lambda: dse.report(result, folder / "report.html"))
        timed("explorer", lambda: dse.explore(problem).wait())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return {"seconds": times, "compiled": len(compilations.buffer) // 2, "peak": peak}


def child(arguments, folder, caches):
    places = {"DSE_CACHE": str(caches / "dse"), "NUMBA_CACHE_DIR": str(caches / "numba")}
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | places, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout, time.perf_counter() - start


def row(title, figures):
    cells = (f"{f:.2g}" if isinstance(f, float) and f < 10 else f"{f:,.0f}" for f in figures)
    return f"| {title} | {' | '.join(cells)} |"


def measure(kernel, scratch):
    """Gives rows of the API's table and of the command line's."""
    api, cli = [], []
    for title, larger in (("cold", False), ("warm", False), ("× 10", True)):
        (folder := scratch / title).mkdir()
        (folder / "spec.yaml").write_text(yaml.safe_dump(spec_of(kernel, larger)))
        found = json.loads(child([__file__, "--api"], folder, scratch)[0])
        figures = [*found["seconds"].values(), found["peak"], found["compiled"]]
        api.append(row(f"{kernel}, {title}", figures))
        print(api[-1], file=sys.stderr)
        if title != "cold":
            commands = (
                "eval spec.yaml",
                "run spec.yaml",
                "export results/spec --out cli",
                "verify cli",
            )
            times = [child(["-m", "dse", *c.split()], folder, scratch)[1] for c in commands]
            cli.append(row(f"{kernel}, {title}", times))
            print(cli[-1], file=sys.stderr)
    return api, cli


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=CASES)
    parser.add_argument("--api", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.api:
        print(json.dumps(through_api(Path())))
        return
    tables = {(*STEPS, "Peak MB", "Compiled"): [], tuple(f"`dse {c}`" for c in COMMANDS): []}
    for kernel in arguments.kernels:
        with tempfile.TemporaryDirectory() as scratch:
            for rows, more in zip(tables.values(), measure(kernel, Path(scratch)), strict=True):
                rows += more
    for columns, rows in tables.items():
        print(
            f"| Seconds | {' | '.join(columns)} |",
            "|---" * (len(columns) + 1) + "|",
            *rows,
            "",
            sep="\n",
        )


if __name__ == "__main__":
    main()
