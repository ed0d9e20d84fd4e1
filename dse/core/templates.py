"""Jinja, set up the same way for all generated code."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from dse.core.metrics import show


@cache
def _environment(folders: tuple[Path, ...]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["show"] = show
    return environment


class Templates:
    """Files by name, from the first of `folders` that has each: as it is, or from `<name>.j2`."""

    def __init__(self, *folders: Path, **context: Any) -> None:
        self._folders, self._context = folders, context

    def one(self, name: str, **context: Any) -> bytes:
        for folder in self._folders:
            if (folder / name).exists():
                return (folder / name).read_bytes()
        template = _environment(self._folders).get_template(f"{name}.j2")
        return template.render(self._context | context).encode()

    def render(self, *names: str, **context: Any) -> dict[str, bytes]:
        return {name: self.one(name, **context) for name in names}
