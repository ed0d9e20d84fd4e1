"""Running a study."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.samplers import NSGAIISampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from dse.core.errors import DseError, Infeasible, SpecError
from dse.core.files import check_writable
from dse.core.task import Task
from dse.search import folder as results
from dse.search import trials
from dse.search.executors import Executor, executor_for
from dse.search.executors.outcome import Failure, Outcome
from dse.search.guided import GuidedSampler, Proposer
from dse.search.screen import Progress, Screening
from dse.search.sharing import Peers, joined
from dse.search.storage import (
    check_whole,
    local_file,
    open_study,
    optuna_quiet,
    storage_for,
    storing,
)

_POLL_S = 0.25  # how soon a search notices Stop, a new worker or another search's results
_HOPELESS = 5  # a search stops if its first so many trials fail in the same way
_OPTUNA_SAMPLERS = {"tpe": TPESampler, "nsga2": NSGAIISampler, "random": RandomSampler}


def _guided(task: Task, screening: Callable[[], Screening]) -> Proposer:
    """Learning costs more than a cheap trial does, so it is kept for expensive ones."""
    if task.search.fidelity not in ("synth", "measured"):
        return GuidedSampler(task, screening())
    from dse.search.learning import LearningSampler

    return LearningSampler(task, screening() if task.models_objectives else None)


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
    for place in filter(None, [folder, (file := local_file(task)) and file.parent]):
        check_writable(place)
    # Screened first, so that a spec with no feasible design leaves the folder as it was.
    guided = _guided(task, screening) if settings.sampler == "guided" else None
    with results.claimed(folder, progress) if folder else nullcontext(), storing():
        journal = folder and folder / results.JOURNAL
        with joined(task) as peers, peers.turn():  # two searches must not both create the tables
            in_memory = earlier if settings.storage is None else None
            study = in_memory or open_study(task, storage_for(task, journal))
        check_whole(study, "search.storage" if settings.storage else journal)
        if settings.storage is None:  # nothing else runs on it now, so these were cut off
            for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
                trials.withdraw(study, trial.number)
        seed = (settings.seed + len(study.trials)) % 2**32  # a resumed study draws new designs
        study.sampler = guided or _OPTUNA_SAMPLERS[settings.sampler](seed=seed)
        if folder:
            results.begin(folder, task, study)
        try:
            yield study
        finally:
            if folder:
                results.update(folder, task, study)


def run_trials(study: optuna.Study, task: Task, progress: Progress) -> None:
    """Tries designs until the study holds `search.trials` of them, or time or designs run out."""
    with optuna_quiet(), joined(task) as peers:
        run = _Run(study, task, peers)
        try:
            with executor_for(task) as executor:
                run.loop(executor, progress)
        finally:
            run.close()
    progress("trials", run.done, run.done)


class _Run:
    """One call of `search`."""

    def __init__(self, study: optuna.Study, task: Task, peers: Peers) -> None:
        self._study, self._task, self._peers = study, task, peers
        self._space = trials.distributions(task.space)
        self._propose = getattr(study.sampler, "propose", None)
        self._deadline = time.monotonic() + (task.search.timeout_s or math.inf)
        # Optuna's samplers repeat designs: such trials share one evaluation.
        self._running: dict[Future[Outcome], list[optuna.Trial]] = {}
        self._known: dict[tuple[int, ...], Outcome] = {}
        # Earlier runs' failures stay out of `_known`, since their cause may be gone.
        self._seen = {trial.number for trial in trials.finished(study) if trials.failed(trial)}
        self._unfinished: set[int] = set()
        self._asked: set[int] = set()
        self._has_worked = False
        self._failures: list[Failure] = []
        self.done = 0

    def loop(self, executor: Executor, progress: Progress) -> None:
        budget = self._task.search.trials
        while True:
            slots, trial = executor.slots(), None
            with self._peers.turn():
                # In this order, a trial that ends meanwhile is not missed.
                elsewhere = self._peers.running(self._study)
                self._catch_up(elsewhere)
                late = bool(self._asked) and time.monotonic() > self._deadline
                wanted = not late and self.done + len(self._unfinished) + elsewhere < budget
                if wanted and len(self._running) < slots:
                    trial = self._ask()
                    wanted = trial is not None
            if not (wanted or self._running or (elsewhere and not late)):
                break
            most = min(budget, self._task.space.size) if self._propose else budget
            progress("trials" if slots else "waiting for a worker", self.done, most)
            if trial:
                self._start(trial, executor)
            elif self._running:
                wait(self._running, _POLL_S, FIRST_COMPLETED)
            else:
                time.sleep(_POLL_S)
            for future in [future for future in self._running if future.done()]:
                self._collect(future)
                self._stop_if_hopeless(_HOPELESS)
        self._stop_if_hopeless(1)

    def close(self) -> None:
        """Keeps the results that have come in, and withdraws the other trials."""
        for future in list(self._running):
            if future.done() and not future.exception():
                # The search is ending already, perhaps just as this trial was stored.
                with suppress(DseError, UpdateFinishedTrialError):
                    self._collect(future)
        for number in self._unfinished:
            trials.withdraw(self._study, number)

    def _catch_up(self, elsewhere: int) -> None:
        """Takes in the results of earlier runs and of other searches."""
        finished = trials.finished(self._study)
        self.done = len(finished) - len(self._study.user_attrs.get("excused", []))
        news = [trial for trial in finished if trial.number not in self._seen]
        for trial in news:
            self._seen.add(trial.number)
            point, attrs = self._task.space.point(trial.params), trial.user_attrs
            if trial.values:
                self._known[point], self._has_worked = trials.metrics_of(trial), True
            elif trials.failed(trial):
                self._known[point] = Failure(attrs["failure"], attrs["log"])
        if not self._propose and (elsewhere or (news and self._asked)):
            self._study.sampler.reseed_rng()  # or searches with one seed draw the same designs

    def _ask(self) -> optuna.Trial | None:
        if self._propose and self._propose(self._study) is None:
            return None
        trial = self._study.ask(self._space)
        self._asked.add(trial.number)
        self._unfinished.add(trial.number)
        self._peers.sign(trial)
        return trial

    def _start(self, trial: optuna.Trial, executor: Executor) -> None:
        params = trial.params
        if (known := self._known.get(self._task.space.point(params))) is not None:
            self._tell(trial, known)
        elif twins := [same for same in self._running.values() if same[0].params == params]:
            twins[0].append(trial)
        else:
            try:
                design = self._task.design(params)
            except Infeasible as error:
                self._tell(trial, error)
            else:
                self._running[executor.submit(design)] = [trial]

    def _collect(self, future: Future[Outcome]) -> None:
        waiting, outcome = self._running[future], future.result()
        if not isinstance(outcome, Failure):
            self._has_worked = True
        elif outcome.fatal:
            raise outcome.error("the search stopped")
        else:
            self._failures.append(outcome)
        self._known[self._task.space.point(waiting[0].params)] = outcome
        for trial in waiting:
            self._tell(trial, outcome)
        del self._running[future]  # only now, so that `close` keeps a result that was not stored

    def _tell(self, trial: optuna.Trial, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            trials.fail(self._study, trial, outcome.reason, outcome.log)
        elif isinstance(outcome, Infeasible):
            trials.reject(self._study, trial, str(outcome))
        else:
            trials.record(self._study, trial, self._task, outcome)
        self._seen.add(trial.number)
        self._unfinished.remove(trial.number)

    def _stop_if_hopeless(self, enough: int) -> None:
        failures = self._failures
        if self._has_worked or not failures:
            return
        if failures[0].kind is SpecError:  # a mistake of the user's needs no second opinion
            preface = "the first design failed"
        elif len(failures) >= enough and len({f.origin or f.reason for f in failures}) == 1:
            preface = f"every design failed in the same way ({len(failures)} tried)"
        else:
            return
        # The designs are not to blame, so a later run has its whole budget.
        excused = [t.number for t in trials.finished(self._study) if trials.failed(t)]
        self._study.set_user_attr("excused", excused)
        raise failures[0].error(preface)
