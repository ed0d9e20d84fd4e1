"""The files of a skeleton, around one of our cores or the user's own network."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dse.core.metrics import Metrics
from dse.core.resolved import brief_workload
from dse.core.space import Params
from dse.core.task import Task
from dse.core.templates import Templates
from dse.export.ports import top_ports
from dse.export.skeleton.driver import Frame
from dse.export.skeleton.identity import PACKAGE, id_of_contents
from dse.export.verilog import Sources
from dse.kernels.shared.skeleton import OVERHEAD_CYCLES, StreamKernel
from dse.tools import ghdl
from dse.tools.process import scratch

_TEMPLATES = Path(__file__).parents[1] / "templates" / "skeleton"
_PARTS = ("ram", "byte_address", "frame_ingress", "network_runner", "inference_controller")
STATIC_FILES = (PACKAGE, *(f"skeleton_{part}.vhd" for part in _PARTS))
TOP = "skeleton"

Export = tuple[dict[str, bytes], dict[str, Any]]  # files, and what the manifest says of them


@dataclass(frozen=True)
class Example:
    """A packed frame, with what must come back and how long it must take, where they are known."""

    name: str
    description: str
    frame: bytes
    expected: bytes | None = None
    cycles: int | None = None


def _rtl(network: dict[str, bytes], templates: Templates) -> tuple[dict[str, bytes], bytes]:
    """The network with the skeleton around it, and their id."""
    parts = [f"rtl/{name}" for name in (*STATIC_FILES[1:], "skeleton.vhd")]
    rtl = network | templates.render(*parts)
    hardware_id = id_of_contents(rtl.values())
    return templates.render(f"rtl/{PACKAGE}", id=hardware_id) | rtl, hardware_id


def wrapped(
    network: dict[str, bytes],
    inputs: Frame,
    outputs: Frame,
    examples: list[Example],
    core: str | None = None,
    **about: Any,
) -> Export:
    """`core` names the SystemVerilog top in `network`, if it has one."""
    frames = {"inputs": inputs, "outputs": outputs}
    templates = Templates(_TEMPLATES, _TEMPLATES.parent, core=core, **frames, **about)
    (rtl, hardware_id), render = _rtl(network, templates), templates.render
    content = rtl | render("tb/host.cpp" if core else "tb/host.vhd")
    content |= render("meta.toml", "README.md", id=hardware_id, static_files=STATIC_FILES)
    content["driver.py"] = Path(__file__).with_name("driver.py").read_bytes()
    for example in examples:
        content[f"tb/vectors/{example.name}/input.bin"] = example.frame
        if example.expected is not None:
            content[f"tb/vectors/{example.name}/expected.bin"] = example.expected
    cases = [
        {"name": e.name, "description": e.description, "cycles": e.cycles}
        | {"compared": e.expected is not None}
        for e in examples
    ]
    details = {"top": TOP, "core": core, "files": list(rtl), "cases": cases}
    sizes = {name: asdict(frame) for name, frame in frames.items()}
    return content, details | sizes | {"hardware_id": hardware_id.hex()}


def _network(task: Task, params: Params) -> tuple[dict[str, bytes], Frame, Frame, str]:
    """One of our cores as a network: its files, its frames and its top."""
    kernel, core = task.kernel, Sources(task, params)
    assert isinstance(kernel, StreamKernel)
    sizes = kernel.frames(params)
    inputs, outputs = (
        Frame(int(kind.bits), depth, bool(kind.signed), 2.0**-kind.frac)
        for kind, depth in zip(
            kernel.formats(params), (sizes.in_depth, sizes.out_depth), strict=True
        )
    )
    adapter = Templates(_TEMPLATES).render(
        "rtl/network.vhd",
        core=core.top,
        hardware=core.hardware,
        ports=top_ports(core.hardware, task.platform.device.address_bits),
        inputs=inputs,
        outputs=outputs,
        row_length=kernel.inputs({})["x"].shape[-1],
    )
    return core.rtl() | adapter, inputs, outputs, core.top


def as_verilog(rtl: dict[str, bytes], core: str) -> dict[str, bytes]:
    """The same design for Yosys, which reads no VHDL."""
    vhdl = {name: text for name, text in rtl.items() if name.endswith(".vhd")}
    with scratch() as folder:
        converted = ghdl.to_verilog(vhdl, TOP, core, folder)
    return {name: text for name, text in rtl.items() if name not in vhdl} | {
        "skeleton.v": converted
    }


def verilog(task: Task, params: Params) -> dict[str, bytes]:
    network, inputs, outputs, core = _network(task, params)
    templates = Templates(_TEMPLATES, core=core, inputs=inputs, outputs=outputs)
    return as_verilog(_rtl(network, templates)[0], core)


def files(task: Task, params: Params, metrics: Metrics) -> Export:
    kernel, (network, inputs, outputs, core) = task.kernel, _network(task, params)
    assert isinstance(kernel, StreamKernel)
    x, examples = kernel.inputs({})["x"], []
    for name, about, values in (("workload", "as it is", x), ("mirrored", "reversed", np.flip(x))):
        given, wanted = (np.ravel(a).astype(object) for a in kernel.samples(params, values))
        description = f"the workload's {inputs.depth} samples, {about}"
        cycles = metrics["cycles"] + OVERHEAD_CYCLES
        examples.append(
            Example(name, description, inputs.pack(given), outputs.pack(wanted), cycles)
        )
    return wrapped(
        network,
        inputs,
        outputs,
        examples,
        core,
        title=f"{kernel.summary}. Generated by dse.",
        device=task.platform.device,
        workload=brief_workload(task),
        caveats=task.caveats(params),
        params=params,
        metrics=metrics,
        overhead=OVERHEAD_CYCLES,
    )
