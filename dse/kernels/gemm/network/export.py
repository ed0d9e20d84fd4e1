"""What a network adds to the Verilog export: each layer's registers, and layers as test cases."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dse.core.files import csv_text
from dse.core.hardware import Case
from dse.core.space import Params

if TYPE_CHECKING:
    from dse.kernels.gemm.network.kernel import Network

USAGE = (
    "`layers.csv` has a row for each layer of the network: the values of its registers, how many "
    "`runs` it takes, and the cycles of each run by `sim`. The host sets the addresses and starts "
    "each run. It also lowers convolutions to A and B (im2col), and computes whatever lies between "
    "layers; `cycles` and `dram_bytes` leave all that out. Where K is larger than its "
    "register allows, the host cuts it into equal parts, padded with zeros, and adds the results."
)


def registers(network: "Network", params: Params) -> str:
    import pandas as pd

    names = [a.name for a in network.hardware(params).arguments if a.bits < 64]  # not addresses
    rows = []
    for sizes, setting in zip(network.sizes, network.settings(params), strict=True):
        thin = network.gemm(sizes._replace(m=1, n=1))  # it has the other registers, and little data
        rows.append(thin.job(setting, thin.inputs({})).arguments | sizes._asdict())
    figures, (places, repeats) = network.layer_figures(params, "sim"), network.layer_runs()
    values = pd.DataFrame(rows)[names].iloc[places].set_axis(figures.index)
    table = figures[["name"]].assign(runs=repeats).join(values)
    return csv_text(table.assign(cycles=figures["cycles"] // repeats))


def cases(network: "Network", params: Params) -> list[Case]:
    """The two shortest layers, which most often fit whole, and the costliest; then the corners."""
    cycles, settings = network.tiled(params).cycles, network.settings(params)
    places, found = list(network.layer_runs()[0]), []
    for place in {*np.argsort(cycles, kind="stable")[:2], np.argmax(cycles * network.repeats)}:
        case = network.gemm(network.sizes[place]).cases(settings[place])[0]
        found.append((places.index(place), case))
    layers = [replace(case, name=f"layer_{row}") for row, case in sorted(found)]
    return layers + network.largest.cases(params)[1:]
