import numpy as np
from helpers import log_uniform

import dse
from dse.kernels.aie.architecture import GENERATIONS

FAMILIES = {"vc1902": "aie", "ve2802": "aie-ml", "2ve3858": "aie-mlv2"}
TYPES = [(device, dtype) for device, f in FAMILIES.items() for dtype in GENERATIONS[f].shapes]


def aie(m, k, n, dtype="int16", device="vc1902", **workload):
    workload |= {"m": m, "k": k, "n": n, "dtype": dtype}
    return dse.Problem(kernel="aie", device=device, workload=workload)


def random_designs(count, seed, largest=1024):
    """Feasible designs, ten for each random workload."""
    rng = np.random.default_rng(seed)
    for index in range(count // 10):
        device, dtype = TYPES[index % len(TYPES)]
        problem = aie(*(log_uniform(rng, 8, largest) for _ in "mkn"), dtype, device)
        grids = {f"grid_{axis}": [1, 2, 3, 4, 6, 8] for axis in "mkn"}
        yield from problem.replace(space=grids | {"plio_bits": [32, 64, 128]}).sample(10, index)


def grid(m, k, n, tile=None):
    tiles = dict(zip(("tile_m", "tile_k", "tile_n"), tile, strict=True)) if tile else {}
    return {"grid_m": m, "grid_k": k, "grid_n": n, **tiles}
