"""A design that the user's own functions measure."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from dse.core.errors import Infeasible, SpecError, under, unknown
from dse.core.files import cached, digest, write_whole
from dse.core.kernel import ExternalKernel, Kernel
from dse.core.metrics import Metrics
from dse.core.space import Columns, Params, Space
from dse.core.spec import Spec
from dse.kernels.custom.function import InFile, InPython
from dse.kernels.custom.metrics import Names, plain
from dse.kernels.custom.model import Estimate
from dse.kernels.custom.parameters import OwnParameter, listed
from dse.kernels.custom.tabled import Tabled
from dse.kernels.custom.workload import CustomWorkload

_STARTER = """\
# device: kv260   # optional: then lut, ff, dsp, bram and uram must fit it, and take percentages

# This runs as it is, on a made-up dot product. For your design, write a file such as design.py:
#
#     import dse
#
#     def evaluate(par, tile, pipelined):   # or evaluate(params), for one dict
#         if par > tile:
#             raise dse.Infeasible("a tile must feed every lane")
#         ...   # build it; this may take minutes
#         return {"cycles": cycles, "lut": lut}
workload:
  evaluate: example:evaluate   # yours: design.py:evaluate
  estimate: example:estimate   # optional: a quick guess at some of the metrics
  # depends: [top.sv]   # files that evaluate reads, so that an edit renews its cached results
  # table: measured.csv   # instead of all those: designs that you have measured

space:
  par: 4 (1 -> 1 -> 32)   # default (min -> step -> max)
  tile: {min: 16, max: 512, step: 16}
  pipelined: [false, true]

minimize: [cycles, lut]   # and/or maximize
constraints: ["lut <= 3000"]

search: {sampler: guided, trials: 60, seed: 0}
export: {pick: knee}   # or an objective's name
"""


class Custom(ExternalKernel[CustomWorkload]):
    name = "custom"
    summary = "Your own design: a function that measures it, or a table of measurements"
    version = 1
    workload_type = CustomWorkload
    starter = _STARTER

    @classmethod
    def for_workload(cls, given: Any) -> type[Kernel[Any, Any]]:
        pairs = given.items() if isinstance(given, dict) else ()
        keys = [str(key).lower() for key, value in pairs if value is not None]
        return Tabled if "table" in keys else cls

    def adopt(self, spec: Spec) -> None:
        if not spec.space:
            raise SpecError("is required: each of your parameters, with its values", ("space",))
        parameters, self._ranges = [], {}
        for name, entry in spec.space.items():
            with under("space", str(name)):
                parameters.append(parameter := OwnParameter.of(name, values := listed(entry)))
                self._ranges[name] = parameter.values(values)
        self.parameters = tuple(parameters)
        self._names = Names(spec)
        self._names.check(self._ranges)
        self.metrics = self._names.metrics()
        estimate = self.workload.estimate
        if estimate is None and spec.search.fidelity == "model":
            raise SpecError("model needs an `estimate` in the workload", ("search", "fidelity"))
        absent = estimate is None or (isinstance(estimate, InPython) and not estimate.function)
        self.fidelities = ("measured",) if absent else ("model", "measured")
        self._depends = [path.read_bytes() for path in self.workload.depends or []]

    def meant(self, fidelity: str) -> str:
        return fidelity if fidelity == "model" else "measured"

    def attachments(self) -> dict[str, Any]:
        objects = ((key, value) for key, value in self.workload if isinstance(value, InPython))
        return {key: value.function for key, value in objects if value.function}

    def prepare(self, fidelity: str) -> None:
        if fidelity != "model":
            _ = self._evaluate
        if self.workload.estimate:
            _ = self._estimate

    @cached_property
    def _evaluate(self) -> Callable[[Params], Any]:
        assert self.workload.evaluate
        with under("workload", "evaluate"):
            return self.workload.evaluate.caller(list(self._ranges))

    @cached_property
    def _estimate(self) -> Estimate:
        assert self.workload.estimate
        with under("workload", "estimate"):
            return Estimate(self.workload.estimate, self._names, Space(self._ranges))

    @property
    def model_budget(self) -> int:
        return self._estimate.budget if "model" in self.fidelities else super().model_budget

    def ranges(self) -> dict[str, list[Any]]:
        return self._ranges

    def model(self, designs: Columns) -> Columns:
        return self._estimate.many(designs) if "model" in self.fidelities else {}

    def figures(self, params: Params, fidelity: str) -> Metrics:
        metrics = Metrics({}, {})
        if fidelity == "model":
            return metrics.refined(self._estimate.one(params), "model")
        if "model" in self.fidelities:
            with suppress(Infeasible):  # the measurement has the last word
                metrics = self.figures(params, "model")
        metrics = metrics.refined(self._measured(params), "measured")
        for name in self._names.needed:
            if name not in metrics:
                cause = f"did not return {name}: {unknown('metric', name, metrics)}"
                raise SpecError(cause, ("workload", "evaluate"))
        return metrics

    def _measured(self, params: Params) -> dict[str, Any]:
        function = self.workload.evaluate
        if not isinstance(function, InFile) or self.workload.cache is False:
            return self._names.figures(
                plain(self._evaluate(params), "evaluate"), params, "evaluate"
            )
        # Copies of a file that finds others beside itself are not the same function.
        place = str(function.path) * (b"__file__" in function.content)
        key = digest(self.version, function.content, function.name, place, *self._depends, params)
        with cached("measured", key) as path:
            if not path.exists():
                try:
                    outcome: dict[str, Any] | str = plain(self._evaluate(params), "evaluate")
                except Infeasible as error:
                    outcome = str(error)
                write_whole(path, json.dumps(outcome))
            outcome = json.loads(path.read_bytes())
        if isinstance(outcome, str):
            raise Infeasible(outcome)
        return self._names.figures(outcome, params, "evaluate")
