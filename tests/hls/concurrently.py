"""Runs an HLS export with bounded streams and concurrent processes, which a C simulation lacks."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from dse.tools.ap_types import ap_types

REGION = re.compile(r"^#pragma HLS DATAFLOW\n(.*?)^}", re.MULTILINE | re.DOTALL)
DEPTH = re.compile(r"#pragma HLS STREAM variable=(\w+) depth=(.+)")
CALL = re.compile(r"[\w:]+(<.*>)?\(.*\)", re.DOTALL)


def concurrent(match):
    """Also holds a region to the canonical form: streams with depths, then calls."""
    body = re.sub(r"//.*", "", match[1])
    depths, made = dict(DEPTH.findall(body)), ["bounded::Region region;"]
    for statement in filter(None, map(str.strip, DEPTH.sub("", body).split(";"))):
        if statement.startswith("hls::stream"):
            name, many = re.search(r"> (\w+)(\[)?", statement[statement.rindex("> ") :]).groups()
            each = f"for (auto &each : {name}) each" if many else name
            made.append(f"{statement}; {each}.depth = {depths[name]};")
        else:
            assert CALL.fullmatch(statement), f"not canonical in a DATAFLOW region: {statement}"
            made.append(f"region.start([&] {{ {statement}; }});")
    return "\n".join([*made, "region.finish();\n}"])


def run_concurrently(export, scratch):
    """An index outside its array fails too."""
    folder = Path(shutil.copytree(export, scratch))
    for path in folder.glob("src/*"):
        path.write_text(REGION.sub(concurrent, path.read_text()))
    manifest = json.loads((folder / "design.json").read_text())
    units = [name for name in manifest["files"] if name.endswith(".cpp")]
    options = ["-std=c++17", "-w", "-O1", "-fsanitize=bounds", "-fno-sanitize-recover=all"]
    includes = ["-Isrc", f"-I{Path(__file__).parent}", f"-I{ap_types()}"]
    subprocess.run(["c++", *options, *includes, *units], cwd=folder, check=True)
    cases = [f"tb/vectors/{case['name']}" for case in manifest["cases"]]
    return subprocess.run(["./a.out", *cases], cwd=folder, capture_output=True, text=True)
