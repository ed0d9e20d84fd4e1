"""Arrays from files: the user's, and the sample that we ship."""

import io
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from dse.core.errors import SpecError, under, unknown
from dse.core.files import cached, digest, write_whole
from dse.core.formats import numeric
from dse.core.kernel import Inputs
from dse.core.reading import read_lines
from dse.core.schema import InputFile
from dse.kernels.shared.array_text import parse_matrix

MAX_FILE_BYTES = 1 << 30  # also once it is decompressed

_VIT = Path(__file__).parents[2] / "data" / "vit_qkv.npz"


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


def is_text(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")


def is_image(path: Path) -> bool:
    return path.suffix.lower() not in (".npy", ".npz") and not is_text(path)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SpecError(f"it holds more than {MAX_FILE_BYTES >> 30} GiB")


@contextmanager
def _reading(path: Path, otherwise: str = "cannot be read") -> Iterator[None]:
    """Gives the block's errors the file's name."""
    try:
        _check_size(path.stat().st_size)
        yield
    except SpecError as error:
        raise SpecError(f"{path.name}: {error.cause}") from None
    except Exception as error:  # NumPy, zipfile and Pillow raise all kinds for a damaged file
        raise SpecError(f"{path.name} {otherwise}: {error!s:.200}") from None


def read_array(path: Path, *, colour: bool = False) -> NDArray[Any]:
    """From `.npy`, an `.npz` of one array, a table of text, or an image: grey, unless `colour`."""
    with _reading(path):
        if is_text(path):
            return parse_matrix(read_lines(path, MAX_FILE_BYTES))
        if is_image(path):
            return _image(path, colour)
        if path.suffix.lower() == ".npy":
            return numeric(np.array(np.lib.format.open_memmap(path, mode="r")))
        if len(arrays := _archive(path)) != 1 and "x" not in arrays:
            raise SpecError(f"it must hold one array, or one called x; it has {[*arrays]!s:.200}")
        return numeric(arrays.get("x", next(iter(arrays.values()))))


def read_arrays(path: Path) -> Inputs:
    with _reading(path, "is not an .npz file of plain arrays"):
        return _archive(path)


def _archive(path: Path) -> Inputs:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        assert archive.zip
        _check_size(sum(member.file_size for member in archive.zip.infolist()))
        names = {name.lower(): name for name in archive.files}
        if len(names) < len(archive.files):
            raise SpecError("two of its arrays have one name, but for the letter case")
        return {lower: archive[name] for lower, name in names.items()}


def _image(path: Path, colour: bool) -> NDArray[Any]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = Image.DecompressionBombWarning
    try:
        with warnings.catch_warnings(action="error", category=too_large), Image.open(path) as file:
            if getattr(file, "is_animated", False) and file.format != "MPO":  # a camera's preview
                raise SpecError("it has several frames; save one, or all of them as .npy")
            image = ImageOps.exif_transpose(file)
    except UnidentifiedImageError:
        raise SpecError("it is not an image, and its name does not end in .npy or .csv") from None
    except (too_large, Image.DecompressionBombError):
        raise SpecError(f"it has more than {Image.MAX_IMAGE_PIXELS:,} pixels") from None
    if image.mode == "P" or len(image.getbands()) > 1 or (colour and image.mode == "1"):
        return np.array(image.convert("RGB" if colour else "L"))
    grey = np.array(image)  # Pillow's conversions would clip 16 bits to 8
    return np.dstack([grey] * 3) if colour else grey


def check_input_names(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SpecError(unknown("input", name, known))


def checked_arrays(
    given: Mapping[str, Any],
    shapes: Mapping[str, tuple[int, ...]],
    encode: Callable[[Any], NDArray[Any]],
) -> Inputs:
    """One array of each of these shapes, in the kernel's own type."""
    check_input_names(given, shapes)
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
