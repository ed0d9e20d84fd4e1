"""Design spaces whose true fronts are known, for `samplers.py`. This needs only NumPy.

Each takes columns of parameters, and gives its objectives and where it can be built. Like real
designs they have ceilings, bottlenecks and parameters that matter little.
"""

import numpy as np


def up(top, bottom):
    return -(-top // bottom)


def dot_product(tile, outer, inner, load):
    transfer = 60 + 2 * up(tile, 4 * load) * up(outer, 4)
    cycles = up(up(1_000_000, tile), outer) * np.maximum(
        transfer, up(tile, inner) + 9 * np.log2(2 * inner)
    )
    area = 900 + outer * (310 + 95 * inner + 140 * load + 55 * inner * up(tile, 512 * inner))
    return (cycles, area), area < 60_000


def matmul(rows, cols, tile_m, tile_n, bus, double):
    tiles = up(300, tile_m) * up(500, tile_n)
    compute = up(tile_m, rows) * up(tile_n, cols) * 128
    move = (128 * (tile_m + tile_n) + 4 * tile_m * tile_n) / bus + 40
    cycles = tiles * np.where(double, np.maximum(compute, move), compute + move)
    memory = (1 + double) * cols * up(tile_m * up(tile_n, cols), 512)
    area = 2000 + 60 * rows * cols + 45 * bus + 120 * memory
    return (cycles, area), area < 30_000


def pipeline(first, second, third, fifo, clock):
    stages = np.maximum(np.maximum(up(640, first), up(1500, second)), up(900, third))
    time = (stages * (1 + 1.5 / fifo) + 12) / clock
    area = (40 * first + 25 * second + 70 * third) * (1 + (clock / 400) ** 2) + 6 * fifo
    return (time, area), clock < 330 - 7 * np.maximum(first, third) - 2 * second


def filter_bank(lanes, bits):
    cycles = up(4096, lanes) * up(bits, 18) + 3 * np.log2(2 * lanes)
    area = lanes * (20 + bits**1.6) + 500
    return (cycles * area**0.25, area / np.sqrt(bits) + 4e6 / bits), lanes * bits < 6000


def convolution(pixels, filters, channels, tile_h, tile_c, style, burst):
    compute = up(56, pixels) * 56 * up(64, filters) * up(tile_c, channels) * up(64, tile_c) * 9
    traffic = up(56, tile_h) * ((tile_h + 2) * 56 * 64 + 36_864) * (1 + 8 / burst) / 8
    cycles = np.maximum(compute, traffic) + (tile_h + 2) * 56 * tile_c / 8
    bits = (tile_h + 2) * 56 * tile_c * 8
    blocks = np.where(style == "block", up(bits, 18_432 * channels) * channels, 0)
    luts = 1500 + 38 * pixels * filters * channels + 5 * burst + (style != "block") * bits / 48
    return (cycles, luts + 250 * blocks), (luts < 40_000) & (blocks <= 48)


def sorter(width, depth, passes, banks, unroll, ports, retime, buffer):
    levels = np.ceil(20 / np.log2(2 * depth)) / np.minimum(passes, 3)
    rate = np.minimum(width * unroll, banks * ports) * buffer / (buffer + width)
    clock = 320 / (1 + 0.05 * np.log2(width * banks) + 0.1 * ports) * (1 + 0.15 * retime)
    area = passes * (depth * width * unroll * (14 + 3 * retime) + 30 * banks * ports + buffer)
    builds = (banks >= width) & (area < 1700) & (unroll * ports <= 4) & (buffer >= 2 * depth)
    return (1e6 * levels / rate / clock, area), builds


def quantiser(weights, activations, lanes, table):
    error = 2.0**-weights + 1.5 * 2.0**-activations + 1 / table**2
    area = lanes * (weights * activations * 1.1 + table * activations / 32) + 400
    return (up(768, lanes) + 4, area, error), (area < 8000) & (error < 0.02)


def span(low, high, step=1):
    return list(range(low, high + 1, step))


def powers(low, high):
    return [1 << bits for bits in range(low, high + 1)]


# The sampler was tuned on these,
TUNING = {
    dot_product: (span(64, 4096, 64), span(1, 16), span(1, 32), powers(0, 4)),
    matmul: (span(1, 16), span(1, 16), span(8, 128, 8), span(8, 128, 8), powers(2, 6), [0, 1]),
    pipeline: (span(1, 20), span(1, 32), span(1, 20), powers(1, 6), span(200, 400, 25)),
}
# and not on these.
UNSEEN = {
    filter_bank: (span(1, 256), span(4, 48)),
    convolution: (
        *(span(1, 14), span(1, 16), powers(0, 4), span(2, 28, 2), powers(2, 6)),
        *(["block", "lut"], powers(2, 7)),
    ),
    sorter: (
        *(powers(0, 5), span(2, 32, 2), span(1, 4), powers(0, 6), span(1, 4), [1, 2], [0, 1]),
        powers(2, 8),
    ),
    quantiser: (span(2, 16), span(2, 16), span(1, 64), powers(3, 9)),
}
BOXES = {box.__name__: box for box in TUNING | UNSEEN}


def space(box):
    names = box.__code__.co_varnames[: box.__code__.co_argcount]
    return dict(zip(names, (TUNING | UNSEEN)[box], strict=True))
