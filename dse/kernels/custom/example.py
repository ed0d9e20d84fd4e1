"""What `dse init custom` starts from: a dot product. Its figures are made up, to show the form."""

from dse.core.errors import Infeasible

LENGTH = 4096


def estimate(par: int, tile: int, pipelined: bool) -> dict[str, float]:
    cycles = LENGTH / par + LENGTH / tile * (40 - 32 * pipelined)
    return {"cycles": cycles, "lut": 300 + 80 * par + tile}


def evaluate(par: int, tile: int, pipelined: bool) -> dict[str, float]:
    if par > tile:
        raise Infeasible("a tile must feed every lane")
    tiles = -(-LENGTH // tile)
    return {
        "cycles": tiles * (-(-tile // par) + (8 if pipelined else 40)),
        "lut": 300 + 85 * par + tile * (2 if pipelined else 1),
    }
