"""Opening a result folder."""

from os import PathLike
from pathlib import Path

from dse.api.problem import Problem
from dse.api.result import Result


def open(folder: str | PathLike[str], study: str | None = None) -> Result:
    """A stored result: its latest study, or an earlier one by name."""
    from dse.search.folder import stored_study

    found = stored_study(Path(folder), study)
    return Result(Problem.from_spec(found.user_attrs["spec"], Path(folder)), found, Path(folder))
