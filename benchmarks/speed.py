"""dse beside its peers, on one core. Our times are the best of several warm runs."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optuna

import dse
from dse.core.space import as_columns
from dse.search.trials import distributions

HERE = Path(__file__).parent
CONFIG = HERE.parent / "configs" / "vit_gemm.yaml"
HEAD, LAYER = (197, 64, 197), (197, 768, 768)


def gemm(m, k, n, **spec):
    return dse.Problem(kernel="gemm", device="kv260", workload={"m": m, "k": k, "n": n}, **spec)


def seconds(action, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def quietly(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def peer(python, name, sizes):
    return json.loads(quietly(python, HERE / "peers.py", name, *map(str, sizes)))


def screening(python):
    zigzag = peer(python, "zigzag", LAYER)
    mappings = zigzag["mappings"] / zigzag["seconds"]
    print(f"ZigZag: {mappings:,.0f} mappings/s")
    wide = {
        "tile_m": range(8, 200, 8),
        "tile_n": range(8, 256, 8),
        "tile_k": [32, 64, 128, 256, 768],
    }
    problems = {
        "vit_gemm.yaml": lambda: dse.load(CONFIG),
        "197×768×768, default space": lambda: gemm(*LAYER),
        "197×768×768, wide space": lambda: gemm(*LAYER, space=wide),
        "2048³, four objectives": lambda: gemm(
            2048, 2048, 2048, minimize=["cycles", "dsp", "bram", "lut"]
        ),
    }
    for name, make in problems.items():
        size, taken = make().size, seconds(lambda make=make: make().screen(), repeats=2)
        rate = size / taken
        print(
            f"screen {name}: {size:,} designs in {taken:.2f} s, "
            f"{rate / 1e6:.1f} M/s, {rate / mappings:,.0f}× ZigZag"
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
    grid = {
        "rows": range(1, 65),
        "cols": range(1, 65),
        "tile_m": range(8, 136, 8),
        "tile_n": range(8, 136, 8),
    }
    for sizes in (HEAD, LAYER):
        taken = seconds(lambda sizes=sizes: gemm(*sizes).sweep(**grid), repeats=2)
        print(f"sweep {sizes}: {2**20 / taken / 1e6:.1f} M designs/s, every metric of every design")


def front_points(budget=20):
    """Optuna's samplers get `budget` times as long as `screen`, on the same model."""
    task = dse.load(CONFIG).task
    taken = seconds(lambda: dse.load(CONFIG).screen(), repeats=2)
    front = set(dse.load(CONFIG).screen()[list(task.objectives)].itertuples(index=False))
    print(f"screen: all {len(front)} front points in {taken:.2f} s")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for sampler in (
        optuna.samplers.NSGAIISampler,
        optuna.samplers.TPESampler,
        optuna.samplers.RandomSampler,
    ):
        study = optuna.create_study(directions=["minimize"] * 3, sampler=sampler(seed=0))
        found, spent, tenth = set(), 0.0, "never"
        while spent < budget * taken:  # only the sampler's own time is counted
            start = time.perf_counter()
            trial = study.ask(distributions(task.space))
            spent += time.perf_counter() - start
            metrics = {k: v.item() for k, v in task.model(as_columns(trial.params)).items()}
            values = tuple(float(metrics[name]) for name in task.objectives)
            trial.set_constraint("limits", float(sum(task.excesses(metrics).values())))
            study.tell(trial, values)
            found |= {values} & front if metrics["feasible"] else set()
            if tenth == "never" and 10 * len(found) >= len(front):
                tenth = f"after {spent:.1f} s"
        print(f"{sampler.__name__}: {len(found)} in {spent:.0f} s; a tenth {tenth}")


def verilator_seconds_per_cycle(design, folder):
    """The export's own testbench, built for speed, with one timed run of the workload."""
    design.export(folder)
    sources = (folder / "rtl/files.f").read_text().split()
    options = (
        "--cc --exe --build -O3 --x-assign fast --x-initial fast --prefix Vdut -CFLAGS -std=c++17"
    )
    optimise = ["-MAKEFLAGS", "OPT_FAST=-O2", "-CFLAGS", "-march=native"]
    quietly("verilator", *options.split(), *optimise, *sources, "tb/testbench.cpp", cwd=folder)
    case = folder / "tb/vectors/workload/case.txt"
    lines = case.read_text().splitlines(keepends=True)
    case.write_text("".join(line for line in lines if not line.startswith("cycles")))
    command = (folder / "obj_dir/Vdut", case.parent)
    return seconds(lambda: quietly(*command)) / int(quietly(*command).split()[2])


def simulation(python):
    for sizes in (HEAD, LAYER):
        design = gemm(*sizes).design(rows=16, cols=16)
        kernel = design.task.kernel
        inputs = kernel.inputs({})
        with_data = seconds(lambda d=design, i=inputs: d.simulate(**i))
        timing = seconds(lambda d=design, k=kernel: k.measure(d.params))
        scalesim = peer(python, "scalesim", sizes)["seconds"]
        print(f"{sizes} on 16×16: SCALE-Sim {scalesim:.2f} s")
        print(f"  sim with data {with_data * 1e3:.2f} ms, {scalesim / with_data:,.0f}× SCALE-Sim")
        print(f"  sim for timing {timing * 1e3:.2f} ms, {scalesim / timing:,.0f}× SCALE-Sim")
        with tempfile.TemporaryDirectory() as folder:
            cycle = verilator_seconds_per_cycle(design, Path(folder))
        ratio = cycle * design.evaluate("sim")["cycles"] / with_data
        print(f"  Verilator {1e-3 / cycle:,.0f} k cycles/s; sim with data is {ratio:.1f}× that")


def explorer():
    """From a slider's new value to the page's last update being sent."""
    start = time.perf_counter()
    page = dse.explore(dse.load(CONFIG))
    opened = time.perf_counter() - start
    slider = page.controls["rows"]
    times = [seconds(lambda v=v: setattr(slider, "value", v), repeats=1) for v in range(2, 65)]
    print(f"explorer: opens in {opened:.1f} s; a move takes {max(times) * 1e3:.0f} ms at worst")


def command_line():
    program = Path(sys.executable).with_name("dse")
    for arguments in (["--help"], ["eval", CONFIG], ["eval", CONFIG, "--fidelity", "sim"]):
        taken = seconds(lambda arguments=arguments: quietly(program, *arguments))
        print(f"dse {' '.join(map(str, arguments[:1] + arguments[2:]))}: {taken:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has scalesim and zigzag-dse")
    python = Path(parser.parse_args().peers).absolute()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    command_line()
    screening(python)
    front_points()
    explorer()
    simulation(python)
