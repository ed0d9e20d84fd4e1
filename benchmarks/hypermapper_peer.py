"""HyperMapper on a black box, in its own environment. It logs the designs that it tries."""

import json
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from black_boxes import BOXES, space
from hypermapper import optimizer

box, trials, log = BOXES[sys.argv[1]], int(sys.argv[2]), Path(sys.argv[3]).absolute()
values, first = space(box), 30
objectives = [f"f{i}" for i in range(len(box(*(v[0] for v in values.values()))[0]))]


def evaluate(design):
    design = {n: v if isinstance(v, str) else int(v) for n, v in design.items()}
    with log.open("a") as file:
        print(json.dumps(design), file=file)
    costs, builds = box(**design)
    # Logarithms, which suit its scalarisations, and which our sampler takes too.
    return dict(zip(objectives, map(float, np.log(costs)), strict=True)) | {"Valid": bool(builds)}


scenario = {
    "application_name": box.__name__,
    "optimization_objectives": objectives,
    "optimization_iterations": trials - first,
    "design_of_experiment": {"number_of_samples": first},
    "number_of_cpus": 1,
    "feasible_output": {
        "enable_feasible_predictor": True,
        "true_value": "True",
        "false_value": "False",
    },
    "input_parameters": {
        name: {"parameter_type": "categorical" if isinstance(v[0], str) else "ordinal", "values": v}
        for name, v in values.items()
    },
}
with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
    os.chdir(folder)
    Path("scenario.json").write_text(json.dumps(scenario))
    log.write_text("")
    optimizer.optimize("scenario.json", evaluate)
