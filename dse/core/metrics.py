"""What can be measured of a design, and how far each figure can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

FIDELITIES = ("model", "sim", "rtl", "synth", "measured")


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    doc: str
    unit: str = ""
    whole: bool = True
    # For a metric that is a word: the model's column holds indices into these.
    words: tuple[str, ...] = ()
    text: bool = False  # it is for people to read, and cannot be searched on
    sign: int = 1  # 1 if less is better, -1 if more is, and 0 if neither
    numeric: bool = False  # it depends only on the kernel's `arithmetic` parameters
    remark: str = ""  # shown wherever its title is

    @property
    def title(self) -> str:
        notes = ", ".join(filter(None, [self.unit, self.remark]))
        return f"{self.label} ({notes})" if notes else self.label

    def readable(self, column: NDArray[Any]) -> NDArray[Any]:
        """A column of the model, as users see it."""
        if self.words:
            return np.take(np.array(self.words, object), column)
        return column.astype(object if self.text else np.int64 if self.whole else np.float64)


TIMING = (
    Metric("cycles", "Cycles", "from start to the last write's response, or the last beat out"),
    Metric("latency_us", "Latency", "cycles at the spec's clock", "µs", whole=False),
    Metric("macs", "MACs", "multiply-accumulates that the workload needs", sign=0),
    Metric(
        "utilization",
        "Utilisation",
        "share of the multipliers' cycles that do useful work, 0 to 1",
        whole=False,
        sign=-1,
    ),
    Metric(
        "dram_bytes",
        "Memory traffic",
        "read and written, in whole bus words; not on a stream",
        "bytes",
    ),
)
AREA = (
    Metric("lut", "LUTs", "look-up tables, with those used as RAM or shift registers"),
    Metric("ff", "Flip-flops", "registers outside DSPs and block RAM"),
    Metric("dsp", "DSPs", "multiplier blocks"),
    Metric(
        "bram",
        "Block RAM",
        "the device's own blocks; on AMD, 36 Kb tiles and their halves",
        "blocks",
        whole=False,
    ),
    Metric("uram", "UltraRAM", "288 Kb blocks", "blocks"),
)
FMAX = Metric("fmax_mhz", "Fmax", "on ECP5 only; `synth` routes it", "MHz", whole=False, sign=-1)
CLOCK = (
    FMAX,
    Metric(
        "critical_path",
        "Critical path",
        "where the slowest path starts and ends; from `synth` on ECP5",
        sign=0,
        text=True,
    ),
)


def error_metric(name: str, label: str, doc: str, sign: int = 1) -> Metric:
    return Metric(name, label, doc, whole=False, sign=sign, numeric=True)


ERRORS = (
    error_metric("max_error", "Largest error", "absolute, against float64"),
    error_metric("rms_error", "RMS error", "absolute, against float64"),
)


def bound_metric(*limits: str) -> Metric:
    doc = f"what would take longest alone: {', '.join(limits)}"
    return Metric("bound", "Bound", doc, words=limits, sign=0)


def show(value: Any) -> str:
    """A figure as people read it."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, int | float | np.integer | np.floating):
        return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.4g}"
    return str(value)


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in params.items())


class Metrics(Mapping[str, Any]):
    """Figures by name. `fidelity[name]` says where each came from; unknown ones are missing."""

    def __init__(self, values: Mapping[str, Any], fidelity: Mapping[str, str]) -> None:
        self._values = dict(values)
        self.fidelity = dict(fidelity)

    def refined(self, values: Mapping[str, Any], fidelity: str) -> "Metrics":
        return Metrics({**self, **values}, self.fidelity | dict.fromkeys(values, fidelity))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _repr_html_(self) -> str:
        from dse.core import html

        rows = ({"metric": n, "value": v, "from": self.fidelity[n]} for n, v in self.items())
        return html.card("Metrics", html.table(rows))

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(
            f"{name:<{width}}  {show(value):>14}  {self.fidelity[name]}"
            for name, value in self.items()
        )
