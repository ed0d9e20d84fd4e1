"""The hardware function id, as elastic-ai.creator defines it."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

from dse.export.skeleton.driver import ID_BYTES

PACKAGE = "skeleton_pkg.vhd"  # holds the id, so it is left out


def _hash(content: bytes) -> bytes:
    return blake2b(content, digest_size=ID_BYTES).digest()


def id_of_contents(contents: Iterable[bytes]) -> bytes:
    return _hash(b"".join(sorted(map(_hash, contents))))


def id_of_folder(folder: Path) -> bytes:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != PACKAGE)
    return id_of_contents(path.read_bytes() for path in paths)
