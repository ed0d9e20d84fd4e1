import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import SMALL_SPEC, TINY, gemm

import dse
from dse.core.kernel import Kernel
from dse.core.metrics import TIMING
from dse.core.schema import Section
from dse.core.spec import Spec
from dse.core.task import Task
from dse.export import export
from dse.kernels.gemm import Gemm

TEXT = 'a "naïve" 😀 \\n \\ $x [exit] {} `define %d ??/ */ //\n\t\r\x1a7'
VALUES = {
    "text": TEXT,
    "plain": "$x [y] 010",
    "module": -3,
    "EOF": -(2**63) + 1,
    "edge": 2**31,
    "values": -1e-7,
    "third": 1 / 3,
    "on": True,
    "empty": "",
}


def config(folder, params=VALUES, **section):
    """As for a kernel whose parameters are the user's own."""
    design = gemm(export=section).design(**TINY)
    export(design.task, params, design.evaluate(), "config", folder, force=False)
    return folder


def output(folder, *command, **options):
    return subprocess.check_output(command, cwd=folder, text=True, **options).split()


def test_json_and_the_header_give_the_values_back(tmp_path):
    folder = config(tmp_path / "a naïve 'folder'")
    assert json.loads((folder / "params.json").read_text()) == VALUES
    assert "params.h (compiled as C++ and printed)" in repr(dse.verify(folder))


@pytest.mark.system
def test_c_gives_the_values_back(need, tmp_path):
    source = """#include <stdio.h>\n#include "params.h"\nint main(void) {
      printf("%d %lld %.17g ", -PARAM_MODULE, PARAM_EOF, PARAM_THIRD);
      for (const char *c = PARAM_TEXT; *c; ++c) printf("%02x", *c & 255);
    }"""
    output(config(tmp_path), need("gcc"), "-xc", "-std=c99", "-Wall", "-Werror", "-", input=source)
    expected = ["3", str(VALUES["EOF"]), f"{1 / 3:.17g}", TEXT.encode().hex()]
    assert output(tmp_path, "./a.out") == expected


@pytest.mark.system
def test_systemverilog_gives_the_values_back(need, tmp_path):
    (config(tmp_path) / "top.sv").write_text("""module top; import params_pkg::*;
      initial $display("%h %0d %0d %0d %0d %h %h", TEXT, MODULE, EOF, EDGE, ON,
                       $realtobits(VALUES), $realtobits(THIRD));
    endmodule\n""")
    output(tmp_path, need("verilator"), "--lint-only", "-Wall", "params_pkg.sv", "top.sv")
    output(tmp_path, need("iverilog"), "-g2012", "params_pkg.sv", "top.sv")
    whole = [str(int(VALUES[name])) for name in ("module", "EOF", "edge", "on")]
    reals = [np.array(VALUES[name], ">f8").tobytes().hex() for name in ("values", "third")]
    assert output(tmp_path, "vvp", "a.out") == [TEXT.encode().hex(), *whole, *reals]


@pytest.mark.system
def test_tcl_gives_the_values_back(need, tmp_path):
    script = """source params.tcl
    dict for {k v} $params {puts $k=[binary encode hex [encoding convertto utf-8 $v]]}\n"""
    expected = [f"{k}={str(v).encode().hex()}" for k, v in (VALUES | {"on": 1}).items()]
    assert output(config(tmp_path), need("tclsh"), input=script) == expected


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"my size": 1}, "'my size' cannot be exported"),
        ({"größe": 1}, "'größe' cannot be exported"),
        ({"2x": 1}, "'2x' cannot be exported"),
        ({"n": 1, "N": 2}, "'n' and 'N' would both be N"),
        ({"n": 2**63}, "'n' must be of a size below"),
        ({"n": float("inf")}, "'n' must be a finite number"),
        ({"n": "a\0b"}, "'n' must be Unicode text"),
    ],
)
def test_what_a_language_cannot_hold_is_refused_by_name(tmp_path, params, message):
    with pytest.raises(dse.SpecError, match=message):
        config(tmp_path / "out", params)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("params.json", "-3", "-4", "module is -4, not -3"),
        ("params.json", "{\n", "", "cannot be read"),
        ("params.h", "(-3)", "(-4)", "module is -4, not -3"),
        ("params.h", "PARAM_ON", "PARAM_OFF", "cannot be read"),
        ("params.tcl", "-3", "-4", "was changed"),
        ("params_pkg.sv", "-3", "-4", "was changed"),
    ],
)
def test_verify_fails_on_a_changed_file(tmp_path, file, old, new, message):
    path = config(tmp_path) / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(dse.Mismatch, match=f"{file}.*{message}"):
        dse.verify(tmp_path)


def test_templates_travel_with_results_and_exports(tmp_path):
    (source := tmp_path / "source").mkdir()
    text = "{{ params.rows }} {{ metrics.cycles }} {{ spec.workload.m }} {{ 'é'|c }}\n"
    (source / "my größe.txt.j2").write_text(text, "utf-8-sig")
    spec = SMALL_SPEC.replace("targets: []", "templates: my größe.txt.j2")
    (source / "s.yaml").write_text(spec.replace("trials: 20", "trials: 2"))
    problem = dse.load(source / "s.yaml")
    assert problem.spec["export"]["targets"] == ["verilog", "config"]
    problem.search(tmp_path / "result")
    shutil.rmtree(source)
    design = dse.open(tmp_path / "result").pick()
    folder = design.export(tmp_path / "out", "config")
    expected = f'{design.params["rows"]} {design.evaluate("sim")["cycles"]} 24 "\\303\\251"\n'
    assert (folder / "rendered/my größe.txt").read_text() == expected

    manifest = json.loads((folder / "design.json").read_text())
    again = dse.Problem.from_spec(manifest["spec"], folder).design(**manifest["params"])
    assert (
        again.export(tmp_path / "b", "config") / "rendered/my größe.txt"
    ).read_text() == expected


def test_a_template_reads_any_parameter_and_overwrites_nothing(tmp_path):
    (tmp_path / "t").write_text("{{ params.values }}")
    folder = config(tmp_path / "out", templates={"params.json": tmp_path / "t"})
    assert (folder / "rendered/params.json").read_text() == "-1e-07"
    assert json.loads((folder / "params.json").read_text()) == VALUES


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{{ params.rowz }}", "rowz"),
        (b"{{ params.rowz|c }}", "rowz"),
        (b"{{ params.rowz|sv }}", "rowz"),
        (b"{% for %}", "Expected an expression"),
        (b"{{ 1 // 0 }}", "by zero"),
        (b"{{ params.__class__ }}", "unsafe"),
        (b"{{ params.clear() }}", "unsafe"),
        (b"{% include 'other' %}", "cannot read another file"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_templates_error_names_its_file_and_line(tmp_path, line, message):
    (path := tmp_path / "t.j2").write_bytes(b"one\ntwo\n" + line + b"\nfour\n")
    with pytest.raises(dse.SpecError, match=f"{re.escape(str(path))}:3: .*{message}"):
        config(tmp_path / "out", templates=[path])


@pytest.mark.parametrize(
    "names", [["../x"], ["/x"], ["a/../../x"], ["..\\x"], [""], ["a\nb"], ["a", "A"], ["a", "a/b"]]
)
def test_outputs_that_escape_or_collide_are_refused(names):
    with pytest.raises(dse.SpecError, match=f"export.templates: {re.escape(repr(names[0]))}"):
        gemm(export={"templates": dict.fromkeys(names, __file__)})


class Modelled(Kernel):
    name, summary, version, workload_type = "modelled", "Only a model", 1, Section
    metrics, objectives = TIMING[:1], ("cycles",)
    parameters = tuple(p for p in Gemm.parameters if p.name == "rows")

    def ranges(self):
        return {"rows": [1, 2]}

    def complete(self, given):
        return given

    def model(self, designs):
        return {"cycles": 10 // designs["rows"]}


@pytest.mark.parametrize("targets", [Kernel.targets, ()])
def test_a_kernel_with_only_a_model_has_config(tmp_path, monkeypatch, targets):
    monkeypatch.setattr(Modelled, "targets", targets)
    given = {"device": "kv260", "workload": {}, "search": {"fidelity": "model"}}
    spec = Spec.parse({"kernel": "modelled", **given})
    design = dse.Design(Task(spec, Modelled, tmp_path), {"rows": 2})
    assert json.loads((design.export(tmp_path) / "params.json").read_text()) == {"rows": 2}
    with pytest.raises(dse.SpecError, match="does not apply to modelled, which has config"):
        design.export(tmp_path, "verilog")
