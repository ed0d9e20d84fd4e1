"""Fits the AI Engine overheads to published runs, and cross-validates them. --write stores them."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import dse
from dse.kernels.aie.costs import FITTED, Overheads, costs
from dse.kernels.aie.model import Estimate

ROWS = pd.read_csv(Path(__file__).with_name("aie_measured.csv"), comment="#")
START = Overheads(transfer=5, call=70, group=14, take_word=0.5, give_word=0.5, store_word=2)
PULL = 0.02  # towards START, for what a generation's rows leave open


def design_of(row):
    workload = {key: getattr(row, key) for key in ("m", "k", "n", "dtype", "out_dtype")}
    params = {"distribution": "private", "plio_bits": 64}
    if row.source == "gama":
        workload["pl_mhz"], params = 300, {"distribution": "sliced", "plio_bits": 128}
    for axis in "mkn":
        params[f"tile_{axis}"] = tile = getattr(row, f"tile_{axis}")
        params[f"grid_{axis}"] = workload[axis] // tile
    params |= {key: value for key in ("mmul", "blocking") if pd.notna(value := getattr(row, key))}
    return dse.Problem(kernel="aie", device=row.device, workload=workload).design(**params)


def predicted(row, geometry, overheads, whole):
    found = costs(geometry, overheads, whole)
    if row.source == "aieml_tutorial":
        return found.call + geometry.groups * (found.body + found.store)
    return Estimate(geometry, found).period


def by_type(values, dtypes):
    """int16 has the generation's overheads, and another type scales those of a group."""
    base, scales = Overheads(*values[: len(START)]), [1, *values[len(START) :]]
    return {
        dtype: Overheads(base.transfer, base.call, *(scale * value for value in base[2:]))
        for dtype, scale in zip(dtypes, scales, strict=True)
    }


def fit(cases):
    # The tutorial's kernels are unrolled by hand, unlike ours, so they only serve as a check.
    cases = [case for case in cases if case[0].source != "aieml_tutorial"]
    dtypes = list(dict.fromkeys(["int16", *(row.dtype for row, _ in cases)]))
    start = np.array([*START, *[1] * len(dtypes[1:])], float)

    def residuals(values):
        overheads = by_type(values, dtypes)
        ratios = [
            predicted(row, g, overheads[row.dtype], np.asarray) / row.cycles for row, g in cases
        ]
        return np.r_[np.log(ratios), PULL * (values / start - 1)]

    solved = least_squares(residuals, start, bounds=(0, np.inf), loss="soft_l1", f_scale=0.03)
    return by_type(solved.x, dtypes)


def held_out_errors(cases):
    """Each row is predicted by a fit that saw no row of the same kernel, in any release."""

    def kernel_of(row):
        return (
            row.dtype,
            row.out_dtype,
            row.tile_m,
            row.tile_k,
            row.tile_n,
            min(row.k // row.tile_k, 3),
        )

    for row, geometry in cases:
        fitted = fit([case for case in cases if kernel_of(case[0]) != kernel_of(row)])
        overheads = fitted.get(row.dtype, fitted["int16"])
        yield abs(predicted(row, geometry, overheads, np.rint) / row.cycles - 1)


def main():
    stored, tables = {}, []
    for _, rows in ROWS.groupby("device"):
        designs = [(row, design_of(row)) for row in rows.itertuples()]
        cases = [(row, design.task.kernel.geometry(design.params)) for row, design in designs]
        family = cases[0][1].platform.device.family
        stored[family] = {name: np.round(o, 3).tolist() for name, o in fit(cases).items()}
        tables.append(rows.assign(error=list(held_out_errors(cases))))
    table = pd.concat(tables)
    is_library = table.source.str.startswith("dsplib")
    groups = [*table[is_library].groupby("device"), ("AMD's library", table[is_library])]
    for name, rows in [*groups, *table[~is_library].groupby("source")]:
        error = rows["error"]
        print(
            f"{name}: {len(rows)} rows, median {error.median():.1%}, "
            f"{(error <= 0.12).mean():.0%} within 12%, worst {error.max():.0%}"
        )
    print(table.nlargest(8, "error").to_string(index=False))
    if "--write" in sys.argv:
        lines = [f"  {json.dumps(name)}: {json.dumps(types)}" for name, types in stored.items()]
        FITTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
