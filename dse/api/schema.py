"""The JSON Schema of a spec, with which an editor completes and checks one."""

from typing import Any

from dse.core.devices import devices_like
from dse.core.kernel import ExternalKernel, Kernel
from dse.core.schema import Section
from dse.core.space import Parameter
from dse.core.spec import TARGETS, Spec
from dse.kernels import find_kernel, kernel_names

Schema = dict[str, Any]

# Pydantic leaves a bound under its own name if a validator comes before it.
_BOUNDS = {"ge": "minimum", "le": "maximum", "lt": "exclusiveMaximum"}
_RANGE = {
    "type": "object",
    "properties": {name: {"type": "integer"} for name in ("min", "max", "step")},
    "required": ["min", "max"],
    "additionalProperties": False,
}


def section_schema(section: type[Section]) -> Schema:
    """With the sections inside it written out in place."""
    whole = section.model_json_schema()
    inner = whole.pop("$defs", {})

    def tidied(node: Any) -> Any:
        if not isinstance(node, dict):
            return list(map(tidied, node)) if isinstance(node, list) else node
        if "$ref" in node:
            node = inner[node.pop("$ref").rpartition("/")[2]] | node
        if "properties" in node:
            node = node | {"additionalProperties": False}
        kept = {name: value for name, value in node.items() if name not in _BOUNDS}
        kept |= {new: node[old] for old, new in _BOUNDS.items() if old in node}
        return {name: tidied(value) for name, value in kept.items() if name != "title"}

    found: Schema = tidied(whole)
    found.pop("description", None)  # a docstring, for those who read the code
    return found


def _one_or_list(one: Schema, *others: Schema) -> Schema:
    return {"anyOf": [one, {"type": "array", "items": one}, *others]}


def _parameter(parameter: Parameter) -> Schema:
    whole = {"type": "integer", "minimum": parameter.low, "maximum": parameter.high}
    one: Schema = {"enum": list(parameter.choices)} if parameter.choices else whole
    return {"description": parameter.doc, **_one_or_list(one, {"$ref": "#/definitions/range"})}


def _own_keys(kernel: type[Kernel[Any, Any]]) -> Schema:
    variants = kernel.variants().values()
    keys: Schema = {"workload": {"anyOf": [section_schema(v.workload_type) for v in variants]}}
    if issubclass(kernel, ExternalKernel):  # the rest are the user's to name
        return {"properties": keys}
    metrics = {m.name: m for v in variants for m in v.metrics if not (m.words or m.text)}
    keys |= {
        "device": {"anyOf": [{"enum": devices_like(kernel.device_type)}, {"type": "object"}]},
        "interface": {"enum": list(kernel.interfaces)},
        "space": {
            "properties": {p.name: _parameter(p) for v in variants for p in v.parameters},
            "additionalProperties": False,
        },
        **dict.fromkeys(("minimize", "maximize"), _one_or_list({"enum": list(metrics)})),
    }
    return {"properties": keys, "required": ["device"]}


def json_schema() -> Schema:
    """For every installed kernel. It knows only the usual spelling of each key and value."""
    schema = section_schema(Spec)
    keys = schema["properties"]
    keys["kernel"]["enum"] = kernel_names()
    keys["export"]["properties"]["targets"] |= _one_or_list({"enum": list(TARGETS)})
    by_kernel = [
        {"if": {"properties": {"kernel": {"const": name}}}, "then": _own_keys(find_kernel(name))}
        for name in kernel_names()
    ]
    draft = "http://json-schema.org/draft-07/schema#"
    ranges = {"range": {"anyOf": [_RANGE, {"type": "string", "pattern": "->"}]}}
    return {
        "$schema": draft,
        "title": "A dse spec",
        **schema,
        "allOf": by_kernel,
        "definitions": ranges,
    }
