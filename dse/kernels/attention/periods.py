"""Skips the simulation over work that is certain to repeat.

Blocks of queries are alike, and so are heads. Once the whole state, counted from the present cycle
and block, is what it was some blocks ago, that stretch recurs exactly until the work changes.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from dse.kernels.gemm.core import NEVER
from dse.kernels.shared.arithmetic import ceil_div

if TYPE_CHECKING:
    from dse.kernels.attention.sim import State

_PATIENCE = 24  # looks without a skip, at each block and then at each head


def _live(ring: Any, first: int, stop: int) -> list[Any]:
    return [ring[count % len(ring)] for count in range(first, stop)]


def _from(now: int, times: Iterable[int]) -> list[int]:
    return [time if abs(time) == NEVER else time - now for time in times]


class Periods:
    def __init__(self, plan: Any, state: "State") -> None:
        self.cycles = self.words = 0  # skipped so far
        self._p, self._s = plan, state
        self._blocks = int(ceil_div(plan["tokens"], plan["rows"]))  # in a head
        self._seen: dict[Any, Any] = {}  # the block, the cycle and the words, by state
        self._looks = 0

    @property
    def next_look(self) -> int:
        """The count of blocks at which the first core should next stop."""
        block = int(self._s.engines.cores[0, 0]["computed"]) + 1
        if self._looks < _PATIENCE:
            return block
        middle = block + (self._blocks // 2 - block) % self._blocks  # of a head: few reads there
        return middle if self._looks < 2 * _PATIENCE else NEVER

    def skip(self, now: int) -> None:
        p, s, blocks = self._p, self._s, self._blocks
        self._looks += 1
        block = int(s.engines.cores[0, 0]["computed"])
        group, inside = divmod(block, blocks)
        engines = min(p["head_par"], p["heads"] - group * p["head_par"])
        if s.port["spans_out"] < s.port["spans_in"] or s.listers[0]["rows"] or engines < 1:
            return
        cores = s.engines.cores[:engines, : 1 + p["context"]]
        places = [*cores["computed"].ravel().tolist(), *map(self._block_of, s.listers)]
        relative = [place - block for place in places]
        state = repr([relative, self._pages(group, inside), self._state(now, engines)])
        # The last block of each stretch that repeats. Heads do, while every engine has one.
        stretches = {("heads", inside): p["heads"] // p["head_par"] * blocks - 1}
        if min(places) > group * blocks:  # So do a head's blocks, but for its first and last.
            stretches["blocks", group] = (group + 1) * blocks - 2
        here = np.array([block, now + self.cycles, s.port["words_moved"] + self.words])
        for stretch, last in stretches.items():
            period, cycles, words = here - self._seen.get((stretch, state), here)
            self._seen[stretch, state] = here
            if period and (times := (last - max(places)) // period) > 0:
                self._move(cores, times * period)
                self.cycles += int(times * cycles)
                self.words += int(times * words)
                self._looks = 0
                return

    def _block_of(self, lister: Any) -> int:
        return int(
            lister["head"] // self._p["head_par"] * self._blocks + lister["top"] // self._p["rows"]
        )

    def _move(self, cores: Any, blocks: int) -> None:
        p, (groups, inside) = self._p, divmod(blocks, self._blocks)
        cores["computed"] += blocks
        self._s.engines.own["p_top"][: len(cores)] += inside * p["rows"] * p["context"]
        for lister in self._s.listers:
            lister["head"] += groups * p["head_par"]
            lister["top"] += inside * p["rows"]

    def _pages(self, group: int, inside: int) -> list[int]:
        """Where the coming rows lie in their pages, if a page's end can cut one."""
        p, page = self._p, self._s.port["page_bytes"]
        head = group * p["head_par"]
        rows = {
            "q": head * p["built_tokens"] + inside * p["rows"],
            "k": head * p["head_dim"],
            "v": head * p["built_tokens"],
        }
        strides = {name: p[f"{name}_stride"] for name in rows}
        return [row * strides[n] % page if page % strides[n] else 0 for n, row in rows.items()]

    def _state(self, now: int, engines: int) -> list[Any]:
        """All that the future depends on, while no read is under way."""
        s, (loads, stores), storer = self._s, self._s.listers, self._s.storer
        found = [
            s.port[["credit", "w_ready", "write_words"]].item(),
            loads[["engine", "phase"]].item(),
            stores[["engine", "rows", "tag"]].item(),
            storer[["writing", "source", "left"]].item(),
            _live(storer["tag"], storer["started"], storer["queued"]),
            s.out_gear.item(),
            s.engines.buffers.tolist(),
            s.engines.gearboxes.tolist(),
        ]
        return found + [self._engine(e, now) for e in range(engines)]

    def _engine(self, e: int, now: int) -> list[Any]:
        s, context = self._s.engines, self._p["context"]
        own, unit = s.own[e], s.softmaxes[e]
        behind = (own["p_top"] // self._p["rows"] - s.cores[e, 0]["computed"]) % self._blocks
        found = [own["waiting"], own["p_beats"], own["pending"].tolist(), behind * context]
        found.append(_from(now, _live(unit["due"], unit["taken"], unit["reserved"])))
        for buffer, due in enumerate(unit["row_due"].reshape(2, -1)):
            rows = {end: unit[f"rows_{end}"][buffer] for end in ("out", "in")}
            found += [unit[f"beats_{end}"][buffer] - rows[end] * unit["row_beats"] for end in rows]
            found.append(_from(now, _live(due, *rows.values())))
        for which in range(1 + context):
            core, drain = s.cores[e, which], s.drains[e, which]
            tiles = _live(s.tiles[e, which], core["released"], core["claimed"])
            words = _live(range(len(drain["due"])), drain["taken"], drain["reserved"])
            found += [
                _from(now, core[["gate", "free", "end", "last_gate"]].item()),
                [(tile["m"], _from(now, [tile["fresh"]])) for tile in tiles],
                drain[["rows", "left"]].item(),
                [(drain["due"][w] - now, drain["cells"][w], drain["last"][w]) for w in words],
            ]
        return found
