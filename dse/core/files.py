"""Writing files so that a crash never leaves half of one, and the cache of built things."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.core.errors import SpecError

if TYPE_CHECKING:
    import pandas as pd


def digest(*parts: object) -> str:
    """A short hash of bytes and of anything that JSON can hold."""
    sha = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        sha.update(len(data).to_bytes(8, "little") + data)
    return sha.hexdigest()[:16]


def write_whole(path: Path, content: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def csv_text(table: "pd.DataFrame") -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    return table.replace(r"^(\s*[-+=@])", r"'\1", regex=True).to_csv()


def read_stored(path: Path, kind: str, newest_format: int) -> dict[str, Any]:
    """Reads the JSON file that marks a folder as one of ours."""
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        too_new = stored["format"] > newest_format
    except (FileNotFoundError, NotADirectoryError):
        raise SpecError(f"not {kind}: it has no {path.name}", place=str(path.parent)) from None
    except (ValueError, KeyError, TypeError) as error:
        raise SpecError(f"damaged: {error}", place=str(path)) from None
    if too_new:
        raise SpecError(f"format {stored['format']} needs a newer dse", place=str(path))
    return stored


@contextmanager
def cached(kind: str, key: str) -> Iterator[Path]:
    """Where the thing with this key is kept. It is locked, so that only one process builds it."""
    from filelock import FileLock
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("DSE_CACHE") or user_cache_path("dse")).absolute() / kind
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{key}.lock"):
        yield folder / key
