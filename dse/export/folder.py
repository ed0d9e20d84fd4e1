"""An export's folder: its manifest, and care for the user's edits."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from dse.core.errors import SpecError
from dse.core.files import digest, digests_as_saved, draft_of, locked, read_stored, write_whole
from dse.core.schema import Section

FORMAT = 1
MANIFEST = "design.json"


class _Shape(Section):
    """The types of the keys that are read back. Each target has its own few of them."""

    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        return data


class _Case(_Shape):
    name: str
    cycles: int | None = None


class _Manifest(_Shape):
    target: str = ""
    top: str = ""
    params: dict[str, Any] = Field({})
    files: list[str] = Field([])
    cases: list[_Case] = Field([], min_length=1)
    checksums: dict[str, str] = Field({})
    # While it is written: each file, with the checksums that it may have.
    unfinished: dict[str, list[str]] = Field({})


def _read(folder: Path) -> dict[str, Any]:
    manifest, place = read_stored(folder / MANIFEST, "an export", FORMAT), str(folder / MANIFEST)
    try:
        shape = _Manifest.parse(manifest)
    except SpecError as error:
        raise SpecError(error.cause, error.key, place) from None
    for name in [*shape.files, *shape.checksums, *shape.unfinished]:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise SpecError(f"{name!r} lies outside the export", place=place)
    return manifest


def read_manifest(folder: Path) -> dict[str, Any]:
    if "unfinished" in (manifest := _read(folder)):
        raise SpecError("this export was not written to the end; export again", place=str(folder))
    return manifest


def listed(names: Iterable[str], most: int = 8) -> str:
    names = sorted(names)
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def write_export(
    folder: Path, files: dict[str, bytes], manifest: dict[str, Any], *, force: bool
) -> None:
    """Replaces an earlier export. Without `force`, it stops before touching an edited one."""
    checksums = {name: digest(content) for name, content in sorted(files.items())}
    with locked(folder):
        ours = _written_before(folder)
        for name, checksum in checksums.items():
            ours.setdefault(name, []).append(checksum)
        present = [name for name in ours if (folder / name).exists()]
        edited = [
            name for name in present if digests_as_saved(folder / name).isdisjoint(ours[name])
        ]
        if edited and not force:
            raise SpecError(
                f"this would overwrite your changes to {listed(edited)}; "
                "choose another folder, or force it (--force)",
                place=str(folder),
            )
        ours.pop(MANIFEST, None)
        _write_manifest(folder, unfinished=ours)
        for name in ours.keys() - files.keys():
            for stale in (folder / name, draft_of(folder / name)):
                stale.unlink(missing_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
        _write_manifest(folder, id=digest(checksums), **manifest, checksums=checksums)


def _written_before(folder: Path) -> dict[str, list[str]]:
    try:
        before = _read(folder)
        return before.get("unfinished") or {n: [one] for n, one in before["checksums"].items()}
    except SpecError:
        return {MANIFEST: []}  # if there is one, it is not ours


def _write_manifest(folder: Path, **keys: Any) -> None:
    write_whole(folder / MANIFEST, json.dumps({"format": FORMAT, **keys}, indent=2) + "\n")
