"""Arrays from files: the user's, and the sample that we ship."""

import zipfile
from pathlib import Path

import numpy as np

from dse.core.errors import SpecError
from dse.core.kernel import Inputs

_VIT = Path(__file__).parents[2] / "data" / "vit_qkv.npz"


def read_arrays(path: Path) -> Inputs:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return {name.lower(): archive[name] for name in archive.files}
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise SpecError(f"{path.name} is not an .npz file of plain arrays: {error}") from None


def vit_head(layer: int = 6) -> Inputs:
    """`q`, `k` and `v`, each 197 × 64, of a ViT-Base head on a photo. NOTICE has the credit."""
    return {name: heads[layer] for name, heads in read_arrays(_VIT).items()}
