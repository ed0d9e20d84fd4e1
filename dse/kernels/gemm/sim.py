"""The `sim` fidelity's timing: the engine's control, cycle by cycle. `array.py` adds the data."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import Platform
from dse.core.errors import SpecError
from dse.core.hardware import Region
from dse.core.kernel import Spells
from dse.kernels.gemm.core import (
    BUFFER,
    NEVER,
    STEP,
    TILE,
    Shape,
    advance,
    fill,
    new_cores,
    next_fresh,
)
from dse.kernels.gemm.geometry import FIRST_STEP, STORE_QUEUE, Geometry
from dse.kernels.gemm.workload import BIAS, GemmWorkload
from dse.kernels.shared import movers
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, inlined, new, record

MAX_ELEMENTS = 10**11
MAX_KEPT_STEPS = 5_000_000
IS_BIAS, IS_A, ENDS_TILE = 4, 2, 1  # the bits of a span's tag

_LOADER = record(
    *("m0", "k0", "n0", "a_rows", "a_address", "b_rows", "b_address", "a_size", "b_size"),
    *("bias_address", "bias_size"),
)
_STORER = record(
    *("rows", "row_size", "left", "lead", "words_in", "words_out"),
    due=STORE_QUEUE,
    size=STORE_QUEUE,
    last=STORE_QUEUE,
)


@inlined
def _begin_step(loader: Any, step: Any, shape: Shape) -> None:
    step.m0, step.k0, step.n0 = loader.m0, loader.k0, loader.n0
    step.m = min(shape.tile_m, shape.m - step.m0)
    step.k = min(shape.tile_k, shape.k - step.k0)
    step.n = min(shape.tile_n, shape.n - step.n0)
    step.new_a = step.k < shape.k or step.n0 == 0
    step.new_b = step.k < shape.k or step.n < shape.n or step.m0 == 0
    loader.a_rows, loader.a_size = step.m * step.new_a, step.k * shape.in_bytes
    loader.b_rows, loader.b_size = step.k * step.new_b, step.n * shape.in_bytes
    loader.a_address = shape.a_address + step.m0 * shape.a_stride + step.k0 * shape.in_bytes
    loader.b_address = shape.b_address + step.k0 * shape.b_stride + step.n0 * shape.in_bytes
    loader.bias_address = shape.bias_address + step.n0 * shape.bias_bytes
    loader.bias_size = step.n * shape.bias_bytes * (step.k0 == 0)
    loader.k0 += step.k
    if loader.k0 == shape.k:
        loader.k0 = 0
        loader.n0 += step.n
        if loader.n0 == shape.n:
            loader.n0 = 0
            loader.m0 += step.m


@inlined
def _request_row(loader: Any, port: Any, shape: Shape) -> None:
    if loader.bias_size:
        movers.request(port, loader.bias_address, loader.bias_size, IS_BIAS | ENDS_TILE)
        loader.bias_size = 0
    elif loader.a_rows:
        loader.a_rows -= 1
        movers.request(port, loader.a_address, loader.a_size, IS_A | (loader.a_rows == 0))
        loader.a_address += shape.a_stride
    else:
        loader.b_rows -= 1
        movers.request(port, loader.b_address, loader.b_size, loader.b_rows == 0)
        loader.b_address += shape.b_stride


@inlined
def _receive(buffer: Any, gearbox: Any, port: Any) -> None:
    if movers.gearbox_has_room(gearbox):
        buffer.ends_tile = movers.arrived_tag(port) & ENDS_TILE
        size, last = movers.next_word(port)
        movers.gearbox_take(gearbox, size, last)


@inlined
def _read_word(storer: Any, shape: Shape, now: int) -> None:
    word_bytes, slot = shape.cols * shape.out_bytes, storer.words_in % STORE_QUEUE
    storer.words_in += 1
    storer.due[slot] = now + 3 + shape.store_lag
    storer.size[slot] = min(storer.left, word_bytes) + storer.lead * (
        storer.left == storer.row_size
    )
    storer.last[slot] = storer.left <= word_bytes
    storer.left -= word_bytes
    if storer.left <= 0:
        storer.left = storer.row_size
        storer.rows -= 1


@compiled
def _run(
    shape: Shape,
    steps: NDArray[Any],
    tiles: NDArray[Any],
    port: Any,
    gearboxes: tuple[Any, Any, Any, Any],
    buffers: tuple[Any, Any, Any],
    core: Any,
    loader: Any,
    storer: Any,
) -> int:
    """Runs to the last write's response. `steps` and `tiles` are rings, a power of two long."""
    a_gearbox, b_gearbox, bias_gearbox, c_gearbox = gearboxes
    a_buffer, b_buffer, bias_buffer = buffers
    step_mask, tile_mask = len(steps) - 1, len(tiles) - 1
    now = 0
    while True:
        step_room = core.asked - core.freed < shape.buffers
        tile_room = core.claimed - core.released < shape.buffers

        # Store
        if storer.rows or storer.words_out < storer.words_in or port.write_words or c_gearbox.fill:
            had_room = storer.words_in - storer.words_out < STORE_QUEUE
            movers.advance_writer(port, c_gearbox)
            slot = storer.words_out % STORE_QUEUE
            waiting = storer.words_out < storer.words_in
            if waiting and storer.due[slot] <= now and movers.gearbox_has_room(c_gearbox):
                movers.gearbox_take(c_gearbox, storer.size[slot], storer.last[slot])
                storer.words_out += 1
            storing, reading_c = True, storer.rows > 0
            if reading_c and had_room:
                _read_word(storer, shape, now)
                if not storer.rows:
                    tiles[core.released & tile_mask].ended = now + 1
                    core.released += 1
        elif loader.m0 == shape.m and core.computed == core.asked and core.released == core.claimed:
            return int(now - 1 + port.latency)
        else:
            storing = reading_c = False
        fresh = next_fresh(core, tiles)
        if fresh <= now and not reading_c and (bias_buffer.fresh or not shape.bias_bytes):
            bias_buffer.fresh -= 1
            tile = tiles[core.released & tile_mask]
            tile.started, storing = now + 1, True
            storer.rows = tile.m
            storer.row_size = storer.left = tile.n * shape.out_bytes
            storer.lead = tile.n0 * shape.out_bytes & (port.bus_bytes - 1)

        frees = core.free == now
        advance(core, shape, steps, tiles, a_buffer, b_buffer, tile_room, now)

        # Load
        requesting = loader.a_rows or loader.b_rows or loader.bias_size
        arriving = a_gearbox.fill or b_gearbox.fill or bias_gearbox.fill
        loading = requesting or port.spans_out < port.spans_in or arriving
        if loading:
            had_room, may_request = port.read_words < movers.SLICE, movers.can_request(port)
            fill(a_buffer, a_gearbox)
            fill(b_buffer, b_gearbox)
            fill(bias_buffer, bias_gearbox)
            if port.read_words:
                if movers.arrived_tag(port) & IS_A:
                    _receive(a_buffer, a_gearbox, port)
                elif movers.arrived_tag(port) & IS_BIAS:
                    _receive(bias_buffer, bias_gearbox, port)
                else:
                    _receive(b_buffer, b_gearbox, port)
            movers.advance_reader(port, now, had_room)
            if requesting and may_request:
                _request_row(loader, port, shape)
            steps[(core.asked - 1) & step_mask].loaded = now + 1
        if step_room and not requesting and loader.m0 < shape.m and now >= FIRST_STEP:
            _begin_step(loader, steps[core.asked & step_mask], shape)
            steps[core.asked & step_mask].asked = now
            core.asked += 1
            loading = True

        movers.advance_memory(port, now)
        now += 1
        if not (loading or storing or frees) and now > FIRST_STEP and movers.port_is_idle(port):
            # Only the array is at work, so skip to what happens next.
            fresh = next_fresh(core, tiles)
            if core.gate != core.end:
                step = steps[core.computed & step_mask]
                now = max(
                    now,
                    min(core.gate if tile_room or step.k0 else NEVER, core.free, core.end, fresh),
                )


class Schedule(NamedTuple):
    shape: Shape
    cycles: int
    dram_bytes: int
    steps: NDArray[Any]
    tiles: NDArray[Any]

    def spells(self) -> Spells:
        steps, tiles = self.steps, self.tiles
        work = np.stack([steps[event] for event in ("started", "opened", "gate", "ended")], axis=1)
        compute = _joined(work.reshape(-1, 2))
        edges = np.concatenate([[0], compute.ravel(), [self.cycles]])
        return {
            "load": _joined(np.stack([steps["asked"], steps["loaded"]], axis=1)),
            "compute": compute,
            "stall": edges.reshape(-1, 2),
            "store": _joined(np.stack([tiles["started"], tiles["ended"]], axis=1)),
        }


def _joined(spells: NDArray[Any]) -> NDArray[Any]:
    """Merges the spells that touch, and drops the empty ones."""
    spells = spells[spells[:, 1] > spells[:, 0]]
    apart = spells[1:, 0] > spells[:-1, 1]
    return np.stack([spells[np.r_[True, apart], 0], spells[np.r_[apart, True], 1]], axis=1)


def schedule(
    workload: GemmWorkload,
    geometry: Geometry,
    regions: dict[str, Region],
    platform: Platform,
    *,
    keep: bool,
) -> Schedule:
    """Simulates one run. With `keep`, every step and tile is recorded."""
    g, a, b = geometry, regions["a"], regions["b"]
    layout = (g.in_bytes, g.out_bytes, a.address, a.stride, b.address, b.stride)
    bias = (regions["bias"].address, g.bias_bytes, g.store_lag) if g.stage else ()
    shape = Shape.of((workload.m, workload.k, workload.n), g, *layout, *bias)
    m_tiles, n_tiles = ceil_div(shape.m, shape.tile_m), ceil_div(shape.n, shape.tile_n)
    tile_count = m_tiles * n_tiles if keep else 2
    step_count = tile_count * ceil_div(shape.k, shape.tile_k) if keep else 2
    moved = shape.k * (shape.m * n_tiles + shape.n * m_tiles) + shape.m * shape.n
    if moved > MAX_ELEMENTS:
        cause = (
            f"these tiles move about {moved:.1e} elements, and `sim` stops at {MAX_ELEMENTS:.0e}"
        )
        raise SpecError(f"{cause}; use larger tiles, or `fidelity: model`")
    if step_count > MAX_KEPT_STEPS:
        raise SpecError(
            f"these tiles make {step_count:,} steps; data and timelines stop at {MAX_KEPT_STEPS:,}"
        )
    steps = np.zeros(1 << step_count.bit_length(), STEP)
    tiles = np.zeros(1 << tile_count.bit_length(), TILE)
    port = movers.new_port(g.bus_bytes, platform.latency, int(platform.rate(8 * g.bus_bytes)))
    widths = (g.a_word * g.in_bytes, g.b_word * g.in_bytes, g.cols * BIAS.itemsize, g.bus_bytes)
    gearboxes: Any = tuple(map(movers.new_gearbox, widths))
    buffers, core = (new(BUFFER), new(BUFFER), new(BUFFER)), new_cores(1)[0]
    cycles = _run(shape, steps, tiles, port, gearboxes, buffers, core, new(_LOADER), new(_STORER))
    dram_bytes = int(port["words_moved"] * g.bus_bytes)
    return Schedule(shape, cycles, dram_bytes, steps[:step_count], tiles[:tile_count])
