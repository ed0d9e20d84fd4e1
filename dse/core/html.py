"""Small pieces of HTML. Whatever goes into them is escaped, unless it is itself a piece."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from dse.core.metrics import show

_SHEET = Path(__file__).with_suffix(".css")


def tag(name: str, *content: Any, kind: str = "", **attributes: str) -> Markup:
    """`kind` is a class of `html.css`."""
    named = attributes | ({"class": f"dse-{kind}"} if kind else {})
    settings = Markup().join(Markup(' {}="{}"').format(*pair) for pair in named.items())
    return Markup("<{0}{1}>{2}</{0}>").format(name, settings, Markup().join(content))


def table(rows: Iterable[Mapping[str, Any]], marked: int | None = None) -> Markup:
    """The first row's keys are the header. An unknown figure leaves its cell empty."""
    if not (rows := list(rows)):
        return Markup()
    kinds = {name: "words" * all(type(row.get(name)) is str for row in rows) for name in rows[0]}

    def cells(row: Mapping[str, Any]) -> Iterable[Markup]:
        for name, kind in kinds.items():
            value = row.get(name)
            words = "" if value is None or value != value else show(value)
            yield tag("td", value if isinstance(value, Markup) else words, kind=kind)

    head = tag("tr", *(tag("th", name, kind=kind) for name, kind in kinds.items()))
    body = (tag("tr", *cells(row), kind="marked" * (i == marked)) for i, row in enumerate(rows))
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body)), kind="table")


def note(text: str) -> Markup:
    return tag("p", text, kind="note")


def verdict(good: bool, text: str) -> Markup:
    return tag("p", "✓ " if good else "✗ ", text, kind="good" if good else "bad")


def style(sheet: Path = _SHEET) -> Markup:
    return tag("style", Markup(sheet.read_text()))


def card(title: str, *content: Any) -> str:
    """What an object shows as a notebook cell's last line."""
    return str(style() + tag("div", tag("h4", title), *content, kind="card"))
