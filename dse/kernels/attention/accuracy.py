"""How far the fixed-point results are from float64."""

from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from dse.core.kernel import Inputs
from dse.core.metrics import error_metric
from dse.kernels.attention import data, reference
from dse.kernels.softmax import accuracy as softmax
from dse.kernels.softmax.reference import softmax as exact_softmax
from dse.kernels.softmax.units import Units

METRICS = (
    *softmax.METRICS[:2],
    error_metric("score_error", "Score error", "the largest in a probability, against float64"),
    *softmax.METRICS[2:],
)


class Accuracy:
    """Over all the queries, or over a sample of about that many logits."""

    def __init__(self, inputs: Inputs, most_logits: int | None = None) -> None:
        self._threads = ThreadpoolController()
        self._inputs, tokens = inputs, inputs["q"].shape[1]
        logits = reference.logits(inputs).reshape(-1, tokens)
        truth = exact_softmax(logits)
        self._rows = softmax.hardest_rows(logits, truth, most_logits or logits.size)
        self._truth = truth[self._rows]
        self._head_starts = np.searchsorted(self._rows, np.arange(tokens, len(logits), tokens))
        self._context = self._times_v(self._truth, inputs["v"]) if "v" in inputs else None
        self._scores, self._values = cache(self._scores_at), cache(self._values_at)
        self._latest: tuple[Any, Any, list[float]] = None, None, []

    def _times_v(self, probabilities: Any, v: Any) -> Any:
        pairs = zip(np.split(probabilities, self._head_starts), v, strict=True)
        with self._threads.limit(
            limits=1
        ):  # on a busy machine, threads cost milliseconds a product
            return np.concatenate([rows @ head for rows, head in pairs])

    def _scores_at(self, bits: int) -> tuple[Any, data.Scales]:
        scales = data.Scales.of(self._inputs, bits)
        scores = reference.scores(self._inputs, scales)
        return scores.reshape(-1, scores.shape[-1])[self._rows], scales

    def _values_at(self, bits: int) -> Any:
        scale = data.unit(self._inputs["v"], bits)
        return data.whole(self._inputs["v"], scale) * scale

    def figures(
        self, units: Units, qk_bits: int, v_bits: int, lanes: int = 8, partial_sums: int = 1
    ) -> list[float]:
        """Those of `METRICS`."""
        a, key = units.arithmetic, (units, qk_bits, lanes, partial_sums)
        latest, found, of_scores = self._latest
        if key != latest:  # designs that differ only in v_bits come one after another
            found = a.out.decode(
                reference.probabilities(a, *self._scores(qk_bits), lanes, partial_sums)
            )
            of_scores = softmax.row_errors(found, self._truth, 2.0**-a.out.frac)
            self._latest = key, found, of_scores
        of_output = of_scores[:2]
        if self._context is not None:
            of_output = softmax.errors(self._times_v(found, self._values(v_bits)), self._context)
        return [*of_output, of_scores[0], *of_scores[2:]]
