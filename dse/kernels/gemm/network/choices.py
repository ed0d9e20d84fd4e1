"""The values to search, and how much searching a network can afford."""

import math
from typing import Any

from dse.kernels.gemm.kernel import Gemm
from dse.kernels.gemm.network.workload import Sizes

_SIDES = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64)
_CAPACITIES = {"m": (32, 64, 128, 256), "k": (64, 256, 1024), "n": (32, 64, 128, 256)}
_TILINGS = 200_000  # the pairs of a design and a size that screening may tile
_SIMULATED_MACS = 10**11  # in all of a search's trials
_MACS_TO_START = 5 * 10**6  # what starting a simulation costs
_FEWEST_TRIALS, _MOST_TRIALS = 8, 100


def ranges(largest: Gemm) -> dict[str, list[Any]]:
    """Coarser than one product's: a tile is only a capacity, and no side suits every layer."""
    w, own = largest.workload, largest.ranges()

    def sides(name: str) -> list[int]:
        return sorted({min(side, max(own[name])) for side in _SIDES})[-8:]

    capacities = {
        f"tile_{axis}": sorted({min(size, getattr(w, axis)) for size in sizes})
        for axis, sizes in _CAPACITIES.items()
    }
    buses = own["bus_bits"][-2:]
    return own | capacities | {"rows": sides("rows"), "cols": sides("cols"), "bus_bits": buses}


def model_budget(sizes: list[Sizes]) -> int:
    return max(_TILINGS // len(sizes), 500)


def search_defaults(sizes: list[Sizes]) -> dict[str, Any]:
    trials = _SIMULATED_MACS // sum(math.prod(run) + _MACS_TO_START for run in sizes)
    if trials < _FEWEST_TRIALS:
        return {"trials": _MOST_TRIALS, "fidelity": "model"}
    return {"trials": min(trials, _MOST_TRIALS)}
