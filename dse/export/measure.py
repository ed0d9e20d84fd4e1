"""The `rtl` and `synth` fidelities. Both work on the very files that the Verilog export writes."""

import json
from typing import Any

import numpy as np

from dse.core.files import cached, digest, write_whole
from dse.core.kernel import Inputs, Run
from dse.core.space import Params
from dse.core.task import Task
from dse.export.skeleton import sources as skeleton
from dse.export.testbench import run_cases
from dse.export.verilog import Sources, time_limit
from dse.tools.cxxrtl import simulator
from dse.tools.nextpnr import routed
from dse.tools.process import scratch
from dse.tools.yosys import resources, yosys, yosys_version


def simulate_rtl(task: Task, params: Params, inputs: Inputs) -> tuple[Run, dict[str, int]]:
    """The run, whose timeline shows the ports, and what else the testbench measured."""
    sources = Sources(task, params)
    program = simulator(sources.rtl(), sources.top, sources.testbench())
    job = sources.kernel.job(params, inputs)
    limit = time_limit(sources.kernel.simulate(params, inputs).cycles)
    with scratch(sources.vectors(job, time_limit=limit)) as folder:
        [outcome] = run_cases(program, [folder])
        output = job.output(np.fromfile(folder / "result.bin", np.uint8))
        rows = np.loadtxt(folder / "timeline.txt", str, ndmin=2)
    spells = {stage: rows[rows[:, 0] == stage, 1:].astype(int) for stage in ("load", "store")}
    traffic = {"dram_bytes": outcome.dram_bytes} if sources.hardware.shell == "memory" else {}
    return Run(output, outcome.cycles, "rtl", lambda: spells), traffic


def synthesise(task: Task, params: Params, *, route: bool = True) -> dict[str, Any]:
    """Resources from Yosys and, for an ECP5 design that fits, Fmax from nextpnr."""
    sources = Sources(task, params)
    device = task.platform.device
    clock_mhz = task.platform.clock_mhz
    rtl, top = sources.rtl(), sources.top
    if task.interface == "skeleton":
        rtl, top = skeleton.verilog(task, params), skeleton.TOP
    files = rtl | sources.render("scripts/synth.ys", files=list(rtl), top=top)
    route = route and device.family == "ecp5"
    key = digest(
        yosys_version(), route and [device.part, device.capacities, clock_mhz], *files.values()
    )
    with cached("synth", key) as stored:
        if not stored.exists():
            with scratch(files) as folder:
                commands = ["script scripts/synth.ys", "flatten", "tee -q -o stat.json stat -json"]
                yosys(commands + ["write_json netlist.json"] * route, folder)
                cells = json.loads((folder / "stat.json").read_bytes())["design"]
                found = resources(device.family, cells["num_cells_by_type"])
                if route and all(found[name] <= most for name, most in device.capacities.items()):
                    found |= routed(folder / "netlist.json", device.part, clock_mhz)
            write_whole(stored, json.dumps(found))
        figures: dict[str, Any] = json.loads(stored.read_bytes())
    return figures
