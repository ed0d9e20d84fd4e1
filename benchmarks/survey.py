"""Runs Yosys on the modules of random designs, and nextpnr on small ones, for `fit.py`.

Each result is a file in the cache, so it can be stopped and run again, or run twice at once. A
module is synthesised once, however many designs hold it, and again only if its RTL changes.
"""

import argparse
import itertools
import json
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import problems
from filelock import FileLock, Timeout

import dse
from dse.core.devices import devices
from dse.core.files import cached, digest, write_whole
from dse.export.measure import synthesise
from dse.export.verilog import Sources
from dse.tools.yosys import FAMILIES, resources, yosys, yosys_version

DEVICES = {
    "xcup": ("kv260", "alveo-u50"),
    "xc7": ("pynq-z2",),
    "ecp5": ("ecp5-85f",),
    "ice40": ("ice40-up5k",),
}
KERNELS = ("gemm", "stencil", "softmax", "attention")
PAIRS = [(k, f) for k in KERNELS for f in DEVICES if f != "ice40" or k in ("stencil", "softmax")]
with cached("survey", "designs") as FOLDER:
    FOLDER.mkdir(exist_ok=True)

_EDGE = np.array([[3, 10, 3], [0, 0, 0], [-3, -10, -3]])
# Rules as users write them. Those of the test are never in the fit.
RULES = {
    "fit": [
        "sobel",
        lambda w: np.sort(w, axis=None)[4],
        lambda w: w.max() - w.min(),
        lambda w: np.where(w[1, 1] > w.sum() / 9, w[1, 1], w[0, 1] >> 1),
        lambda w: (w[0, 1] - w[2, 1]) * (w[1, 0] - w[1, 2]) + (w[0, 0] ^ w[2, 2]),
        lambda w, index: np.where(index[0] < 2, 0, abs(w[0, 1] - w[2, 1]) + (w[1, 1] == 7)),
    ],
    "test": [
        lambda w: np.clip(2 * w[1, 1] - (w * abs(_EDGE)).sum() // 32, 0, 255),
        lambda w: np.maximum(w[0].min(), w[:, 2].max()) - w[1, 1],
        lambda w: (abs(w - w[1, 1]) < 20).sum() + (w[0, 0] >= w[2, 2]),
        lambda w, index: np.where(index[0] == 3, w[0, 0] & w[2, 0], w[1, 0] * w[1, 2] >> 4),
    ],
}


def draw(kernel, family, group, index):
    """A random design. Those that are routed are small, since routing is slow."""
    rng = np.random.default_rng([zlib.crc32(f"{kernel} {family} {group}".encode()), index])
    device = devices()[rng.choice(DEVICES[family])].model_dump()
    if family == "ice40":  # few designs fit the real part
        device |= {"lut": 15_000, "ff": 15_000, "dsp": 40, "bram": 200}
    most = 30_000 if group != "clock" else 11_000 if kernel == "attention" else 5_500
    for _ in range(100):
        workload = problems.WORKLOADS[kernel](rng)
        spec = {"constraints": [f"lut <= {most}"]}
        if kernel == "gemm" and workload["output_stage"] and rng.integers(2):
            workload["output_stage"] = {"scale": 0.003}
        if kernel == "stencil" and rng.integers(2):
            rule = rng.choice(np.array(RULES.get(group, RULES["fit"]), object))
            shape = [int(problems.between(rng, 32, 2000)) for _ in "yx"]
            workload |= {"rule": rule, "window": [3, 3], "shape": shape, "steps": 1}
            workload |= {"out_dtype": None, "dtype": str(rng.choice(["uint8", "int12", "uint16"]))}
        if kernel in ("stencil", "softmax"):
            spec["interface"] = str(rng.choice(["memory", "stream"]))
        if kernel in ("softmax", "attention"):
            spec["constraints"].append("max_error <= 1")
            starter = dse.Problem(kernel=kernel, device=device, workload=workload).task
            names = starter.kernel.arithmetic
            spec["space"] = {n: rng.permutation(starter.space.values[n])[0].item() for n in names}
        try:
            problem = dse.Problem(kernel=kernel, device=device, workload=workload, **spec)
            points = problem.task.space.random(20_000, rng)
            usable = problem.replace(clock_mhz=1).task.model(problem.task.space.columns(points))[
                "feasible"
            ]
            if usable.any():
                return problem.spec, problem.task.space.params(points[usable.argmax()])
        except (dse.SpecError, dse.Infeasible):
            continue
    raise RuntimeError(f"no {kernel} design fits {family}")


def _cells(sources, commands=(), batches=((),)):
    """The count of each type of cell in each module, after the commands and then any one batch."""
    script = [f"read_verilog -sv -defer {' '.join(sources.files)}", f"hierarchy -top {sources.top}"]
    script += [*commands, "design -save shared"]
    for index, batch in enumerate(batches):
        script += ["design -load shared", *batch, f"tee -q -o {index}.json stat -json"]
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in sources.rtl().items():
            write_whole(Path(scratch, name), text)
        yosys(script, Path(scratch))
        found = [json.loads(path.read_bytes())["modules"] for path in Path(scratch).glob("*.json")]
    return {
        name.lstrip("\\"): each["num_cells_by_type"]
        for part in found
        for name, each in part.items()
    }


def _synthesised(sources, modules, wanted):
    """Yosys walks the whole design to map each module to LUTs, so it is shown a few at a time."""

    def all_but(kept):
        return [f"blackbox {module}" for module in modules if module not in kept]

    synth, count = FAMILIES[sources.platform.device.family].synth, -(-len(wanted) // 12)
    batches = [
        ["setattr -mod -unset top", *all_but(wanted[i::count]), f"{synth} -run map_luts:check"]
        for i in range(count)
    ]
    return _cells(
        sources, [*all_but(wanted), f"{synth} -top {sources.top} -run :map_luts"], batches
    )


def _file_name(module):
    """From Yosys's name for a module with its parameters."""
    return module.split("\\")[1] if "\\" in module else module


def module_costs(sources):
    """What each RTL module takes over all of its instances, without the modules inside it."""
    rtl, family, places = sources.rtl(), sources.platform.device.family, {}
    packages = [text for text in rtl.values() if b"endpackage" in text]
    for module in _cells(sources):
        text = rtl[f"rtl/{_file_name(module)}.sv"]
        key = digest(yosys_version(), family, module, text, *packages * (b"::" in text))
        places[module] = FOLDER.with_name("cells") / key

    def cells(module):
        return json.loads(places[module].read_bytes())

    def known(module):
        return places[module].exists() and all(map(known, cells(module).keys() & places.keys()))

    def instances(module, count):
        yield module, count
        for child in cells(module).keys() & places.keys():
            yield from instances(child, count * cells(module)[child])

    if not known(sources.top):
        found = _synthesised(sources, places, [m for m in places if not known(m)])
        for module in found.keys() & places.keys():
            write_whole(places[module], json.dumps(found[module]))
    totals = defaultdict(Counter)
    for module, count in instances(sources.top, 1):
        own = resources(family, cells(module))
        totals[_file_name(module)].update({name: count * each for name, each in own.items()})
    return totals


def design_of(record):
    return dse.Problem(**record["spec"]).design(**record["params"])


def survey(kernel, family, group, index):
    path = FOLDER / f"{group}-{kernel}-{family}-{index:03}.json"
    with FileLock(path.with_suffix(".lock"), timeout=0):
        if path.exists():
            record = json.loads(path.read_bytes())
        else:
            record = dict(zip(("spec", "params"), draw(kernel, family, group, index), strict=True))
        design = design_of(record)
        sources = Sources(design.task, design.params)
        if record.get("rtl") != (rtl := digest(yosys_version(), *sources.rtl().values())):
            if group == "clock":
                record["routed"] = synthesise(design.task, design.params)
            else:
                record["modules"] = module_costs(sources)
            write_whole(path, json.dumps(record | {"rtl": rtl}))
            print(path.stem, flush=True)


def records(group, kernel="*", family="*"):
    paths = sorted(FOLDER.glob(f"{group}-{kernel}-{family}-*.json"))
    return [json.loads(path.read_bytes()) for path in paths]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, count in (("fit", 8), ("test", 6), ("clock", 6)):
        parser.add_argument(f"--{name}", type=int, default=count, help="for each kernel and family")
    counts = vars(parser.parse_args())
    for index, group, pair in itertools.product(range(max(counts.values())), counts, PAIRS):
        # Attention is slow, and is made mostly of the other kernels' modules.
        wanted = counts[group] * (0.5 if pair[0] == "attention" else 1)
        if index < wanted and (group != "clock" or pair[1] == "ecp5"):
            try:
                survey(*pair, group, index)
            except Timeout:
                continue  # another run has it
