"""Finding and opening the user's files."""

import io
from contextlib import suppress
from pathlib import Path

from dse.core.errors import SpecError


def existing_file(folder: Path, name: str | Path) -> Path:
    path = folder / name
    with suppress(OSError, RuntimeError, ValueError):  # a name too long, or nobody's ~home
        if (path := folder / Path(name).expanduser()).is_file():
            return path
    raise SpecError(f"no such file: {path!s:.500}")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size or limit, limit) + 1)  # a pipe has no size
    except OSError as error:
        raise SpecError(f"cannot be read: {error.strerror}", place=str(path)) from None
    if len(content) > limit:
        raise SpecError(f"larger than {limit >> 20} MiB", place=str(path))
    return content


def read_lines(path: Path, limit: int, errors: str = "strict") -> list[str]:
    try:
        return list(io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), "utf-8-sig", errors))
    except UnicodeDecodeError:
        raise SpecError("not UTF-8 text; save it as CSV UTF-8", place=str(path)) from None
