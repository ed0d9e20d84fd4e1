"""What there is to choose from."""

from typing import Any

from dse.core.devices import Fpga, devices
from dse.core.kernel import ExternalKernel
from dse.core.spec import FORMAT
from dse.kernels import find_kernel, kernel_names

_STARTER = """\
# {summary}. `dse list` shows every parameter, metric and device.
format: {format}
kernel: {name}
device: {device.name}
# clock_mhz: {device.clock_mhz:g}   # by default, the device's
{memory}
{starter}
minimize: [{objectives}]   # and/or maximize
constraints: ["{resource} <= 70%"]   # fitting the device always applies

search: {{sampler: guided, fidelity: sim, trials: 300, seed: 0}}
export: {{pick: knee}}   # or an objective's name
"""
_MEMORY = "# memory: {{latency: {0.latency}, gb_per_s: {0.gb_per_s:g}}}   # likewise; or: ideal\n"


def starter(kernel: str) -> str:
    """A commented spec to begin from."""
    found = find_kernel(kernel)
    if issubclass(found, ExternalKernel):
        return f"# {found.summary}.\nformat: {FORMAT}\nkernel: {found.name}\n{found.starter}"
    device = devices()[found.starter_device]
    return _STARTER.format(
        device=device,
        memory=_MEMORY.format(device) if isinstance(device, Fpga) else "",
        resource=next(iter(device.capacities)),
        summary=found.summary,
        format=FORMAT,
        name=found.name,
        starter=found.starter,
        objectives=", ".join(found.objectives),
    )


def catalogue() -> dict[str, list[dict[str, Any]]]:
    """Tables, by title, of the kernels with their parameters and metrics, and of the devices."""
    kernels = [find_kernel(name) for name in kernel_names()]
    tables: dict[str, list[dict[str, Any]]] = {
        "Kernels": [{"kernel": k.name, "what it is": k.summary} for k in kernels]
    }
    for title, kernel in (item for k in kernels for item in k.variants().items()):
        if issubclass(kernel, ExternalKernel):  # its spec names them
            continue
        tables[f"Parameters of {title}"] = [
            {"parameter": p.name, "values": p.legal, "meaning": p.doc} for p in kernel.parameters
        ]
        tables[f"Metrics of {title}"] = [
            {"metric": metric.name, "meaning": metric.doc} for metric in kernel.metrics
        ]
    for name, device in devices().items():
        is_fpga = isinstance(device, Fpga)
        shown = ("port_bits", "gb_per_s", "latency") if is_fpga else ("rows", "family")
        row = {"device": name, **device.capacities, "clock_mhz": device.clock_mhz}
        rows = tables.setdefault("FPGA devices" if is_fpga else "AI Engine devices", [])
        rows.append(row | {field: getattr(device, field) for field in shown})
    return tables
