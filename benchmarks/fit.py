"""Fits the resource and clock models to `survey.py`'s results, and tests them on unseen designs."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from survey import KERNELS, design_of, records

import dse
from dse.core.space import as_columns
from dse.kernels.shared.fabric import FABRICS, FITS, period_terms, weighted

STATIC = {path.stem for path in Path(dse.__file__).parent.glob("kernels/*/rtl/*.sv")}
# Families whose LUTs are alike, and how much each may say about the other.
KIN = {"xc7": ("xcup", 0.4), "xcup": ("xc7", 0.4), "ecp5": ("ice40", 0), "ice40": ("ecp5", 0.03)}
TEST = Path(dse.__file__).parent / "data" / "accuracy.csv"


def area_of(record):
    design = design_of(record)
    return design.task.kernel.area(as_columns(design.params))


def modules(record):
    """By (module, resource): Yosys's count, and the model's terms. Traced circuits count as one."""
    counts, terms = defaultdict(float), defaultdict(float)
    for name, found in record["modules"].items():
        for resource in ("lut", "ff"):
            counts[name if name in STATIC else "circuit", resource] += found[resource]
    for name, resource, values in area_of(record).terms():
        terms[name, resource] += np.array(values)
    return {
        key: (counts[key], np.asarray(terms.get(key, []))) for key in counts.keys() | terms.keys()
    }


def solve(terms, targets, weights, stiffness):
    """Non-negative weights for the terms, held towards 1 where the data says little."""
    rows, size = terms * weights[:, None], terms.shape[1]
    pull = stiffness * np.sqrt(np.square(rows).sum(axis=0) / np.maximum((rows > 0).sum(axis=0), 1))
    pull += 1e-6
    found, _ = nnls(np.vstack([rows, np.eye(size) * pull]), np.r_[targets * weights, pull])
    return [round(weight, 3) for weight in found]


def fit_modules(surveyed, family):
    samples = defaultdict(list)
    for source, say in ((family, 1), KIN[family]):
        for found in surveyed[source] if say else ():
            for key, (count, terms) in found.items():
                if terms.any():
                    samples[key].append((terms, count, say / np.sqrt(max(count, terms.sum()) + 30)))
    fitted = defaultdict(dict)
    for (name, resource), rows in sorted(samples.items()):
        stiffness = {"lut": 0.15, "ff": 0.03}[resource]
        fitted[name][resource] = solve(*map(np.array, zip(*rows, strict=True)), stiffness)
    return fitted


def fit_clock(routed):
    periods = np.array([1000 / record["routed"]["fmax_mhz"] for record in routed])
    return solve(np.array([record["terms"] for record in routed]), periods, 1 / periods, 0.15)


def write_fit(family, fitted, clock):
    lines = ",\n".join(f'  "{name}": {json.dumps(own)}' for name, own in fitted.items())
    clock = f',\n"clock": {json.dumps(clock)}' if clock else ""
    (FITS / f"{family}.json").write_text(f'{{"modules": {{\n{lines}\n}}{clock}}}\n')
    vars(FABRICS[family]).pop("fit", None)


def comparisons(routed):
    """Each unseen design's figures. A clock is predicted by a fit to all the others."""
    for record in records("test"):
        design = design_of(record)
        for name in ("lut", "ff", "dsp", "bram"):
            actual = sum(found[name] for found in record["modules"].values())
            yield design, name, design.evaluate()[name], actual
    for record in routed:
        design, weights = design_of(record), fit_clock([r for r in routed if r is not record])
        period = weighted(record["terms"], weights)
        yield design, "fmax_mhz", round(1000 / period, 1), record["routed"]["fmax_mhz"]


def worst_modules(kernel):
    """Where the terms fit worst, as a share of each whole design: what to improve next."""
    errors = defaultdict(list)
    for family, fabric in FABRICS.items():
        for record in records("fit", kernel, family):
            for (name, resource), (count, terms) in modules(record).items():
                model = weighted(terms, fabric.fit["modules"].get(name, {}).get(resource))
                whole = sum(found[resource] for found in record["modules"].values())
                errors[resource, name, family].append(100 * abs(model - count) / whole)
    table = pd.Series({key: np.mean(found) for key, found in errors.items()}).unstack()
    return table.loc[table.max(axis=1).nlargest(16).index].round(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explain", choices=KERNELS, help="show the fit's worst modules, untested")
    explain = parser.parse_args().explain
    surveyed = {family: [*map(modules, records("fit", family=family))] for family in FABRICS}
    routed = [record for record in records("clock") if "fmax_mhz" in record["routed"]]
    for record in routed:
        record["terms"] = np.hstack(period_terms(area_of(record)))
    for family in FABRICS:
        write_fit(family, fit_modules(surveyed, family), family == "ecp5" and fit_clock(routed))
    if explain:
        raise SystemExit(worst_modules(explain))
    rows = [
        (d.task.kernel.name, d.task.platform.device.family, *rest)
        for d, *rest in comparisons(routed)
    ]
    table = pd.DataFrame(rows, columns=["kernel", "family", "metric", "model", "actual"])
    table.to_csv(TEST, index=False)
    table["error"] = 100 * (table["model"] - table["actual"]).abs() / table["actual"].clip(lower=1)
    for keys in (["metric", "kernel"], ["metric", "family"], ["metric"]):
        errors = table.groupby(keys)["error"]
        print(errors.agg(["size", "mean", "max", lambda e: (e == 0).sum()]).round(1))
