"""An export's folder: its manifest, and care for the user's edits."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from dse.core.errors import SpecError
from dse.core.files import cached, digest, read_stored, write_whole

FORMAT = 1
MANIFEST = "design.json"


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_stored(folder / MANIFEST, "an export", FORMAT)
    for key in ("target", "files", "checksums"):
        if key not in manifest:
            raise SpecError("is missing", (key,), str(folder / MANIFEST))
    for name in [*manifest["files"], *manifest["checksums"]]:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise SpecError(f"{name!r} lies outside the export", place=str(folder / MANIFEST))
    return manifest


def write_export(
    folder: Path, files: dict[str, bytes], manifest: dict[str, Any], *, force: bool
) -> None:
    """Replaces an earlier export. Without `force`, it stops before touching an edited one."""
    with cached("locks", digest(str(folder.resolve()))):
        _replace(folder, files, manifest, force)


def _replace(folder: Path, files: dict[str, bytes], manifest: dict[str, Any], force: bool) -> None:
    checksums = {name: digest(content) for name, content in sorted(files.items())}
    try:
        before = read_manifest(folder)["checksums"]
    except SpecError:
        before = {MANIFEST: None}  # if there is one, it is not ours
    edited = [
        name
        for name in sorted(before.keys() | checksums.keys())
        if (folder / name).exists()
        and digest((folder / name).read_bytes()) not in (before.get(name), checksums.get(name))
    ]
    if edited and not force:
        raise SpecError(
            f"this would overwrite your changes to {', '.join(edited)}; "
            "choose another folder, or force it (--force)",
            place=str(folder),
        )
    for name, content in files.items():
        write_whole(folder / name, content)
    for name in before.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    whole = {"format": FORMAT, "id": digest(checksums), **manifest, "checksums": checksums}
    write_whole(folder / MANIFEST, json.dumps(whole, indent=2) + "\n")
