"""How designs and their metrics are held in Optuna's trials."""

from optuna import Study, Trial
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from dse.core.metrics import Metrics
from dse.core.space import Space, even_step
from dse.core.task import Task


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {
        name: IntDistribution(values[0], values[-1], step=step)
        if (step := even_step(values))
        else CategoricalDistribution(values)
        for name, values in space.values.items()
    }


def record(study: Study, trial: Trial, task: Task, metrics: Metrics) -> None:
    trial.set_user_attr("metrics", dict(metrics))
    trial.set_user_attr("fidelity", metrics.fidelity)
    if unknown := task.objectives.keys() - metrics.keys():
        reject(study, trial, f"it does not fit, so {', '.join(unknown)} is unknown")
        return
    if not trial.constraints:  # a write that was cut off may have come this far
        trial.set_constraint("limits", float(sum(task.excesses(metrics).values())))
    study.tell(trial, [float(metrics[name]) for name in task.objectives])


def reject(study: Study, trial: Trial, reason: str) -> None:
    """Finishes a trial whose design cannot be built."""
    trial.set_user_attr("reason", reason)
    study.tell(trial, state=TrialState.PRUNED)


def fail(study: Study, trial: Trial, reason: str, log: str) -> None:
    """Finishes a trial whose evaluation went wrong."""
    trial.set_user_attr("log", log)
    trial.set_user_attr("failure", reason)
    study.tell(trial, state=TrialState.FAIL)


def withdraw(study: Study, number: int) -> None:
    """Ends a trial that was cut off. It does not count, and its design may be tried again."""
    study.tell(number, state=TrialState.FAIL, skip_if_finished=True)


def failed(trial: FrozenTrial) -> bool:
    """Optuna's FAIL also covers the trials that were withdrawn."""
    return trial.state == TrialState.FAIL and "failure" in trial.user_attrs


def tried(study: Study) -> list[FrozenTrial]:
    """Finished or running: the trials whose designs need no other."""
    excused = study.user_attrs.get("excused", [])
    trials = (trial for trial in study.get_trials(deepcopy=False) if trial.number not in excused)
    return [trial for trial in trials if trial.state != TrialState.FAIL or failed(trial)]


def finished(study: Study) -> list[FrozenTrial]:
    judged = (TrialState.COMPLETE, TrialState.PRUNED)
    return [t for t in study.get_trials(deepcopy=False) if t.state in judged or failed(t)]


def metrics_of(trial: FrozenTrial) -> Metrics:
    attrs = trial.user_attrs
    return Metrics(attrs.get("metrics", {"feasible": False}), attrs.get("fidelity", {}))
