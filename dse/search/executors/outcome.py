"""What comes of trying one design."""

import traceback
from dataclasses import dataclass
from typing import Self

from dse.core.errors import DseError, Infeasible, Mismatch, SpecError, ToolError, message
from dse.core.files import NO_ROOM, WriteError
from dse.core.metrics import Metrics
from dse.core.space import Params
from dse.core.task import Task
from dse.search.evaluate import evaluate
from dse.tools.process import MissingProgram

LOG_LIMIT = 20_000  # only so much of the end of a log is kept
_REASON_LIMIT = 1000


@dataclass(frozen=True)
class Failure:
    """Text only, since a user's exception may not survive the way back from a worker."""

    reason: str
    log: str = ""
    origin: str = ""  # the line that raised it
    kind: type[DseError] = ToolError  # what to raise if it ends the search
    fatal: bool = False  # no other design would fare better

    @classmethod
    def of(cls, error: BaseException) -> Self:
        if isinstance(error, OSError) and (isinstance(error, WriteError) or error.errno in NO_ROOM):
            return cls(message(error), kind=WriteError, fatal=True)
        name, frame = type(error).__name__, traceback.extract_tb(error.__traceback__)[-1]
        return cls(
            f"{name}: {error}"[:_REASON_LIMIT],
            "".join(traceback.format_exception(error))[-LOG_LIMIT:],
            f"{name} in {frame.name}, line {frame.lineno}",
            next((kind for kind in (Mismatch, SpecError) if isinstance(error, kind)), ToolError),
            isinstance(error, MissingProgram),
        )

    def error(self, preface: str) -> DseError:
        error = self.kind(f"{preface}: {self.reason}")
        error.add_note(self.log)
        return error


Outcome = Metrics | Infeasible | Failure


def attempt(task: Task, params: Params) -> Outcome:
    try:
        return evaluate(task, params, task.search.fidelity)
    except Infeasible as error:
        return Infeasible(str(error))
    except (Exception, SystemExit) as error:
        return Failure.of(error)
