"""What there is to choose from."""

from typing import Any

from dse.core.devices import RESOURCES, devices
from dse.core.spec import FORMAT
from dse.kernels import find_kernel, kernel_names

_STARTER = """\
# {summary}. `dse list` shows every parameter, metric and device.
format: {format}
kernel: {name}
device: kv260
# clock_mhz: 250                         # the clock and the memory default to the device's
# memory: {{latency: 40, gb_per_s: 4.8}}   # or: ideal

{starter}
minimize: [{objectives}]   # and/or maximize
constraints: ["lut <= 70%"]         # fitting the device always applies

search: {{sampler: guided, fidelity: sim, trials: 300, seed: 0}}
export: {{pick: knee}}                # or an objective's name
"""


def starter(kernel: str) -> str:
    """A commented spec to begin from."""
    found = find_kernel(kernel)
    return _STARTER.format(
        summary=found.summary,
        format=FORMAT,
        name=found.name,
        starter=found.starter,
        objectives=", ".join(found.objectives),
    )


def catalogue() -> dict[str, list[dict[str, Any]]]:
    """Tables, by title, of the kernels with their parameters and metrics, and of the devices."""
    kernels = [find_kernel(name) for name in kernel_names()]
    tables = {"Kernels": [{"kernel": k.name, "what it is": k.summary} for k in kernels]}
    for kernel in kernels:
        tables[f"Parameters of {kernel.name}"] = [
            {"parameter": p.name, "values": p.legal, "meaning": p.doc} for p in kernel.parameters
        ]
        tables[f"Metrics of {kernel.name}"] = [
            {"metric": metric.name, "meaning": metric.doc} for metric in kernel.metrics
        ]
    shown = (*RESOURCES, "clock_mhz", "port_bits", "gb_per_s", "latency")
    tables["Devices"] = [
        {"device": name} | {field: getattr(device, field) for field in shown}
        for name, device in devices().items()
    ]
    return tables
