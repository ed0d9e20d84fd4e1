"""Matrices to and from the streams of the graph. It needs only NumPy, and each export has a copy.

    python streams.py pack A.npy B.npy FOLDER    writes a file for each input PLIO
    python streams.py unpack FOLDER C.npy        reads the output PLIOs' files

A stream carries tiles, and a tile is made of the mmul's blocks, each of them row-major. In a tile
of A or C the blocks go row by row, and in a tile of B column by column. Zeros pad the matrices.
"""

import itertools
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Params = Mapping[str, Any]
Array = NDArray[Any]


def input_name(distribution: str, matrix: str, i: int, k: int, j: int) -> str:
    """The stream that feeds the kernel at (i, k, j) of the grid."""
    shared = (i, k) if matrix == "a" else (k, j)
    indices = {"broadcast": (), "sliced": shared, "private": (i, k, j)}[distribution]
    return "_".join([matrix, *map(str, indices)])


def output_name(i: int, j: int) -> str:
    return f"c_{i}_{j}"


def _split(params: Params, axis: str, extent: int) -> list[int]:
    """An axis as passes, kernels, blocks and elements. Along K a kernel's passes are adjacent."""
    grid, tile = params[f"grid_{axis}"], params[f"tile_{axis}"]
    block = int(params["mmul"].split("x")["mkn".index(axis)])
    passes = -(-extent // (grid * tile))
    return [*((grid, passes) if axis == "k" else (passes, grid)), tile // block, block]


def _blocked(params: Params, matrix: Array, axes: str) -> Array:
    down, across = (_split(params, *pair) for pair in zip(axes, matrix.shape, strict=True))
    padded = np.zeros((np.prod(down), np.prod(across)), matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded.reshape(*down, *across)


def pack_inputs(params: Params, a: Array, b: Array) -> dict[str, Array]:
    """The passes go along K, then N, then M."""
    # Each becomes (M pass, N pass, K pass, kernel along M or N, kernel along K, the tile).
    tiles = {
        "a": _blocked(params, a, "mk").transpose(0, 5, 1, 4, 2, 6, 3, 7)[:, None],
        "b": _blocked(params, b, "kn").transpose(4, 1, 5, 0, 6, 2, 3, 7)[None],
    }
    passes = np.broadcast_shapes(*(each.shape[:3] for each in tiles.values()))
    streams, distribution = {}, params["distribution"]
    for i, k, j in itertools.product(*(range(params[f"grid_{axis}"]) for axis in "mkn")):
        for matrix, index in (("a", i), ("b", j)):
            if (name := input_name(distribution, matrix, i, k, j)) not in streams:
                sent = tiles[matrix]
                sent = sent if distribution == "broadcast" else sent[:, :, :, index, k]
                streams[name] = np.broadcast_to(sent, passes + sent.shape[3:]).ravel()
    return streams


def pack_output(params: Params, c: Array) -> dict[str, Array]:
    tiles = _blocked(params, c, "mn").transpose(1, 5, 0, 4, 2, 6, 3, 7)
    return {output_name(i, j): tiles[i, j].ravel() for i, j in np.ndindex(tiles.shape[:2])}


def unpack_output(params: Params, streams: Mapping[str, Array], m: int, n: int) -> Array:
    c = np.zeros(m * n + 1, next(iter(streams.values())).dtype)
    for name, places in pack_output(params, np.arange(1, m * n + 1).reshape(m, n)).items():
        c[places] = streams[name]  # the padding all lands in the spare first place
    return c[1:].reshape(m, n)


def _rounded(values: Array, bits: int) -> Array:
    """To the nearest float32 or bf16, so that a simulator's own rounding plays no part."""
    fraction, exponent = np.frexp(values.astype(np.float32))
    places = 24 if bits == 32 else 8
    return np.asarray(np.ldexp(np.rint(np.ldexp(fraction, places)), exponent - places))


def _main(command: str, *paths: str) -> None:
    from compare import read_values  # type: ignore[import-not-found]

    design = json.loads(Path(__file__).with_name("design.json").read_bytes())
    params, w = design["params"], design["spec"]["workload"]
    is_whole = w["dtype"].startswith("int")
    bits = int(re.sub(r"\D", "", w["dtype"]))
    if command == "pack":
        a, b = (np.load(path) for path in paths[:2])
        if (a.shape, b.shape) != (shapes := ((w["m"], w["k"]), (w["k"], w["n"]))):
            sys.exit(f"A and B must have the shapes {shapes}")
        if is_whole:
            half = 2 ** (bits - 1)
            if any(x.min() < -half or x.max() >= half or (x % 1 != 0).any() for x in (a, b)):
                sys.exit(f"A and B must fit {w['dtype']}: whole numbers, {-half} to {half - 1}")
        elif not all((np.abs(x) <= np.finfo(np.float32).max).all() for x in (a, b)):
            sys.exit(f"A and B must be finite, and fit {w['dtype']}")
        else:
            a, b = (_rounded(x, bits) for x in (a, b))
        per_line = params["plio_bits"] // next(size for size in (8, 16, 32) if size >= bits)
        Path(paths[2]).mkdir(parents=True, exist_ok=True)
        for name, values in pack_inputs(params, a, b).items():
            np.savetxt(Path(paths[2], f"{name}.txt"), values.reshape(-1, per_line), "%.10g")
    else:
        names = (output_name(*at) for at in np.ndindex(params["grid_m"], params["grid_n"]))
        streams = {name: np.array(read_values(Path(paths[0], f"{name}.txt"))) for name in names}
        c = unpack_output(params, streams, w["m"], w["n"])
        np.save(paths[1], c.astype(np.int32 if is_whole else np.float32))


if __name__ == "__main__":
    if {"pack": 5, "unpack": 4}.get("".join(sys.argv[1:2])) != len(sys.argv):
        sys.exit(__doc__)
    try:
        _main(*sys.argv[1:])
    except (OSError, ValueError) as error:
        sys.exit(str(error))
