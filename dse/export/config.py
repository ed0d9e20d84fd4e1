"""The `config` target: a design's parameters for the user's own generator, and their templates."""

import json
import math
import re
import traceback
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dse.core.errors import Mismatch, SpecError, ToolError, under
from dse.core.files import digests_as_saved
from dse.core.metrics import Metrics
from dse.core.space import Params
from dse.core.task import Task
from dse.core.templates import Templates
from dse.export.verification import Check, Verification
from dse.tools.compiler import compile_program
from dse.tools.process import run, scratch

_TEMPLATES = Path(__file__).parent / "templates" / "config"
_SCOPE = (
    "This checked that the files hold the design's parameters. It ran no HDL or Tcl tool, "
    "and says nothing of the hardware that you generate from them."
)

Value = bool | int | float | str


def _quoted(text: str) -> str:
    """C, SystemVerilog and Tcl all read three octal digits as a byte."""
    escaped = re.sub(rb"[^\w .,:/+=()<>-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode())
    return f'"{escaped.decode()}"'


def _number(value: float) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _is_long(value: Value) -> bool:
    return isinstance(value, int) and abs(value) >= 2**31


def _c(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value)
    literal = _number(value) + "LL" * _is_long(value)
    return f"({literal})" if literal.startswith("-") else literal


def _sv(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, bool):
        return f"1'b{value:d}"
    return "-" * (value < 0) + f"64'sd{abs(value)}" if _is_long(value) else str(value)


def _sv_type(value: Value) -> str:
    """Text has none, since Yosys lacks `string`."""
    if isinstance(value, str):
        return ""
    return "longint" if _is_long(value) else {bool: "bit", int: "int"}.get(type(value), "real")


def _tcl(value: Value) -> str:
    if not isinstance(value, str):
        return _number(value)
    return _quoted(value) if value.isascii() else f"[encoding convertfrom utf-8 {_quoted(value)}]"


_LITERALS: dict[str, Any] = {"c": _c, "sv": _sv, "tcl": _tcl}


def _check(params: Params) -> None:
    owners: dict[str, str] = {}
    for name, value in params.items():
        if not (name.isascii() and name.isidentifier()):
            cause = "a name must be ASCII letters, digits and _, and not start with a digit"
            raise SpecError(f"the parameter {name!r} cannot be exported: {cause}")
        if (owner := owners.setdefault(name.upper(), name)) != name:
            raise SpecError(f"the parameters {owner!r} and {name!r} would both be {name.upper()}")
        if isinstance(value, str):
            fits, kind = not re.search("[\0\ud800-\udfff]", value), "Unicode text without NUL"
        elif isinstance(value, int):
            fits, kind = abs(value) < 2**63, "of a size below 2^63"
        else:
            fits, kind = isinstance(value, float) and math.isfinite(value), "a finite number"
        if not fits:
            raise SpecError(f"to be exported, the parameter {name!r} must be {kind}, not {value!r}")


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Keys come first, so that `params.values` is the parameter and not the method."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


def _rendered(path: Path, source: bytes, context: dict[str, Any]) -> bytes:
    sandbox = _Sandbox(
        loader=jinja2.DictLoader({}), undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    sandbox.filters.update(_LITERALS)
    try:
        return sandbox.from_string(source.decode("utf-8-sig")).render(context).encode()
    except UnicodeDecodeError as error:
        line, cause = source.count(b"\n", 0, error.start) + 1, "is not UTF-8; save it as that"
    except Exception as error:  # an expression can raise anything
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno or 1 for frame in frames if frame.filename == "<template>"]
        line, cause = getattr(error, "lineno", lines[-1] if lines else 1), str(error)
        if isinstance(error, jinja2.TemplateNotFound):
            cause = f"a template cannot read another file, such as {error.name!r}"
    raise SpecError(cause, place=f"{path}:{line}")


def files(task: Task, params: Params, metrics: Metrics) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The export's files, and what its manifest says of them."""
    _check(params)
    templates = Templates(_TEMPLATES, params=params, sv_type=_sv_type, **_LITERALS)
    content = templates.render("params_pkg.sv", "params.h", "params.tcl")
    content["params.json"] = (json.dumps(params, indent=2) + "\n").encode()
    spec, inputs = task.portable
    context = {"params": params, "metrics": dict(metrics), "spec": spec}
    for name, path in task.spec.export.templates.items():
        source = inputs[spec["export"]["templates"][name]]  # the copy that the export keeps
        with under("export", "templates", name):
            content[f"rendered/{name}"] = _rendered(path, source, context)
    return content, {"files": list(content)}


def _read_json(content: bytes, params: Params) -> dict[str, Any]:
    return dict(json.loads(content))


def _read_header(content: bytes, params: Params) -> dict[str, Any]:
    reader = Templates(_TEMPLATES, params=params).one("read.cpp")
    with scratch({"params.h": content, "read.cpp": reader}) as folder:
        compile_program(["read.cpp"], folder)
        lines = run("The header's reader", [folder / "program"], folder).splitlines()
    values = (json.loads(line) for line in lines)
    texts = (bytes.fromhex(v).decode() if isinstance(v, str) else v for v in values)
    return dict(zip(params, texts, strict=True))


def verify(folder: Path, manifest: dict[str, Any]) -> Verification:
    """Reads the values back from the JSON and the header, and checks the rest for edits."""
    readers = {
        "params.json": (_read_json, "parsed"),
        "params.h": (_read_header, "compiled as C++ and printed"),
    }
    params, checks = manifest["params"], []
    _check(params)
    for name in manifest["files"]:
        path = folder / name
        if name not in readers:
            if manifest["checksums"].get(name) not in digests_as_saved(path):
                raise Mismatch(f"{path} was changed after the export")
            checks.append(Check(name, "checksum", output="is as it was exported"))
            continue
        read, how = readers[name]
        try:
            found = read(path.read_bytes(), params)
        except (ValueError, TypeError, ToolError) as error:
            raise Mismatch(f"{path} cannot be read: {error}") from None
        for key in params | found:
            if found.get(key) != params.get(key):
                raise Mismatch(f"{path}: {key} is {found.get(key)!r}, not {params.get(key)!r}")
        checks.append(Check(name, how, output="equals the design's parameters"))
    return Verification(checks, _SCOPE)
