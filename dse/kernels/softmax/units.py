"""The pipelines that are traced from the arithmetic."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from dse.core.formats import Format
from dse.kernels.shared.circuit.unit import Unit
from dse.kernels.shared.fabric import FABRICS
from dse.kernels.softmax.arithmetic import Arithmetic
from dse.kernels.softmax.reference import Steps

_KEPT = 4096


def _span(kind: Format) -> tuple[int, int]:
    return kind.low, kind.high


@lru_cache(_KEPT)
def _unit(a: Arithmetic, step: str, family: str) -> Unit:
    spans = {
        "power": {"x": Format(a.in_bits, signed=True)},
        "weight": {"power": a.power, "peak": a.power},
        "inverse": {"total": a.total},
        "probability": {"weight": a.weight, "inverse": a.inverse},
    }[step]
    return Unit(
        getattr(a, f"to_{step}"), FABRICS[family], **{k: _span(v) for k, v in spans.items()}
    )


class Units:
    """Each is traced from only the settings that it depends on, so that designs share it."""

    def __init__(self, a: Arithmetic, family: str) -> None:
        self.family, self.arithmetic = family, a
        self._plain = replace(a, normalize="max") if a.normalize == "online" else a
        kind = "taylor" if a.exp == "taylor" else "base2"
        self._after_weights = replace(
            self._plain, exp=kind, degree=2 - a.signed, table_bits=0, in_bits=16
        )

    @cached_property
    def power(self) -> Unit:
        a = self.arithmetic
        kind = "shiftmax" if a.exp == "shiftmax" else "base2"
        return _unit(
            replace(a, exp=kind, degree=1, table_bits=0, normalize="max"), "power", self.family
        )

    @cached_property
    def weight(self) -> Unit:
        a = self._plain
        in_bits = min(a.in_bits, a.whole_bits + a.out_bits)  # a power keeps no more
        return _unit(replace(a, in_bits=in_bits), "weight", self.family)

    @cached_property
    def inverse(self) -> Unit:
        return _unit(self._after_weights, "inverse", self.family)

    @cached_property
    def probability(self) -> Unit:
        return _unit(self._after_weights, "probability", self.family)

    def steps(self, power: Callable[..., Any]) -> Steps:
        return Steps(power, self.weight, self.inverse, self.probability)

    def _described(self) -> list[tuple[str, Unit, str, Format]]:
        """The core's units, each with its name, what it gives, and the format of that."""
        a = self.arithmetic
        weight = f"About 2^(power - peak), by `{a.exp}`: {a.power} in and {a.weight} out."
        inverse = f"The reciprocal of a row's sum: {a.total} in and {a.inverse} out."
        return [
            ("weight", self.weight, weight, a.weight),
            ("inverse", self.inverse, inverse, a.inverse),
            ("probability", self.probability, f"A weight's share, as {a.out}.", a.out),
        ]

    def modules(self) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for name, unit, doc, kind in self._described():
            files |= unit.module(f"softmax_{name}", doc, kind.bits)
        return files

    def functions(self) -> list[str]:
        return [unit.function(f"to_{name}", doc) for name, unit, doc, _ in self._described()]
