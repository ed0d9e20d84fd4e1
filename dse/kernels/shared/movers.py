"""Cycle-accurate timing of the memory, the AXI reader and writer, and the gearbox.

Each is a record and the functions that act on it. Within a cycle, call consumers before producers,
so that each sees what its neighbour's registers held when the cycle began.
"""

from typing import Any

import numpy as np

from dse.core.devices import WORD
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.jit import compiled, inlined, record

RING = 64  # holds all the spans or bursts that can be under way
SLICE = 2  # entries in the FIFOs that only cut timing paths


GEARBOX = record("out_bytes", "fill", "ending")


@inlined
def gearbox_has_output(gearbox: Any) -> bool:
    return bool(gearbox.fill >= gearbox.out_bytes or gearbox.ending)


@inlined
def gearbox_has_room(gearbox: Any) -> bool:
    """Ask after this cycle's output has been taken."""
    return not gearbox_has_output(gearbox)


@inlined
def gearbox_give(gearbox: Any) -> bool:
    """Takes an output beat; true if it ends a row."""
    gearbox.fill -= gearbox.out_bytes
    if gearbox.ending and gearbox.fill <= 0:
        gearbox.fill = gearbox.ending = 0
        return True
    return False


@inlined
def gearbox_take(gearbox: Any, size: int, last: bool) -> None:
    gearbox.fill += size
    gearbox.ending = last


PORT = record(
    *("bus_bytes", "page_bytes", "latency", "rate", "credit", "words_moved"),
    *("r_valid", "r_last", "w_ready"),  # what the memory drives
    *("spans_in", "spans_split", "spans_out", "split_address", "split_end", "span_read"),
    *("bursts_in", "bursts_sent", "bursts_out", "read_words", "write_words"),
    address=RING,
    size=RING,
    tag=RING,
    due=RING,
    beats=RING,
)


def new_port(bus_bytes: int, latency: int, rate: int) -> Any:
    """The reader, the writer's last FIFO, and the memory behind them."""
    port = np.zeros(1, PORT)[0]
    port["bus_bytes"], port["page_bytes"] = bus_bytes, min(4096, 256 * bus_bytes)
    port["latency"], port["rate"] = latency, rate
    return port


def new_gearbox(out_bytes: int) -> Any:
    return np.array([(out_bytes, 0, 0)], GEARBOX)[0]


@inlined
def can_request(port: Any) -> bool:
    return bool(port.spans_in - port.spans_split < SLICE)


@inlined
def request(port: Any, address: int, size: int, tag: int) -> None:
    slot = port.spans_in & (RING - 1)
    port.address[slot], port.size[slot], port.tag[slot] = address, size, tag
    port.spans_in += 1


@inlined
def arrived_tag(port: Any) -> int:
    return int(port.tag[port.spans_out & (RING - 1)])


@inlined
def next_word(port: Any) -> tuple[int, bool]:
    """Takes the oldest word that was read: how much of it is its span's, and if it is the last."""
    slot = port.spans_out & (RING - 1)
    left = port.size[slot] - port.span_read
    room = port.bus_bytes - ((port.address[slot] + port.span_read) & (port.bus_bytes - 1))
    port.read_words -= 1
    if left <= room:
        port.spans_out += 1
        port.span_read = 0
    else:
        port.span_read += room
    return min(left, room), left <= room


@inlined
def advance_reader(port: Any, now: int, had_room: bool) -> None:
    """The R and AR channels. `had_room`: fewer than SLICE words waited when the cycle began."""
    may_issue = port.bursts_in - port.bursts_out < OUTSTANDING
    if port.r_valid and had_room:
        port.r_valid = 0
        port.read_words += 1
        port.words_moved += 1
        port.bursts_out += port.r_last
    if port.split_address < port.split_end and may_issue:
        end = min(port.split_end, (port.split_address | (port.page_bytes - 1)) + 1)
        slot = port.bursts_in & (RING - 1)
        port.due[slot] = now + port.latency
        port.beats[slot] = end - (port.split_address & -port.bus_bytes)  # in bytes
        port.bursts_in += 1
        port.split_address = end
    if port.split_address == port.split_end and port.spans_split < port.spans_in:
        slot = port.spans_split & (RING - 1)
        port.split_address = port.address[slot]
        port.split_end = port.address[slot] + port.size[slot]
        port.spans_split += 1


@inlined
def advance_writer(port: Any, gearbox: Any) -> None:
    """The W channel. Addresses are always out before their data, so they need no state here."""
    had_room = port.write_words < SLICE
    if port.write_words and port.w_ready:
        port.w_ready = 0
        port.write_words -= 1
        port.words_moved += 1
    if had_room and gearbox_has_output(gearbox):
        gearbox_give(gearbox)
        port.write_words += 1


STORER = record("queued", "started", "writing", "source", "lead", "left", address=2, size=2, tag=2)


@inlined
def can_queue_span(storer: Any) -> bool:
    """Of dse_span_writer. Ask before it advances."""
    return bool(storer.queued - storer.started < SLICE)


@inlined
def queue_span(storer: Any, address: int, size: int, source: int) -> None:
    slot = storer.queued & 1
    storer.address[slot], storer.size[slot], storer.tag[slot] = address, size, source
    storer.queued += 1


@inlined
def advance_storer(storer: Any, gearbox: Any, has_beat: bool, beat_bytes: int) -> bool:
    """`has_beat` is of `storer.source`. True if that beat was taken."""
    takes = bool(storer.writing and has_beat and gearbox_has_room(gearbox))
    if takes:
        storer.writing = storer.left > beat_bytes
        gearbox_take(gearbox, min(storer.left, beat_bytes) + storer.lead, not storer.writing)
        storer.left, storer.lead = storer.left - beat_bytes, 0
    if not storer.writing and storer.started < storer.queued:
        slot = storer.started & 1
        storer.writing, storer.started = 1, storer.started + 1
        storer.left, storer.source = storer.size[slot], storer.tag[slot]
        storer.lead = storer.address[slot] & gearbox.out_bytes - 1
    return takes


@inlined
def has_written(storer: Any, gearbox: Any, port: Any) -> bool:
    return not (
        storer.started < storer.queued or storer.writing or gearbox.fill or port.write_words
    )


@inlined
def advance_memory(port: Any, now: int) -> None:
    """Earns a cycle's bandwidth, and spends it on a read beat first and a write slot second."""
    credit = min(port.credit, WORD) + port.rate
    slot = port.bursts_sent & (RING - 1)
    asked = port.bursts_sent < port.bursts_in and port.due[slot] <= now + 1
    if asked and not port.r_valid and credit >= WORD:
        credit -= WORD
        port.beats[slot] -= port.bus_bytes
        port.r_valid, port.r_last = 1, port.beats[slot] <= 0
        port.bursts_sent += port.r_last
    if not port.w_ready and credit >= WORD:
        credit -= WORD
        port.w_ready = 1
    port.credit = credit


@compiled
def rest(port: Any, cycles: int) -> None:
    """Lets the memory earn bandwidth while nothing is asked of it."""
    for now in range(cycles):
        advance_memory(port, now)


@inlined
def port_is_idle(port: Any) -> bool:
    """If so, nothing in it changes until the next request or write."""
    rested = port.w_ready and port.credit >= WORD
    return bool(rested and port.spans_out == port.spans_in and not port.write_words)
