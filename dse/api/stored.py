"""Opening a result folder."""

from os import PathLike
from pathlib import Path

from dse.api.problem import Problem
from dse.api.result import Result
from dse.core.errors import SpecError


def open(folder: str | PathLike[str], study: str | None = None) -> Result:
    """A stored result: its latest study, or an earlier one by name."""
    from dse.search.folder import JOURNAL, stored_study

    found = stored_study(folder := Path(folder), study)
    try:
        problem = Problem.from_spec(found.user_attrs["spec"], folder)
    except SpecError as error:
        raise SpecError(error.cause, error.key, error.place or str(folder / JOURNAL)) from None
    return Result(problem, found, folder)
