"""YAML as people type it, with the line of every key kept for error messages."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dse.core.errors import Key, SpecError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 200_000  # with aliases expanded


class _Loader(yaml.SafeLoader):
    """Reads numbers as engineers mean them: `1e-3` is one, `010` is ten and `1:30` is text."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.depth == MAX_DEPTH:
            raise _problem(f"nested over {MAX_DEPTH} deep", parent.start_mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_number(self, node: yaml.ScalarNode) -> int | float | str:
        for parse in (int, lambda text: int(text, 0), float):
            try:
                return parse(node.value)
            except ValueError:
                continue
        return str(node.value)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number."""


for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver(
        "tag:yaml.org,2002:float",
        re.compile(r"^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$"),
        list("-+.0123456789"),
    )
for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_number)


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)


def _lines(root: yaml.Node) -> dict[Key, int]:
    lines: dict[Key, int] = {}
    pending: list[tuple[Key, yaml.Node]] = [((), root)]
    while pending:
        key, node = pending.pop()
        if len(lines) > MAX_VALUES or len(key) > MAX_DEPTH:
            raise _problem(f"aliases expand past {MAX_VALUES:,} values", node.start_mark)
        children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(str(name.value), name, value) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, marked, child in children:
            if first := lines.get((*key, name)):
                raise _problem(f"duplicate key {name!r}, first on line {first}", marked.start_mark)
            lines[(*key, name)] = marked.start_mark.line + 1
            pending.append(((*key, name), child))
    return lines


def _parse(source: bytes | str, name: str) -> tuple[Any, dict[Key, int]]:
    try:
        loader = _Loader(source)
        root = loader.get_single_node()
        if root is None:
            return None, {}
        lines = _lines(root)
        return loader.construct_document(root), lines
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in cause:
            cause = "YAML does not allow a tab here; use spaces"
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            cause += "; the file has non-breaking spaces, which YAML does not count as spaces"
        raise SpecError(cause, place=name + line) from None
    except yaml.reader.ReaderError as error:
        cause = f"not UTF-8 text at byte {error.position}; save the file as UTF-8"
        raise SpecError(cause, place=name) from None


def parse_value(text: str) -> Any:
    """One value, spelled as in a spec."""
    return _parse(text, repr(text))[0]


def dump(data: Any) -> str:
    return yaml.dump(
        data, None, _Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )


def inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


@dataclass(frozen=True)
class YamlFile:
    path: Path
    data: Any
    lines: dict[Key, int]

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise SpecError(f"cannot be read: {error.strerror}", place=str(path)) from None
        if len(source) > MAX_BYTES:
            raise SpecError(f"larger than {MAX_BYTES >> 20} MiB", place=str(path))
        return cls(path, *_parse(source, str(path)))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives the block's errors this file, and the line of their key."""
        try:
            yield
        except SpecError as error:
            key = error.key
            while key and key not in self.lines:
                key = key[:-1]
            line = f":{self.lines[key]}" if key else ""
            raise SpecError(error.cause, error.key, error.place or f"{self.path}{line}") from None
