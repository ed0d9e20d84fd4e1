"""The Elastic Node's skeleton, for hardware that is not one of our designs."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dse.core.errors import SpecError, under
from dse.core.schema import whole_number
from dse.export.folder import MANIFEST, write_export
from dse.export.skeleton.driver import Frame
from dse.export.skeleton.identity import PACKAGE, id_of_folder
from dse.export.skeleton.sources import STATIC_FILES, Example, wrapped
from dse.kernels.shared.skeleton import MAX_BITS, Frames

AnyPath = str | PathLike[str]


def hardware_id(folder: AnyPath) -> bytes:
    """The 16-byte id of the files under `folder` now; for a skeleton export, of its `rtl/`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise SpecError("is not a folder", place=str(folder))
    is_export = (folder / MANIFEST).exists() and (folder / "rtl" / PACKAGE).exists()
    return id_of_folder(folder / "rtl" if is_export else folder)


def wrap_network(
    sources: AnyPath | Iterable[AnyPath],
    folder: AnyPath,
    *,
    in_bits: int,
    in_depth: int,
    out_bits: int,
    out_depth: int,
    in_signed: bool = False,
    out_signed: bool = False,
    examples: Iterable[tuple[ArrayLike, ArrayLike]] = (),
    force: bool = False,
) -> Path:
    """Exports a skeleton around VHDL `sources`, one of which has the entity `network`.

    `examples` are pairs of input and output integers, which `verify` holds it to.
    """
    inputs = Frame(_size("in_bits", in_bits, MAX_BITS), _size("in_depth", in_depth), in_signed)
    outputs = Frame(
        _size("out_bits", out_bits, MAX_BITS), _size("out_depth", out_depth), out_signed
    )
    for fits, cause in Frames(inputs.bits, inputs.depth, outputs.bits, outputs.depth).rules():
        if not fits:
            raise SpecError(cause)
    cases = []
    for index, (given, wanted) in enumerate(examples):
        with under("examples", index):
            frames = _packed(inputs, given), _packed(outputs, wanted)
        cases.append(Example(f"example_{index}", f"{inputs.depth} samples", *frames))
    cases = cases or [Example("zeros", "a frame of zeros, to see that it ends", bytes(inputs.size))]
    paths = [sources] if isinstance(sources, str | PathLike) else sources
    files, details = wrapped(_network(map(Path, paths)), inputs, outputs, cases)
    write_export(Path(folder), files, {"target": "skeleton", **details}, force=force)
    return Path(folder)


def _size(name: str, given: Any, most: float = np.inf) -> int:
    with under(name):
        if not 1 <= (size := whole_number(given)) <= most:
            raise SpecError(
                f"must be {'at least 1' if size < 1 else f'at most {most}'}, not {size}"
            )
    return size


def _packed(frame: Frame, samples: ArrayLike) -> bytes:
    values = [whole_number(value) for value in np.array(samples, object).flat]
    try:
        return frame.pack(values)
    except ValueError as error:
        raise SpecError(str(error)) from None


def _network(paths: Iterable[Path]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    taken = {"skeleton.vhd", *STATIC_FILES}
    for path in paths:
        if not path.is_file():
            raise SpecError("is not a file", place=str(path))
        if not re.fullmatch(r"[\w. -]+\.vhdl?", path.name, re.ASCII | re.IGNORECASE):
            cause = "name it with ASCII letters, digits, spaces or ._- and end it in .vhd or .vhdl"
            raise SpecError(cause, place=str(path))
        if path.name.lower() in taken:
            raise SpecError("another of the skeleton's files has that name", place=str(path))
        taken.add(path.name.lower())
        files[f"rtl/{path.name}"] = path.read_bytes()
    if not any(re.search(rb"(?i)\bentity\s+network\s", text) for text in files.values()):
        raise SpecError("none of them has the entity `network`", ("sources",))
    return files
