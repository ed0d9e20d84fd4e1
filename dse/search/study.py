"""Running a study."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import optuna
from optuna.samplers import NSGAIISampler, RandomSampler, TPESampler

from dse.core.errors import Infeasible
from dse.core.task import Task
from dse.search import folder as results
from dse.search.evaluate import evaluate
from dse.search.guided import GuidedSampler, Proposer
from dse.search.screen import Progress, Screening
from dse.search.storage import open_study, optuna_quiet, storage_for
from dse.search.trials import distributions, finished, metrics_of, record, reject

_OPTUNA_SAMPLERS = {"tpe": TPESampler, "nsga2": NSGAIISampler, "random": RandomSampler}


def _guided(task: Task, screening: Callable[[], Screening]) -> Proposer:
    """Learning costs more than a cheap trial does, so it is kept for expensive ones."""
    if task.search.fidelity not in ("synth", "measured"):
        return GuidedSampler(task, screening())
    from dse.search.learning import LearningSampler

    modelled = task.objectives.keys() <= task.model(task.complete({})).keys()
    return LearningSampler(task, screening() if modelled else None)


@contextmanager
def opened(
    task: Task,
    screening: Callable[[], Screening],
    folder: Path | None,
    earlier: optuna.Study | None,
    progress: Progress,
) -> Iterator[optuna.Study]:
    """The task's study, ready to run: the `earlier` one, or else a new or a stored one."""
    settings = task.search
    # Screened first, so that a spec with no feasible design leaves the folder as it was.
    guided = _guided(task, screening) if settings.sampler == "guided" else None
    with results.claimed(folder, progress) if folder else nullcontext():
        study = earlier or open_study(task, storage_for(task, folder and folder / results.JOURNAL))
        seed = (settings.seed + len(study.trials)) % 2**32  # a resumed study draws new designs
        study.sampler = guided or _OPTUNA_SAMPLERS[settings.sampler](seed=seed)
        if folder:
            results.begin(folder, task, study)
        try:
            yield study
        finally:
            if folder:
                results.mirror(folder, task, study)


def run_trials(study: optuna.Study, task: Task, progress: Progress) -> None:
    """Tries designs until the study holds `search.trials` of them, or time or designs run out."""
    search, space, sampler = task.search, distributions(task.space), study.sampler
    deadline = time.monotonic() + (search.timeout_s or math.inf)
    known = {task.space.point(t.params): metrics_of(t) for t in finished(study) if t.values}
    with optuna_quiet():
        while (done := len(finished(study))) < search.trials:
            progress("trials", done, search.trials)
            if isinstance(sampler, Proposer) and sampler.propose(study) is None:
                break
            trial = study.ask(space)
            try:
                point = task.space.point(trial.params)
                if point not in known:
                    known[point] = evaluate(task, task.design(trial.params), search.fidelity)
            except Infeasible as error:
                reject(study, trial, str(error))
            except BaseException:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                raise
            else:
                record(study, trial, task, known[point])
            if time.monotonic() > deadline:
                break
    done = len(finished(study))
    progress("trials", done, done)
