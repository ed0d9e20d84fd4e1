"""The errors that users see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Key = tuple[str | int, ...]


class DseError(Exception):
    """A failure whose message is all that the user needs."""


class SpecError(DseError, ValueError):
    """The user's mistake: what is wrong, at which key of which file."""

    def __init__(self, cause: str, key: Key = (), place: str = "") -> None:
        super().__init__(cause, key, place)
        self.cause, self.key, self.place = cause, key, place

    def __str__(self) -> str:
        path = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part!s:.100}" for part in self.key
        )
        return ": ".join(filter(None, [self.place, path.removeprefix("."), self.cause]))


class Infeasible(DseError):
    """A design cannot be built, or no design meets the constraints."""


class Mismatch(DseError):
    """Hardware disagrees with its golden output or its predicted cycles."""


class ToolError(DseError):
    """An outside program is missing, failed or ran out of time."""


def message(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(
            map(str, filter(None, [error.filename2 or error.filename, error.strerror]))
        )
    return str(error) if isinstance(error, DseError) else repr(error)


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Places the block's errors below `key`."""
    try:
        yield
    except SpecError as error:
        raise SpecError(error.cause, key + error.key, error.place) from None


def unknown(kind: str, word: object, known: Iterable[str]) -> str:
    """Says that `word` is not a known `kind`, and suggests the nearest that is."""
    names = list(known)
    nearest = difflib.get_close_matches(str(word)[:100].lower(), names, n=1, cutoff=0.5)
    hints = [f"did you mean {name!r}?" for name in nearest]
    if not nearest or len(names) <= 5:
        hints.append(f"choose from {', '.join(names):.1000}")
    hint = " Or ".join(hints)
    return f"unknown {kind} {word!r:.100}; {hint}"


def choose(kind: str, word: object, known: Iterable[str]) -> str:
    """The known name that `word` spells, in any letter case."""
    names = {name.lower(): name for name in known}
    try:
        return names[str(word).strip().lower()]
    except KeyError:
        raise SpecError(unknown(kind, word, names.values())) from None
