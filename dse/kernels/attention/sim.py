"""The `sim` fidelity's timing, cycle by cycle, from the GEMM's core and the softmax's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.kernels.attention.geometry import Geometry
from dse.kernels.attention.periods import Periods
from dse.kernels.gemm import core as gemm
from dse.kernels.gemm.sim import Schedule
from dse.kernels.shared import movers
from dse.kernels.shared.activity import COMPUTES, LOADS, MAX_CYCLES, STORES, UNRECORDED, ended
from dse.kernels.shared.arithmetic import ceil_div
from dse.kernels.shared.jit import compiled, inlined, new, record
from dse.kernels.softmax import core as softmax

SCORES, SOFTMAX, CONTEXT = COMPUTES, 2 * COMPUTES, 4 * COMPUTES  # the bits of a cycle's activity
Q, K, P, V, BETWEEN = range(5)  # an engine's buffers, and the gearbox before its softmax
_FIRST_COMMAND = 4
_WORTH_SKIPPING = 100_000  # beats of the softmax

_DRAIN = record("rows", "left", "reserved", "taken", due=4, cells=4, last=4)
_ENGINE = record("waiting", "p_beats", "p_top", pending=4)
# attention_blocks, and the dse_rows after it.
_LISTER = record(
    "head", "top", "engine", "phase", "done", "rows", "address", "stride", "size", "tag"
)


class _Engines(NamedTuple):
    """Each has a row for each engine."""

    own: NDArray[Any]
    softmaxes: NDArray[Any]
    cores: NDArray[Any]
    drains: NDArray[Any]
    buffers: NDArray[Any]
    gearboxes: NDArray[Any]
    steps: NDArray[Any]
    tiles: NDArray[Any]


class State(NamedTuple):
    engines: _Engines
    port: Any
    storer: Any
    out_gear: Any
    listers: tuple[Any, Any]  # of loads and of stores


@inlined
def _next_block(lister: Any, p: Any) -> None:
    lister.engine += 1
    if lister.engine == min(p.head_par, p.heads - lister.head):
        lister.engine, lister.top = 0, lister.top + p.rows
        if lister.top >= p.tokens:
            lister.top, lister.head = 0, lister.head + p.head_par
            lister.done = lister.head >= p.heads


@inlined
def _command_load(lister: Any, p: Any, own: Any) -> None:
    """A head's first block of Q comes between its K and its V."""
    first, head = lister.top == 0, lister.head + lister.engine
    kind = K if first and lister.phase == 0 else V if lister.phase == 2 else Q
    if own.pending[kind]:
        return
    own.pending[kind], lister.tag = 1, 2 * (4 * lister.engine + kind)
    if kind == K:
        lister.rows, lister.stride, lister.size = p.head_dim, p.k_stride, p.tokens * p.qk_bytes
        lister.address = head * p.head_dim * p.k_stride
    elif kind == Q:
        lister.rows, lister.stride = min(p.rows, p.tokens - lister.top), p.q_stride
        lister.size = p.head_dim * p.qk_bytes
        lister.address = (head * p.built_tokens + lister.top) * p.q_stride
    else:
        lister.rows, lister.stride, lister.size = p.tokens, p.v_stride, p.head_dim * p.v_bytes
        lister.address = head * p.built_tokens * p.v_stride
    lister.phase += 1
    if not first or lister.phase == 2 + p.context:
        lister.phase = 0
        _next_block(lister, p)


@inlined
def _has_word(drain: Any, now: int) -> bool:
    return bool(drain.taken < drain.reserved and drain.due[drain.taken & 3] <= now)


@inlined
def _product(s: _Engines, e: int, which: int, shape: gemm.Shape, now: int, taken: bool) -> bool:
    """attention_product: `which` is 0 for the scores and 1 for the context. True while it feeds."""
    core = s.cores[e, which]
    drain = s.drains[e, which]
    steps = s.steps[e, which]
    tiles = s.tiles[e, which]
    tile_room, a, b = core.claimed - core.released < 2, 2 * which, 2 * which + 1
    if not drain.rows:
        if gemm.next_fresh(core, tiles) <= now:
            drain.rows, drain.left = tiles[core.released & len(tiles) - 1].m, shape.n
    elif drain.reserved - drain.taken < 4:
        slot, last = drain.reserved & 3, drain.left <= shape.cols
        drain.due[slot] = now + 3
        drain.cells[slot] = min(drain.left, shape.cols)
        drain.last[slot] = last
        drain.reserved, drain.rows = drain.reserved + 1, drain.rows - last
        drain.left = shape.n if last else drain.left - shape.cols
        core.released += drain.rows == 0
    drain.taken += taken
    feeds = core.end != gemm.NEVER or now < core.gate < gemm.NEVER
    if gemm.advance(core, shape, steps, tiles, s.buffers[e, a], s.buffers[e, b], tile_room, now):
        s.own[e].pending[a] = 0
        if steps[core.computed].new_b:
            s.own[e].pending[b] = 0
    gemm.fill(s.buffers[e, a], s.gearboxes[e, a])
    gemm.fill(s.buffers[e, b], s.gearboxes[e, b])
    return bool(feeds)


@inlined
def _engine(s: _Engines, e: int, p: Any, shapes: Any, now: int, taken: bool) -> int:
    """`taken`: its output is, in this cycle. Gives the bits of its busy stages."""
    own, unit, busy = s.own[e], s.softmaxes[e], 0
    if p.context:
        is_free = not own.pending[P]
        busy = CONTEXT * _product(s, e, 1, shapes[1], now, taken)
        taken = (
            is_free and softmax.has_output(unit, now) and movers.gearbox_has_room(s.gearboxes[e, P])
        )
        if taken:
            own.p_beats += 1
            tile_beats = min(p.rows, p.tokens - own.p_top) * unit.row_beats
            movers.gearbox_take(
                s.gearboxes[e, P], p.lanes * p.p_bytes, own.p_beats % unit.row_beats == 0
            )
            s.buffers[e, P].ends_tile = own.p_beats == tile_beats
            if own.p_beats == tile_beats:
                own.pending[P], own.p_beats = 1, 0
                own.p_top = own.p_top + p.rows if own.p_top + p.rows < p.tokens else 0

    had_room, between, drain = own.waiting < movers.SLICE, s.gearboxes[e, BETWEEN], s.drains[e, 0]
    own.waiting -= softmax.advance(unit, p, now, own.waiting > 0, taken)
    if had_room and movers.gearbox_has_output(between):
        movers.gearbox_give(between)
        own.waiting += 1
    taken = _has_word(drain, now) and movers.gearbox_has_room(between)
    if taken:
        movers.gearbox_take(between, drain.cells[drain.taken & 3], drain.last[drain.taken & 3])
    return int(busy | SOFTMAX * unit.busy | SCORES * _product(s, e, 0, shapes[0], now, taken))


@compiled
def _run(
    p: Any,
    s: _Engines,
    shapes: tuple[gemm.Shape, gemm.Shape],
    port: Any,
    storer: Any,
    out_gear: Any,
    listers: tuple[Any, Any],
    activity: NDArray[Any],
    start: int,
    pause: int,
) -> tuple[int, bool]:
    """Runs to the last write's response (true), or until the first core has done `pause` blocks."""
    loads, stores = listers
    out_size = p.head_dim * p.out_bytes if p.context else p.tokens * p.p_bytes
    out_beat = p.cols * p.out_bytes if p.context else p.lanes * p.p_bytes
    for now in range(start, MAX_CYCLES):
        if s.cores[0, 0].computed == pause:
            return now, False
        listing = loads.rows > 0
        if not (listing or loads.done) and now >= _FIRST_COMMAND:
            _command_load(loads, p, s.own[loads.engine])

        moved, may_queue, source = port.words_moved, movers.can_queue_span(storer), storer.source
        movers.advance_writer(port, out_gear)
        did, moved = STORES * (port.words_moved - moved), port.words_moved
        has_beat = (
            _has_word(s.drains[source, 1], now)
            if p.context
            else softmax.has_output(s.softmaxes[source], now)
        )
        took = movers.advance_storer(storer, out_gear, has_beat, out_beat)
        if stores.rows:
            if may_queue:
                movers.queue_span(storer, 0, out_size, stores.tag)
                stores.rows -= 1
        elif not stores.done and now >= _FIRST_COMMAND:
            stores.rows, stores.tag = min(p.rows, p.tokens - stores.top), stores.engine
            _next_block(stores, p)

        for e in range(p.head_par):
            did |= _engine(s, e, p, shapes, now, took and e == source)

        had_room, may_request = port.read_words < movers.SLICE, movers.can_request(port)
        tag = movers.arrived_tag(port)
        e, kind = tag >> 3, tag >> 1 & 3
        if port.read_words and movers.gearbox_has_room(s.gearboxes[e, kind]):
            size, last = movers.next_word(port)
            movers.gearbox_take(s.gearboxes[e, kind], size, last)
            s.buffers[e, kind].ends_tile = tag & 1
        movers.advance_reader(port, now, had_room)
        if listing and may_request:
            movers.request(port, loads.address, loads.size, loads.tag + (loads.rows == 1))
            loads.rows, loads.address = loads.rows - 1, loads.address + loads.stride
        movers.advance_memory(port, now)

        if len(activity):
            activity[now] = did | LOADS * (port.words_moved - moved)
        if stores.done and not stores.rows and movers.has_written(storer, out_gear, port):
            return int(now + port.latency), True
    return MAX_CYCLES, True


class Timing(NamedTuple):
    cycles: int
    dram_bytes: int
    shapes: tuple[gemm.Shape, gemm.Shape]
    steps: NDArray[Any]

    def schedule(self, head: int, which: int) -> Schedule:
        """Of one head, on the core for the scores (0) or for the context (1)."""
        shape, (turn, engine) = self.shapes[which], divmod(head, len(self.steps))
        blocks = ceil_div(shape.m, int(shape.array.rows))
        steps = self.steps[engine, which, turn * blocks : (turn + 1) * blocks]
        return Schedule(shape, self.cycles, 0, steps, steps[:0])


def timing(
    g: Geometry, heads: int, tokens: int, activity: NDArray[Any] = UNRECORDED, *, skip: bool = True
) -> Timing:
    """Unless it records `activity`, it may `skip` the cycles that repeat earlier ones."""
    p, dim, count = g.plans(heads, tokens)[()], g.workload.head_dim, g.head_par
    shapes = (
        gemm.Shape.of((tokens, dim, tokens), g.scores),
        gemm.Shape.of((tokens, tokens, dim), g.context),
    )
    blocks = ceil_div(tokens, g.rows)
    s = _Engines(
        np.zeros(count, _ENGINE),
        np.zeros(count, softmax.SOFTMAX),
        gemm.new_cores(2 * count).reshape(count, 2),
        np.zeros((count, 2), _DRAIN),
        np.zeros((count, 4), gemm.BUFFER),
        np.zeros((count, 5), movers.GEARBOX),
        np.zeros((count, 2, 1 << (ceil_div(heads, count) * blocks).bit_length()), gemm.STEP),
        np.zeros((count, 2, 2), gemm.TILE),
    )
    s.softmaxes["row_beats"] = ceil_div(tokens, p["lanes"])
    s.cores["asked"] = ceil_div(heads - np.arange(count), count)[:, None] * blocks
    a_words = p["s_group"] * g.qk_bytes, p["c_group"] * g.p_bytes
    s.gearboxes["out_bytes"] = (
        a_words[0],
        g.cols * g.qk_bytes,
        a_words[1],
        g.cols * g.v_bytes,
        p["lanes"],
    )
    tops = np.arange(s.steps.shape[-1]) % blocks * g.rows
    s.steps["m0"], s.steps["m"] = tops, np.minimum(tokens - tops, g.rows)
    s.steps["k"], s.steps["n"] = [[dim], [tokens]], [[tokens], [dim]]
    s.steps["new_a"], s.steps["new_b"] = 1, tops == 0
    port = movers.new_port(g.bus_bytes, g.latency, int(g.rate))
    storing = new(movers.STORER), movers.new_gearbox(g.bus_bytes)
    state = State(s, port, *storing, (new(_LISTER), new(_LISTER)))
    skip = skip and not len(activity) and heads * tokens**2 > _WORTH_SKIPPING * p["lanes"]
    periods, now = Periods(p, state), 0
    while True:
        pause = periods.next_look if skip else gemm.NEVER
        now, done = _run(p, s, shapes, *state[1:], activity, now, pause)
        if done:
            words = int(port["words_moved"]) + periods.words
            return Timing(ended(now) + periods.cycles, words * g.bus_bytes, shapes, s.steps)
        periods.skip(now)
