"""Reading Vivado's utilisation and timing reports, and the csynth.xml of Vitis HLS."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from dse.core.errors import SpecError
from dse.core.reading import read_lines

MAX_BYTES = 64 << 20

_SITES = {
    "lut": ("Slice LUTs", "CLB LUTs"),
    "ff": ("Slice Registers", "CLB Registers"),
    "dsp": ("DSPs",),
    "bram": ("Block RAM Tile",),
    "uram": ("URAM",),
}
_TAGS = {
    "lut": ("LUT",),
    "ff": ("FF",),
    "dsp": ("DSP", "DSP48E"),
    "bram": ("BRAM_18K",),
    "uram": ("URAM",),
}
_STAGES = ("synthesized", "optimized", "placed", "routed")
_DECIMAL = r"\d{1,9}(?:\.\d{1,9})?"


@dataclass(frozen=True)
class Report:
    """What a report does not say is left out."""

    path: Path
    tool: str  # vivado or hls
    top: str
    part: str
    stage: int = 0  # how far Vivado had got: more is later
    resources: dict[str, float] = field(default_factory=dict)  # block RAM in 36 Kb tiles
    clock_mhz: float | None = None
    fmax_mhz: float | None = None

    def is_for(self, part: str) -> bool:
        """Reports drop the `xc`, the dashes or the speed grade as they please."""
        names = (re.sub(r"^xc|-", "", name.lower()) for name in (self.part, part))
        short, long = sorted(names, key=len)
        return bool(short) and long.startswith(short)


def read_utilization(path: Path) -> Report:
    """From `report_utilization`."""
    text = _text(path)
    used: dict[str, str] = {}
    heads: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if cells[0] == "Site Type":
            heads = cells
        elif "Used" in heads and len(cells) == len(heads):
            used.setdefault(cells[0].rstrip("* "), cells[heads.index("Used")])
    return Report(path, "vivado", *_header(path, text), _resources(path, used, _SITES))


def read_timing(path: Path) -> Report:
    """From `report_timing_summary`. Of several clocks, it takes the one with the worst slack."""
    text = _text(path)
    header = _header(path, text)
    if not (summary := re.search(r"^ *WNS\(ns\).*\n[- \n]*\n *(\S+) ", text, re.MULTILINE)):
        raise SpecError("has no WNS(ns), as report_timing_summary writes", place=str(path))
    slack = summary[1]
    periods = dict(re.findall(rf"^ *(\S+) +\{{[\d. ]+\}} +({_DECIMAL}) ", text, re.MULTILINE))
    if len(periods) > 1:
        worst = re.findall(rf"^ *(\S+) +{re.escape(slack)} ", text, re.MULTILINE)
        periods = {clock: periods[clock] for clock in worst if clock in periods}
    if not periods or not re.fullmatch(f"-?{_DECIMAL}", slack):  # NA or inf: nothing is constrained
        return Report(path, "vivado", *header)
    period = float(next(iter(periods.values())))
    return Report(path, "vivado", *header, {}, _mhz(period), _mhz(period - float(slack)))


def read_csynth(path: Path) -> Report:
    try:
        root = ElementTree.fromstring(_text(path).strip())
    except ElementTree.ParseError as error:
        raise SpecError(f"not whole XML: {error}", place=str(path)) from None

    def required(tag: str) -> str:
        if not (text := root.findtext(f"UserAssignments/{tag}", "").strip()):
            raise SpecError(f"has no {tag}, as a csynth.xml does", place=str(path))
        return text

    def mhz(place: str) -> float | None:
        period = re.match(_DECIMAL, root.findtext(place, "").strip())
        return _mhz(float(period[0])) if period else None

    top, part = required("TopModelName"), required("Part")
    used = {
        node.tag: (node.text or "").strip() for node in root.iterfind("AreaEstimates/Resources/*")
    }
    resources = _resources(path, used, _TAGS)
    resources["bram"] /= 2
    target = mhz("UserAssignments/TargetClockPeriod")
    estimate = mhz("PerformanceEstimates/SummaryOfTimingAnalysis/EstimatedClockPeriod")
    return Report(path, "hls", top, part, 0, resources, target, estimate)


def _text(path: Path) -> str:
    return "".join(read_lines(path, MAX_BYTES, errors="replace"))


def _mhz(period_ns: float) -> float | None:
    return 1000 / period_ns if period_ns > 0 else None


def _header(path: Path, text: str) -> tuple[str, str, int]:
    """The top, the part and the stage."""
    lines = re.findall(r"^ *\| *(Design|Device|Design State) *: *(\S.*)", text, re.MULTILINE)
    said = {key: value.strip() for key, value in lines}
    for key in ("Design", "Device"):
        if key not in said:
            raise SpecError(f"has no `| {key} :` line, as Vivado's reports do", place=str(path))
    state = said.get("Design State", "").lower()
    stage = max((at for at, word in enumerate(_STAGES) if word in state), default=0)
    if state.startswith("physopt"):
        stage = _STAGES.index("routed" if "postroute" in state else "placed")
    return said["Design"], said["Device"], stage


def _resources(
    path: Path, used: dict[str, str], spellings: dict[str, tuple[str, ...]]
) -> dict[str, float]:
    found = {}
    for resource, names in spellings.items():
        name = next((name for name in names if name in used), None)
        if name is None and resource != "uram":  # a part without UltraRAM has no row for it
            raise SpecError(f"has no count of {' or '.join(names)}", place=str(path))
        count = "0" if name is None or used[name] in ("-", "~0") else used[name]
        # Only block RAM comes in halves, so 1.526 is never taken for a count of LUTs.
        fraction = "[05]" if resource == "bram" else "0"
        if not re.fullmatch(rf"\d{{1,9}}(\.{fraction}0?)?", count):
            raise SpecError(f"{name} is {count!r:.40}, not a count", place=str(path))
        found[resource] = float(count)
    return found
