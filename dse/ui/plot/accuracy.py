"""The model's resources and clock against the tools'."""

from importlib.resources import files

import pandas as pd
from plotly.graph_objects import Figure

from dse.core import theme
from dse.core.errors import choose

_TITLES = {"lut": "LUTs", "ff": "Flip-flops", "dsp": "DSPs", "bram": "Block RAM", "fmax_mhz": "MHz"}


def accuracy(metric: str = "lut") -> Figure:
    """Predicted against actual, on random designs that the fit did not see."""
    metric = choose("metric", metric, _TITLES)
    with files("dse").joinpath("data/accuracy.csv").open() as file:
        table = pd.read_csv(file).query("metric == @metric")
    ends = [table["actual"].min(), table["actual"].max()]
    exact = {"x": ends, "y": ends, "mode": "lines", "name": "exact", "line": {"color": "grey"}}
    points = [
        {
            "x": rows["actual"],
            "y": rows["model"],
            "text": rows["family"],
            "mode": "markers",
            "name": kernel,
        }
        for kernel, rows in table.groupby("kernel")
    ]
    errors = (table["model"] - table["actual"]).abs() / table["actual"].clip(lower=1)
    tool = "nextpnr" if metric == "fmax_mhz" else "Yosys"
    return theme.figure(
        [exact, *points],
        title=f"{len(table)} designs: mean error {errors.mean():.1%}, worst {errors.max():.1%}",
        legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
        xaxis=theme.axis(f"{_TITLES[metric]} by {tool}", table["actual"]),
        yaxis=theme.axis(f"{_TITLES[metric]} by the model", table["actual"]),
    )
