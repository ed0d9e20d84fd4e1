"""dse beside its peers, on one core. Our times are the best of several warm runs."""

import argparse
import itertools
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
from dse.search.screen import screen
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
        "dataflow": "os",
        "pack": 1,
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
        print(f"  {screen_rate(name, make) / mappings:,.0f}× ZigZag")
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


def verilator_seconds_per_cycle(design):
    """The export's own testbench, built for speed, with one timed run of the workload."""
    options = (
        "--cc --exe --build -O3 --x-assign fast --x-initial fast --prefix Vdut -CFLAGS -std=c++17"
    )
    optimise = ["-MAKEFLAGS", "OPT_FAST=-O2", "-CFLAGS", "-march=native"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = design.export(scratch)
        sources = (folder / "rtl/files.f").read_text().split()
        top = ["--top-module", f"{design.task.kernel.name}_top", "tb/testbench.cpp"]
        quietly("verilator", *options.split(), *optimise, *sources, *top, cwd=folder)
        case = folder / "tb/vectors/workload/case.txt"
        lines = case.read_text().splitlines(keepends=True)
        case.write_text("".join(line for line in lines if not line.startswith("cycles")))
        command = (folder / "obj_dir/Vdut", case.parent)
        return seconds(lambda: quietly(*command), repeats=3) / int(quietly(*command).split()[2])


def against_verilator(name, design):
    inputs = design.task.kernel.inputs({})
    taken = seconds(lambda: design.simulate(**inputs))
    ratio = verilator_seconds_per_cycle(design) * design.simulate().cycles / taken
    print(f"{name}: sim with data {taken * 1e3:.2f} ms, {ratio:.1f}× Verilator")
    return taken


def screen_rate(name, make):
    size, taken = make().size, seconds(lambda: make().screen(), repeats=2)
    print(f"screen {name}: {size:,} designs in {taken:.2f} s, {size / taken / 1e6:.1f} M/s")
    return size / taken


def simulation(python):
    for sizes in (HEAD, LAYER):
        design = gemm(*sizes).design(rows=16, cols=16)
        with_data = against_verilator(f"{sizes} on 16×16", design)
        timing = seconds(lambda design=design: design.task.kernel.measure(design.params))
        scalesim = peer(python, "scalesim", sizes)["seconds"]
        print(f"  SCALE-Sim {scalesim:.2f} s; sim with data is {scalesim / with_data:,.0f}× that")
        print(f"  sim for timing {timing * 1e3:.2f} ms, {scalesim / timing:,.0f}× SCALE-Sim")


def stencils():
    def video(rule="sobel", interface="memory", space=None, **workload):
        workload = {"shape": [1080, 1920], "rule": rule, **workload}
        return dse.Problem(
            kernel="stencil", device="zcu104", interface=interface, workload=workload, space=space
        )

    wide = {"par": range(1, 33), "row_par": range(1, 9), "tile_rows": range(20, 1081, 20)}
    screen_rate("Sobel", lambda: video(space=wide | {"tile_cols": range(64, 1921, 64)}))
    screen_rate("Life, 100 steps", lambda: video("life", steps=100, space=wide))
    screen_rate("heat_3d.yaml", lambda: dse.load(CONFIG.with_name("heat_3d.yaml")))
    for interface, par in itertools.product(("stream", "memory"), (1, 16)):
        against_verilator(
            f"1080p Sobel, {interface}, par {par}", video("sobel", interface).design(par=par)
        )


def attention():
    for name in ("vit_softmax", "vit_scores", "vit_attention"):
        problem = dse.load(CONFIG.with_name(f"{name}.yaml"))
        problem = problem.replace(
            minimize=[*dict.fromkeys([*problem.task.objectives, "max_error"])]
        )
        first = seconds(problem.screen, repeats=1)
        again = seconds(lambda problem=problem: screen(problem.task), repeats=1)
        print(
            f"screen {name} with error as an objective: {problem.size:,} designs, "
            f"{first - again:.1f} s on errors and costs, then {problem.size / again / 1e6:.1f} M/s"
        )
        against_verilator(f"  {problem.design()}", problem.design())
    online = dse.load(CONFIG.with_name("vit_softmax.yaml")).design(normalize="online", lanes=16)
    against_verilator(f"  {online}", online)


def engines():
    layer = CONFIG.with_name("aie_vit_layer.yaml")
    print(f"search {layer.name}: {seconds(lambda: dse.load(layer).search(), repeats=2):.1f} s")
    grid = {f"grid_{axis}": range(1, 11) for axis in "mkn"}
    grid |= {f"tile_{axis}": range(8, 88, 8) for axis in "mkn"}
    print(f"aie sweep: {1 / seconds(lambda: dse.load(layer).sweep(**grid)):.1f} M designs/s")
    screen_rate("that grid", lambda: dse.load(layer).replace(space=grid | {"mmul": "4x8x8"}))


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
    parser.add_argument("parts", nargs="*", help="which to run; by default, all")
    arguments = parser.parse_args()
    python = Path(arguments.peers).absolute()
    parts = {
        "cli": command_line,
        "screen": lambda: screening(python),
        "front": front_points,
        "explorer": explorer,
        "gemm": lambda: simulation(python),
        "stencil": stencils,
        "attention": attention,
        "aie": engines,
    }
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in arguments.parts or parts:
        parts[name]()
