"""One design."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dse.core.errors import SpecError
from dse.core.kernel import Run, SimulatedKernel
from dse.core.metrics import Metrics
from dse.core.space import Params
from dse.core.task import Task
from dse.search.evaluate import evaluate

if TYPE_CHECKING:
    from dse.export.verification import Verification


class Design:
    """Get one from `Problem.design` or `Result.pick`."""

    def __init__(self, task: Task, params: Params) -> None:
        self._task, self._params = task, params
        self._metrics: dict[str, Metrics] = {}

    @property
    def params(self) -> Params:
        return dict(self._params)

    @property
    def feasible(self) -> bool:
        """Whether, by the model, it fits the device and meets the constraints."""
        return bool(self.evaluate()["feasible"])

    def evaluate(self, fidelity: str = "model") -> Metrics:
        """Its metrics, each from the highest fidelity up to this one that yields it."""
        fidelity = self._task.fidelity(fidelity)
        if fidelity not in self._metrics:
            self._metrics[fidelity] = evaluate(self._task, self._params, fidelity)
        return self._metrics[fidelity]

    def misses(self, fidelity: str = "model") -> list[str]:
        """The constraints and device limits that it breaks, each with its figure."""
        return self._task.misses(self.evaluate(fidelity))

    def simulate(self, *, fidelity: str = "sim", **inputs: Any) -> Run:
        """Runs it on `inputs`; with none, on the workload's data, or else on random data."""
        kernel, fidelity = self._task.kernel, self._task.fidelity(fidelity)
        if fidelity not in ("sim", "rtl") or not isinstance(kernel, SimulatedKernel):
            raise SpecError(f"{fidelity} does not run on data; simulate with sim or rtl")
        if fidelity == "sim":
            return kernel.simulate(self._params, kernel.inputs(inputs))
        from dse.export.measure import simulate_rtl

        return simulate_rtl(self._task, self._params, kernel.inputs(inputs))[0]

    def export(
        self, folder: str | PathLike[str], target: str | None = None, *, force: bool = False
    ) -> Path:
        """Writes it to `folder`. Files there that were edited are overwritten only with `force`."""
        from dse.export import export

        target = self._task.target(target or "".join(self._task.kernel.targets[:1]))
        export(self._task, self._params, self.evaluate("sim"), target, Path(folder), force=force)
        return Path(folder)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self._params.items())
        return f"Design({self._task.kernel.name}: {settings})"


def verify(folder: str | PathLike[str]) -> "Verification":
    """Simulates the files that are in an export now. Raises `Mismatch` if they fail."""
    from dse import export

    return export.verify(Path(folder))
