"""Writes reference.md and spec.schema.json from the code: `make docs`."""

import json
from pathlib import Path

from dse.api import json_schema
from dse.api.schema import section_schema
from dse.core.devices import EngineArray, Fpga
from dse.core.kernel import ExternalKernel
from dse.core.spec import Spec
from dse.kernels import find_kernel, kernel_names

HEAD = """\
# Spec reference

`make docs` generates this page from the schema. [The spec](spec.md) explains the syntax, and each
kernel's page what its choices do in hardware.
"""


def table(title, columns, rows):
    lines = [f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows)]
    return "\n".join([f"\n{title}\n", *lines, ""])


def code(values):
    return ", ".join(f"`{v if isinstance(v, str) else json.dumps(v)}`" for v in values)


def legal(schema):
    """The words or the numbers that a key takes."""
    for option in schema.get("anyOf", [schema]):
        if "enum" in option:
            return code(option["enum"])
        if option.get("type") in ("integer", "number") and "minimum" in option:
            high = option.get("maximum") or option.get("exclusiveMaximum", 1) - 1
            return f"{option['minimum']:,.3g} " + (f"to {high:,}" if high else "or more")
    return ""


def keys(schema, prefix="", skip=()):
    for name, key in schema["properties"].items():
        default = key.get("default")
        shown = "" if default is None or isinstance(default, list | dict) else code([default])
        needed = "required" if name in schema.get("required", ()) else shown
        yield f"`{prefix}{name}`", key["description"], legal(key), needed
        for option in key.get("anyOf", [key]):
            if "properties" in option and name not in skip:
                yield from keys(option, f"{prefix}{name}.")


def key_table(title, section, skip=()):
    rows = keys(section_schema(section), skip=skip)
    return table(title, ("Key", "Meaning", "Values", "Default"), rows)


def kernel_tables(title, kernel):
    yield f"\n## {title}\n\n{kernel.summary}.\n"
    yield key_table("### `workload`", kernel.workload_type)
    if issubclass(kernel, ExternalKernel):
        return
    rows = [(f"`{p.name}`", p.doc, code(p.choices) or p.legal) for p in kernel.parameters]
    yield table("### `space`", ("Parameter", "Meaning", "Values"), rows)
    yield f"\nIts metrics are {code(metric.name for metric in kernel.metrics)}."
    yield f"\nThe default objectives are {code(kernel.objectives)}."
    yield f"\nInterfaces: {code(kernel.interfaces)}. Fidelities: {code(kernel.fidelities)}.\n"


def reference():
    kernels = {t: k for name in kernel_names() for t, k in find_kernel(name).variants().items()}
    parts = [HEAD, key_table("## Keys", Spec, skip=["device"])]
    parts += [part for item in kernels.items() for part in kernel_tables(*item)]
    meanings = {}
    for kernel in kernels.values():
        for metric in getattr(kernel, "metrics", ()):
            meanings.setdefault((metric.name, metric.doc), []).append(kernel.name)
    rows = [(f"`{name}`", doc, code(dict.fromkeys(of))) for (name, doc), of in meanings.items()]
    parts.append(table("## Metrics", ("Metric", "Meaning", "Of"), sorted(rows)))
    parts.append(key_table("## An FPGA as `device`", Fpga))
    parts.append(key_table("## An AI Engine array as `device`", EngineArray))
    return "".join(parts)


def files():
    schema = json.dumps(json_schema(), ensure_ascii=False, indent=1)
    return {"reference.md": reference(), "spec.schema.json": schema + "\n"}


if __name__ == "__main__":
    for name, text in files().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
