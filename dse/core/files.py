"""Writing files so that a crash never leaves half of one, and the cache of built things."""

import codecs
import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from dse.core.errors import DseError, SpecError
from dse.core.reading import read_bytes
from dse.core.schema import whole_number

if TYPE_CHECKING:
    import pandas as pd

MAX_STORED_BYTES = 64 << 20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WriteError(DseError, OSError):
    """A place is full or read-only."""


def digest(*parts: object) -> str:
    """A short hash of bytes and of anything that JSON can hold."""
    sha = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        sha.update(len(data).to_bytes(8, "little") + data)
    return sha.hexdigest()[:16]


def digests_as_saved(path: Path) -> set[str]:
    """The file's digest, and those it had before git or an editor changed only its line ends."""
    content = path.read_bytes()
    plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return set(map(digest, {content, plain, plain.replace(b"\n", b"\r\n")}))


@contextmanager
def writing(place: Path, advice: str = "") -> Iterator[None]:
    """Names `place` in the block's errors. The system names a draft, a lock or nothing."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise WriteError(error.errno, f"cannot be written: {cause}{advice}", str(place)) from None


def check_writable(folder: Path, advice: str = "") -> None:
    """For before long work. It leaves nothing behind, not even the folder."""
    with writing(folder, advice):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(b"\0")


def draft_of(path: Path) -> Path:
    """Always the same, so that the next write clears away what a killed one left."""
    return path.with_name(f".{path.name}.draft")


def write_whole(path: Path, content: bytes | str, mode: int = 0o666) -> None:
    """Those who may write one file at the same time must hold a lock."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := draft_of(path)).unlink(missing_ok=True)
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could keep the name and lose the content
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Gives one process at a time the folder. The lock is released when its holder is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(path := folder / ".dse.lock")
    try:
        with writing(folder), suppress(Timeout):
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        if not lock.is_locked:
            waiting()
            lock.acquire()
        yield
    finally:
        if lock.is_locked:
            with suppress(OSError):
                path.unlink()
            lock.release()


def csv_text(table: "pd.DataFrame") -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    return table.replace(r"^(\s*[-+=@])", r"'\1", regex=True).to_csv()


def read_stored(path: Path, kind: str, newest_format: int) -> dict[str, Any]:
    """Reads the JSON file that marks a folder as one of ours. A missing key is a `SpecError`."""

    class Stored(dict[str, Any]):
        def __missing__(self, key: str) -> NoReturn:
            raise SpecError("is missing", (key,), str(path))

    if not path.is_file():
        raise SpecError(f"not {kind}: it has no {path.name}", place=str(path.parent))
    content = read_bytes(path, MAX_STORED_BYTES)
    try:
        stored: dict[str, Any] = json.loads(content, object_hook=Stored)
        stored["format"] = whole_number(stored.get("format"))
    except (AttributeError, SpecError):
        raise SpecError("damaged: it has no number for `format`", place=str(path)) from None
    except (ValueError, RecursionError) as error:
        raise SpecError(f"damaged: {error}", place=str(path)) from None
    if stored["format"] > newest_format:
        raise SpecError(f"format {stored['format']} needs a newer dse", place=str(path))
    return stored


def _cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("DSE_CACHE") or user_cache_path("dse")).absolute()


def check_cache(kind: str = "") -> None:
    check_writable(_cache() / kind, "; set DSE_CACHE to another folder")


@contextmanager
def cached(kind: str, key: str) -> Iterator[Path]:
    """Where the thing with this key is kept. Until it is there, only one process gets the place."""
    from filelock import FileLock

    if (path := _cache() / kind / key).exists():
        yield path
        return
    check_cache(kind)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{key}.lock")):
        yield path
