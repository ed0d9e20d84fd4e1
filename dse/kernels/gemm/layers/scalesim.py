"""SCALE-Sim's two tables of layers: GEMMs, and convolutions."""

import re
from dataclasses import dataclass
from pathlib import Path

from dse.core.errors import SpecError
from dse.core.text_table import ERROR_CELL, Row, TextTable
from dse.kernels.gemm.layers.convolution import Convolution
from dse.kernels.gemm.layers.layer import Layer, check_length

_INPUT, _FILTER = "(ifmap|ifm|input|in|image|i)?", "(filter|filt|kernel|f|k)"
_HEIGHT, _WIDTH, _NUMBER = "(height|h|rows)", "(width|w|cols|columns)", "(num|number|no|n)?(of)?"
# How each heading is spelled, in lower case and with only its letters and digits.
_SPELLINGS = {
    "name": "(layer|op)(name)?|name|l",
    "M": "m",
    "N": "n",
    "K": "k",
    "IFMAP Height": _INPUT + _HEIGHT,
    "IFMAP Width": _INPUT + _WIDTH,
    "Filter Height": f"{_FILTER}{_HEIGHT}|r",
    "Filter Width": f"{_FILTER}{_WIDTH}|s",
    "Channels": f"{_NUMBER}{_INPUT}(channels?|ch|c)|cin",
    "Num Filter": f"{_NUMBER}(filters?|kernels|out(put)?channels?)|cout",
    "Strides": f"strides?{_HEIGHT}?",
    "stride width": f"strides?{_WIDTH}",
    "padding": f"pad(s|ding)?{_HEIGHT}?",
    "padding width": f"pad(s|ding)?{_WIDTH}",
    "dilation": "dilations?(rate)?",
    "groups": f"{_NUMBER}groups?",
    "batch": "batch(es|size)?",
    "count": "count|repeats?",
    "lowering": "lowering",
    "sparsity": ".*spars.*",
}
_GEMM = ("M", "N", "K")
_WINDOW = ("IFMAP Height", "IFMAP Width", "Filter Height", "Filter Width")
_CONVOLUTION = (*_WINDOW, "Channels", "Num Filter", "Strides")
_WANTED = f"`Layer, {', '.join(_GEMM)}` or `Layer, {', '.join(_CONVOLUTION)}`"

_RATIO = re.compile(r"0?(\d+)\s*:\s*0?(\d+)(:00)?")  # a spreadsheet turns 1:1 into 01:01:00
_DENSE = re.compile(r"|-|dense|none|no|0([.,]0*)?\s*%?", re.IGNORECASE)
_REMARK = re.compile(rf"(^|\s)(?!{ERROR_CELL})#.*")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)
_UNSPLIT = re.compile(r"([,;|\s]+\d+){3}")


def _role(heading: str) -> str:
    word = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading[:200].lower())
    return next((role for role, form in _SPELLINGS.items() if re.fullmatch(form, word)), "")


def _is_header(row: Row) -> bool:
    return len({_role(cell) for cell in row.cells[:100]} & {*_GEMM, *_CONVOLUTION}) >= 3


def _by_position(roles: list[str]) -> list[str]:
    """Unknown and repeated headings mean what SCALE-Sim has there, if the others agree with it."""
    end = roles.index("Strides") + 1 if "Strides" in roles else 0
    start = end - len(_CONVOLUTION)
    if start < 0 or set(roles) >= set(_CONVOLUTION):
        return roles
    for role, usual in zip(roles[start:end], _CONVOLUTION, strict=True):
        if role not in (usual, "", *_GEMM) and roles.count(role) == 1:
            return roles
    return [*roles[:start], *_CONVOLUTION, *roles[end:]]


@dataclass(frozen=True)
class _Topology:
    table: TextTable
    required: tuple[str, ...]
    columns: dict[str, int]

    @classmethod
    def of(cls, table: TextTable) -> "_Topology":
        header = table.header
        roles = _by_position([_role(cell) for cell in header.cells])
        is_gemm = set(roles) >= set(_GEMM) and len(set(roles) & set(_CONVOLUTION)) < 4
        required = _GEMM if is_gemm else _CONVOLUTION
        columns: dict[str, int] = {}
        for column, role in enumerate(roles):
            if role and columns.setdefault(role, column) != column and role != "name":
                raise table.error(f"a second column for {role}", header, column)
        if missing := [role for role in required if role not in columns]:
            raise table.error(f"no column for {missing[0]}; expected {_WANTED}", header)
        first = min(columns[role] for role in required)
        if first and not roles[first - 1]:
            columns.setdefault("name", first - 1)
        return cls(table, required, columns)

    def cell(self, row: Row, role: str) -> str:
        text = row[self.columns[role]] if role in self.columns else ""
        return text if role == "name" else _REMARK.sub("", text).rstrip()

    def is_layer(self, row: Row) -> bool:
        """Titles have no sizes, and a total is no layer."""
        if any(self.cell(row, role) for role in self.required):
            return not _TOTAL.fullmatch(self.cell(row, "name"))
        if _UNSPLIT.search(row[0][:200]):
            cause = f"its cells are not separated by {self.table.separator!r}, as the header's are"
            raise self.table.error(cause, row)
        return False

    def size(self, row: Row, role: str, default: int = 1, least: int = 1) -> int:
        if role not in self.required and not self.cell(row, role):
            return default
        column = self.columns[role]
        bare = Row(row.line, (*[""] * column, self.cell(row, role)))
        if (value := int(self.table.number(bare, column, whole=True))) < least:
            raise self.table.error(f"must be at least {least}, not {value}", row, column)
        return value

    def check_dense(self, row: Row) -> None:
        """SCALE-Sim takes a ratio after the sizes as sparsity, whatever its heading."""
        after = max(self.columns[role] for role in self.required) + 1
        for column, cell in enumerate(row.cells):
            ratio = _RATIO.fullmatch(cell)
            is_ratio = ratio and (column == after or not self.table.header[column])
            is_dense = ratio[1] == ratio[2] if ratio else _DENSE.fullmatch(cell)
            if (is_ratio or column == self.columns.get("sparsity")) and not is_dense:
                cause = f"sparsity {cell!r:.60} is not modelled; write 1:1 to run the layer dense"
                raise self.table.error(cause, row, column)

    def layer(self, row: Row, default_name: str) -> Layer:
        self.check_dense(row)
        name = self.cell(row, "name") or default_name
        is_gemm = self.required == _GEMM
        sizes = self.gemm(row) if is_gemm else self.convolution(row, name)
        entry = {"name": name, "count": self.size(row, "count"), **sizes}
        try:
            return Layer.parse(entry) if is_gemm else Convolution.parse(entry).lowered()
        except SpecError as error:
            raise self.table.error(str(error), row) from None

    def gemm(self, row: Row) -> dict[str, object]:
        m, n, k = (self.size(row, role) for role in _GEMM)
        lowering = self.size(row, "lowering", default=0, least=0)
        return {"m": m * self.size(row, "batch"), "k": k, "n": n, "lowering": lowering}

    def convolution(self, row: Row, name: str) -> dict[str, object]:
        *window, channels, filters, stride = (self.size(row, role) for role in _CONVOLUTION)
        groups = self.size(row, "groups")
        if "DP" in name and not self.cell(row, "groups"):  # each channel has all the row's filters
            groups, filters = channels, channels * filters
        padding = self.padding(row, "padding", 0)
        return {
            "input": window[:2],
            "kernel": window[2:],
            "channels": channels,
            "filters": filters,
            "stride": [stride, self.size(row, "stride width", default=stride)],
            "padding": [padding, self.padding(row, "padding width", padding)],
            "dilation": self.size(row, "dilation"),
            "groups": groups,
            "batch": self.size(row, "batch"),
        }

    def padding(self, row: Row, role: str, default: int | str) -> int | str:
        cell = self.cell(row, role)
        return (cell or default) if not cell or cell.isalpha() else self.size(row, role, least=0)


def read_topology(path: Path) -> list[Layer]:
    topology = _Topology.of(TextTable.read(path, _is_header, _WANTED))
    layers: list[Layer] = []
    for row in filter(topology.is_layer, topology.table.rows()):
        layers.append(topology.layer(row, f"layer{len(layers)}"))
        check_length(len(layers))
    return layers
