"""A correction of the model's resources, fitted to vendor reports.

No weight is negative, so a design that the model finds smaller in every resource stays so.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dse.core.devices import RESOURCES
from dse.core.errors import SpecError
from dse.core.files import read_stored
from dse.core.schema import Count, Section, one_of

FORMAT = 1
TOOLS = {"vivado": "Vivado's counts", "hls": "HLS estimates"}

Figures = Mapping[str, NDArray[Any]]
Weights = dict[str, dict[str, float]]
_Resource = Annotated[str, one_of("resource", *RESOURCES)]
_Term = Annotated[str, one_of("term", *RESOURCES, "constant")]
_Weight = Annotated[float, Field(ge=0, le=1e9)]

# Each resource's terms, and how far each weight is expected to stray from the identity. Tools
# differ in what they fold into DSPs and RAMs, and in which kind of RAM they choose.
_SPREAD: Weights = {
    "lut": {"lut": 0.25, "dsp": 10, "bram": 10, "constant": 200},
    "ff": {"ff": 0.25, "dsp": 20, "bram": 20, "constant": 200},
    "dsp": {"dsp": 0.25, "constant": 0.5},
    "bram": {"bram": 0.25, "uram": 0.5, "constant": 0.5},
    "uram": {"uram": 0.25},
}
# A report is expected to scatter by this share of the model's figure, plus the floor.
_SCATTER = 0.05
_FLOOR = {"lut": 20, "ff": 20, "dsp": 0.5, "bram": 0.5, "uram": 0.5}
_LEAST_GAIN = 0.25  # or a search would take the resource for free


class Calibration(Section):
    format: Count = FORMAT
    family: Annotated[str, one_of("family", "xc7", "xcup")]
    tool: Annotated[str, one_of("tool", *TOOLS)]
    reports: Count
    models: Annotated[dict[str, Count], Field(min_length=1)]  # each fitted kernel's version
    weights: dict[_Resource, Annotated[dict[_Term, _Weight], Field(min_length=1)]]

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = read_stored(path, "a calibration", FORMAT)
        try:
            return cls.parse(stored)
        except SpecError as error:
            raise SpecError(f"not a calibration: {error}", place=str(path)) from None

    def text(self) -> str:
        return json.dumps(self.model_dump(), indent=2) + "\n"

    def caveats(self, kernel: str, version: int) -> list[str]:
        basis = f"{TOOLS[self.tool]} in {self.reports} report{'s' * (self.reports > 1)}"
        caveats = [f"Resources from `model` are calibrated to {basis}; `synth` is still Yosys's."]
        if kernel not in self.models:
            others = ", ".join(self.models)
            caveats.append(f"The calibration was fitted on {others}, and may not suit {kernel}.")
        elif self.models[kernel] != version:
            caveats.append(
                f"The calibration was fitted to version {self.models[kernel]} of {kernel}'s model, "
                f"which is now {version}; run `dse calibrate` again."
            )
        return caveats


def corrected(weights: Weights, figures: Figures) -> dict[str, NDArray[Any]]:
    """The resources among `figures`, mapped and rounded to what a device can hold."""
    terms = {**figures, "constant": 1}
    found = {}
    for name in filter(figures.__contains__, weights):
        total = sum(
            weight * np.asarray(terms.get(term, 0)) for term, weight in weights[name].items()
        )
        step = 0.5 if name == "bram" else 1.0
        found[name] = np.rint(total / step) * step
    return found


def fit(modelled: Figures, reported: Figures) -> Weights:
    """Non-negative ridge regression towards the identity. Each column has a row for each report."""
    from sklearn.linear_model import LinearRegression  # type: ignore[import-untyped]

    columns = {**modelled, "constant": np.ones(len(modelled["lut"]))}
    weights = {}
    for name, spreads in _SPREAD.items():
        identity = np.array([term == name for term in spreads], float)
        least, spread = _LEAST_GAIN * identity, np.array(list(spreads.values()))
        terms = np.column_stack([columns[term] for term in spreads])
        scatter = _SCATTER * modelled[name] + _FLOOR[name]
        # The unknowns are each weight's excess over its least, in units of its spread.
        rows = np.vstack([terms * spread / scatter[:, None], np.eye(len(spread))])
        wanted = np.hstack(
            [(reported[name] - terms @ least) / scatter, (identity - least) / spread]
        )
        excess = LinearRegression(fit_intercept=False, positive=True).fit(rows, wanted).coef_
        weights[name] = dict(zip(spreads, (least + excess * spread).round(6).tolist(), strict=True))
    return weights
