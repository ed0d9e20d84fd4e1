"""YAML as people type it, with the line of every key kept for error messages."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dse.core.errors import Key, SpecError
from dse.core.reading import read_bytes

MAX_BYTES = 4 << 20
MAX_DEPTH = 20
MAX_VALUES = 250_000  # with keys, and with aliases expanded

_LONG = 100  # text counts as a value for each so many characters, and no number is longer
_TAG = "tag:yaml.org,2002:"
_THOUSANDS = re.compile(r"(?<![\w.])[1-9]\d{0,2},0\d\d(?!\d)")


class _Loader(yaml.CSafeLoader):
    """Reads numbers as engineers mean them: `1e-3` is one, `010` is ten and `1:30` is text."""

    def construct_number(self, node: yaml.ScalarNode) -> int | float | str:
        for parse in (int, lambda text: int(text, 0), float) * (len(node.value) <= _LONG):
            with suppress(ValueError):
                return parse(node.value)
        return str(node.value)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number."""


for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver(
        f"{_TAG}float",
        re.compile(r"^[-+]?(\d[\d_]*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"),
        list("-+.0123456789"),
    )
for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(_TAG + _tag, _Loader.construct_number)


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)


def _check_events(source: bytes) -> None:
    """Comes first, since building the document takes time and recurses."""
    total, last = 0, None
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(source, _Loader):
        plain_tags: tuple[str, ...] = ()
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _LONG
            total += sizes[event.anchor]
            plain_tags = ("str", "int", "float")
            if last and event.value[:1] == "0":
                _check_thousands(last, event)
            last = event
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_VALUES  # if it is inside itself
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if (tag := getattr(event, "tag", None)) and tag.removeprefix(_TAG) not in plain_tags:
            raise _problem(f"a spec has no use for the tag {tag:.60}", event.start_mark)
        if len(opened) > MAX_DEPTH:
            raise _problem(f"nested over {MAX_DEPTH} deep", event.start_mark)
        if total > MAX_VALUES:
            raise _problem(f"has over {MAX_VALUES:,} values once aliases expand", event.start_mark)


def _check_thousands(left: Any, right: Any) -> None:
    """To YAML, `[1,024]` is 1 and 24."""
    touches = right.start_mark.index == left.end_mark.index + 1
    if touches and (number := _THOUSANDS.search(f"{left.value[-4:]},{right.value[:4]}")):
        cause = f"a comma cannot separate thousands, so write {number[0].replace(',', '_')}"
        raise _problem(cause, right.start_mark)


def _lines(root: yaml.Node) -> dict[Key, int]:
    lines: dict[Key, int] = {}
    pending: list[tuple[Key, yaml.Node]] = [((), root)]
    while pending:
        key, node = pending.pop()
        if len(key) > MAX_DEPTH:
            raise _problem(f"nested over {MAX_DEPTH} deep once aliases expand", node.start_mark)
        children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [
                (name.value, name, value) for name, value in node.value if name.id == "scalar"
            ]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, marked, child in children:
            if first := lines.get((*key, name)):
                raise _problem(
                    f"duplicate key {name!r:.60}, first on line {first}", marked.start_mark
                )
            lines[(*key, name)] = marked.start_mark.line + 1
            pending.append(((*key, name), child))
    return lines


def _parse(source: bytes, name: str) -> tuple[Any, dict[Key, int]]:
    try:
        _check_events(source)
        loader = _Loader(source)
        root = loader.get_single_node()
        if root is None:
            return None, {}
        lines = _lines(root)
        return loader.construct_document(root), lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        cause = ", ".join(filter(None, [error.context, error.problem]))
        texts = source.splitlines()
        if isinstance(error, yaml.scanner.ScannerError) and b"\t" in b"".join(texts[line:][:1]):
            cause = "YAML does not allow a tab here; use spaces"
        if "\xa0".encode() in source:
            cause += "; the file has non-breaking spaces, which YAML does not count as spaces"
        raise SpecError(cause, place=f"{name}:{min(line + 1, len(texts))}") from None
    except yaml.reader.ReaderError as error:
        cause = f"not UTF-8 text at byte {error.position} ({error.reason}); save the file as UTF-8"
        raise SpecError(cause, place=name) from None


def parse_value(text: str) -> Any:
    """One value, spelled as in a spec."""
    return _parse(text.encode(errors="replace"), f"{text!r:.60}")[0]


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
        return cls(path, *_parse(read_bytes(path, MAX_BYTES), str(path)))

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
