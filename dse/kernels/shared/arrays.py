"""Arrays from files: the user's, and the sample that we ship."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from dse.core.errors import SpecError, under, unknown
from dse.core.files import cached, digest, write_whole
from dse.core.formats import numeric
from dse.core.kernel import Inputs
from dse.core.schema import InputFile

MAX_FILE_BYTES = 1 << 30

_VIT = Path(__file__).parents[2] / "data" / "vit_qkv.npz"
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #DIV/0!
# Thousands, where another mark for the decimals leaves no doubt.
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_WORDS = {"true": 1.0, "false": 0.0}


def _as_file(value: Any) -> Any:
    """An array becomes a file in the cache, so that results and exports can keep a copy."""
    if isinstance(value, str | Path):
        return value
    np.save(content := io.BytesIO(), numeric(value))
    with cached("arrays", f"{digest(content.getvalue())}.npy") as path:
        if not path.exists():
            write_whole(path, content.getvalue())
    return path


ArrayFile = Annotated[InputFile, BeforeValidator(_as_file)]


def is_image(path: Path) -> bool:
    return path.suffix.lower() not in (".npy", ".npz", ".csv", ".tsv", ".txt")


def read_array(path: Path, *, colour: bool = False) -> NDArray[Any]:
    """From `.npy`, an `.npz` of one array, a table of text, or an image: grey, unless `colour`."""
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SpecError(f"it is larger than {MAX_FILE_BYTES >> 30} GiB")
        if suffix == ".npy":
            return numeric(np.array(np.lib.format.open_memmap(path, mode="r")))
        if suffix == ".npz":
            if len(arrays := read_arrays(path)) != 1 and "x" not in arrays:
                raise SpecError(f"it must hold one array, or one called x; it has {[*arrays]}")
            return numeric(arrays.get("x", next(iter(arrays.values()))))
        if is_image(path):
            return _image(path, colour)
        return _table(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SpecError(f"{path.name} is not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, ValueError, csv.Error) as error:
        raise SpecError(f"{path.name}: {error}") from None


def _image(path: Path, colour: bool) -> NDArray[Any]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except UnidentifiedImageError:
        raise SpecError("it is not an image, and its name does not end in .npy or .csv") from None
    except Image.DecompressionBombError as error:
        raise SpecError(str(error)) from None
    is_grey = image.mode != "P" and len(image.getbands()) == 1
    return np.array(image.convert("RGB") if colour else image if is_grey else image.convert("L"))


def _number(cell: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return _WORDS.get(text.lower())


def _table(text: str) -> NDArray[Any]:
    """Lines of words above the numbers are a title or a header, and a line may be a `#` comment."""
    lines = ["" if _COMMENT.match(line) else line.rstrip() for line in text.splitlines()]
    last = next((line for line in reversed(lines) if re.search(r"\w", line)), "")
    separator = next((mark for mark in ";\t|," if mark in last), " ")
    rows: list[list[float]] = []
    for line, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
        while cells and not cells[-1].strip():
            cells.pop()
        values = [_number(cell) for cell in cells]
        is_heading = not rows and values[:1] == [None] and 2 * values.count(None) >= len(values)
        if not cells or is_heading:
            continue
        for column, (cell, value) in enumerate(zip(cells, values, strict=True), 1):
            if value is None:
                raise SpecError(f"line {line}, column {column}: {cell!r} is not a number")
            if "," in cell and separator != ";" and re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}", cell):
                raise SpecError(f"line {line}: {cell!r} may be thousands or a decimal; respell it")
        if rows and len(values) != len(rows[0]):
            raise SpecError(
                f"it is ragged: line {line} has {len(values)} values, not {len(rows[0])}"
            )
        rows.append(values)  # type: ignore[arg-type]
    if not rows:
        raise SpecError("it is empty: it has no numbers")
    return np.array(rows)


def read_arrays(path: Path) -> Inputs:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return {name.lower(): archive[name] for name in archive.files}
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise SpecError(f"{path.name} is not an .npz file of plain arrays: {error}") from None


def checked_arrays(
    given: Mapping[str, Any],
    shapes: Mapping[str, tuple[int, ...]],
    encode: Callable[[Any], NDArray[Any]],
) -> Inputs:
    """One array of each of these shapes, in the kernel's own type."""
    for name in given.keys() - shapes.keys():
        raise SpecError(unknown("input", name, shapes))
    inputs = {}
    for name, shape in shapes.items():
        with under(name):
            if name not in given:
                raise SpecError(f"is missing; give all of {', '.join(shapes)}")
            inputs[name] = encode(given[name])
            if inputs[name].shape != shape:
                raise SpecError(f"has shape {inputs[name].shape}, but the workload needs {shape}")
    return inputs


def vit_heads() -> Inputs:
    """`q`, `k` and `v`, each 12 × 197 × 64: a head of each layer of ViT-Base, on a photo.

    NOTICE has the credit.
    """
    return {name: heads for name, heads in read_arrays(_VIT).items() if name in ("q", "k", "v")}


def repeated(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Cut down to that shape, or repeated to fill it."""
    return array[np.ix_(*(np.arange(n) % have for n, have in zip(shape, array.shape, strict=True)))]
