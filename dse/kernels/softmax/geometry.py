"""The sizes that follow from a design. The model, the simulation and the RTL all read them here."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from dse.kernels.shared.arithmetic import ceil_div, clog2, coded, tabulated
from dse.kernels.shared.fabric import Area, tabulated_area
from dse.kernels.softmax.arithmetic import Arithmetic
from dse.kernels.softmax.core import MOST_ROWS
from dse.kernels.softmax.units import Units
from dse.kernels.softmax.workload import EXPS, NORMALIZERS

ARITHMETIC = ("exp", "degree", "table_bits", "normalize", "in_bits", "out_bits")


class Arithmetics:
    """Those of many designs, which are far fewer than the designs."""

    def __init__(self, whole_bits: int, length: int, family: str) -> None:
        self._fixed, self.length, self._family = (whole_bits, length), length, family
        self._units: dict[Arithmetic, Units] = {}
        self._by_key, self._of_key = cache(self._finder), cache(self._units_of)

    def of(self, params: Mapping[str, Any]) -> Units:
        a = Arithmetic(*(params[name] for name in ARITHMETIC), *self._fixed).canonical()  # type: ignore[call-arg]
        return self._units.get(a) or self._units.setdefault(a, Units(a, self._family))

    def table(self, figures: Callable[..., Any], designs: Mapping[str, Any], *more: str) -> Any:
        """Columns of `figures(units, *values of the other parameters)`, each worked out once."""
        found = tabulated(self._by_key(figures), *_keys(designs, more))
        return np.moveaxis(np.asarray(found), -1, 0)

    def area(self, cost: Callable[..., Area], designs: Mapping[str, Any], *more: str) -> Area:
        """As `table`."""
        return tabulated_area(self._by_key(cost), *_keys(designs, more))

    def _units_of(self, *key: int) -> Units:
        params: dict[str, Any] = dict(zip(ARITHMETIC, key, strict=True))
        words = {"exp": EXPS[params["exp"]], "normalize": NORMALIZERS[params["normalize"]]}
        return self.of(params | words)

    def _finder(self, figures: Callable[..., Any]) -> Callable[..., Any]:
        """`figures` as a function of `_keys`, many of which mean the same units."""
        once, count = cache(figures), len(ARITHMETIC)
        return cache(lambda *key: once(self._of_key(*key[:count]), *key[count:]))


def _keys(designs: Mapping[str, Any], more: tuple[str, ...]) -> list[Any]:
    words = {
        "exp": coded(designs["exp"], EXPS),
        "normalize": coded(designs["normalize"], NORMALIZERS),
    }
    return [words.get(name, designs[name]) for name in (*ARITHMETIC, *more)]


def _sizes(units: Units) -> list[int]:
    a, pipelines = units.arithmetic, (units.weight, units.inverse, units.probability)
    bits = [kind.bits for kind in (a.power, a.weight, a.total, a.inverse)]
    return [*bits, a.power_frac, a.signed, *(unit.latency for unit in pipelines)]


class Core:
    """softmax_core, for one design or for columns of designs.

    Its rows wait in a buffer until their peak is known (for `max`), and in another until their sum
    is. `lead` is the cycles from when a beat is taken to when its powers reach the core.
    """

    def __init__(self, arithmetics: Arithmetics, design: Mapping[str, Any], lead: Any) -> None:
        self.arithmetics, self.design, self.lead = arithmetics, design, lead
        self.lanes = design["lanes"]
        self.partial_sums = design["partial_sums"]
        self.out_bits = design["out_bits"]
        self.two_buffers = design["normalize"] == "max"
        self.online = design["normalize"] == "online"
        sizes = arithmetics.table(_sizes, design)
        self.power_bits, self.weight_bits, self.total_bits, self.inverse_bits = sizes[:4]
        self.power_frac, self.signed = sizes[4:6]
        self.weight_latency, self.inverse_latency, self.probability_latency = sizes[6:]
        self.beats = ceil_div(arithmetics.length, self.lanes)

        # From when a row's last beat is let into each buffer until the row can leave it, less one.
        to_peak = lead + clog2(self.lanes) + 1
        to_inverse = (
            self.weight_latency
            + clog2(self.lanes)
            + 1
            + clog2(self.partial_sums)
            + self.inverse_latency
        )
        self.peak_wait = to_peak
        self.sum_wait = (
            np.where(self.two_buffers, 2, np.where(self.online, to_peak, lead)) + to_inverse
        )
        self.out_wait = 2 + self.online * self.weight_latency + self.probability_latency

    def _buffer(self, wait: Any) -> tuple[Any, Any]:
        """Beats that let rows follow with no gap, and rows enough that the beats run out first.

        Running out of rows would stop the input a whole row at a time, and waste memory's time.
        """
        beats = 1 << clog2(self.beats + wait + 2)
        return beats, np.minimum(ceil_div(beats, self.beats) + 1, MOST_ROWS)

    @cached_property
    def peak_buffer(self) -> tuple[Any, Any]:
        return self._buffer(self.peak_wait)

    @cached_property
    def sum_buffer(self) -> tuple[Any, Any]:
        return self._buffer(self.sum_wait)

    @property
    def units(self) -> Units:
        """Of one design."""
        return self.arithmetics.of(self.design)

    @property
    def latency(self) -> Any:
        """From taking a row's last beat to giving its first."""
        return self.two_buffers * (self.peak_wait + self.beats) + self.sum_wait + self.out_wait + 2

    def timing(self) -> dict[str, Any]:
        """The fields of `core.TIMING`."""
        (peak_beats, peak_rows), (sum_beats, sum_rows) = self.peak_buffer, self.sum_buffer
        waits = {name: getattr(self, name) for name in ("peak_wait", "sum_wait", "out_wait")}
        rooms = {
            "peak_beats": peak_beats,
            "peak_rows": peak_rows,
            "sum_beats": sum_beats,
            "sum_rows": sum_rows,
        }
        return {"two_buffers": self.two_buffers, "lanes": self.lanes, **waits, **rooms}
