"""The manual's examples run, its links lead somewhere, and its generated pages are current.

After a block's language comes the file that it stands for, or what it `needs` that is not here.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import dse
from dse.api import json_schema, starter
from dse.core.yaml_file import YamlFile
from dse.kernels import kernel_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
AROUND_A_FRAGMENT = {"kernel": "gemm", "device": "kv260", "workload": {"m": 9, "k": 9, "n": 9}}


def blocks(page):
    return re.findall(r"^```(\w+) ?(.*?)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.system
@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()

    for language, remark, text in blocks(page):
        if remark.startswith("needs"):
            if language == "python":
                compile(text, page.name, "exec")
            continue
        if remark:
            (tmp_path / remark).write_text(text, "utf-8")
        if language == "yaml":
            jsonschema.validate(spec := AROUND_A_FRAGMENT | yaml.safe_load(text), json_schema())
            dse.Problem.from_spec(spec, tmp_path).design().evaluate()
        elif language in ("python", "sh"):
            run(*([sys.executable] if language == "python" else ["sh", "-e"]), "-c", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], file


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["files"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run `make docs`"


def test_the_schema_takes_good_specs_and_marks_mistakes():
    jsonschema.Draft7Validator.check_schema(schema := json_schema())
    validator = jsonschema.Draft7Validator(schema)
    for path in ROOT.glob("configs/*.yaml"):
        validator.validate(YamlFile.read(path).data)
    for name in kernel_names():
        validator.validate(yaml.safe_load(starter(name)))
    for mistake in (
        {"device": "ve2802"},
        {"workload": {"m": 9, "k": 70_000, "n": 9}},
        {"space": {"lanes": 4}},
        {"space": {"bus_bits": [48]}},
        {"minimize": ["bound"]},
        {"search": {"trails": 5}},
    ):
        assert not validator.is_valid(AROUND_A_FRAGMENT | mistake), mistake
