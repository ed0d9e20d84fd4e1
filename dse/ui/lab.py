"""JupyterLab, on the user's own copy of the notebooks and configs."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from dse.core.files import write_whole

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them inside the package, and a checkout beside it.
_EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent
_FIRST = "notebooks/01_quick_start.ipynb"


def copy_examples(folder: Path) -> None:
    """Adds the files that `folder` lacks, and leaves the others alone."""
    for source in [*_EXAMPLES.glob("notebooks/*.ipynb"), *_EXAMPLES.glob("configs/*.*")]:
        if not (copy := folder / source.relative_to(_EXAMPLES)).exists():
            write_whole(copy, source.read_bytes())


def launch(folder: Path, options: list[str]) -> NoReturn:
    os.chdir(folder)
    start = f"--LabApp.default_url=/lab/tree/{_FIRST}"
    os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterlab", start, *options])
