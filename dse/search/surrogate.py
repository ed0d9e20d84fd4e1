"""A Gaussian process over a grid of designs.

Hardware has ceilings and bottlenecks, so two values of a parameter can differ by more than their
distance says. Each parameter therefore has a smooth scale and a jump between any two values, and
acts both alone and together with the others. A trend carries the model beyond its data.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from dse.core.space import Space
from dse.search.screen import Points

Floats = NDArray[np.floating[Any]]

_TUNED_ON = 120  # trials; tuning is cubic in them
_RETUNE = 1.5  # when the trials have grown by this factor
_TOGETHER, _ALONE, _TREND, _NOISE = range(4)


def coordinates(values: list[Any]) -> Floats:
    """From 0 to 1, in logarithms where it can. Words have no order, and all lie at 0."""
    if len(values) == 1 or any(isinstance(value, str) for value in values):
        return np.zeros(len(values))
    numbers = np.array(values, float)
    numbers = np.log(numbers) if numbers.min() > 0 else numbers
    return np.asarray((numbers - numbers.min()) / np.ptp(numbers))


class Surrogate:
    def __init__(self, space: Space) -> None:
        self._axes = [coordinates(values) for values in space.values.values()]
        count = len(self._axes)
        # Logarithms of the four variances, then each parameter's inverse scale, then its jump.
        self._prior = np.log(np.r_[0.3, 0.1, 0.5, 1e-3, np.full(count, 1.0), np.full(count, 0.02)])
        self._settings, self._tuned_at = self._prior, 0

    def _features(self, points: Points, hint: Floats) -> Floats:
        places = [axis[points[:, i]] - 0.5 for i, axis in enumerate(self._axes)]
        return np.stack([*places, hint - self._hint_mean, np.ones(len(points))], axis=1)

    def fit(self, points: Points, values: Floats, hint: Floats) -> None:
        """`hint` is one more thing that the values may follow, such as a model's figure."""
        self._mean, self._scale, self._hint_mean = values.mean(), values.std() or 1.0, hint.mean()
        self._points, self._trend = points, self._features(points, hint)
        values = (values - self._mean) / self._scale
        if len(points) >= max(_RETUNE * self._tuned_at, 6):
            # Later trials lie near the front, where the model matters most.
            rows = np.unique(len(points) - np.geomspace(1, len(points), 20).astype(int))
            rows = np.union1d(rows, np.arange(max(len(points) - _TUNED_ON, 0), len(points)))
            self._tune(points[rows], self._trend[rows], values[rows])
            self._tuned_at = len(points)
        covariance = self._covariance(points, self._trend)
        covariance[np.diag_indices(len(points))] += np.exp(self._settings[_NOISE])
        factor = cho_factor(covariance, lower=True, check_finite=False)
        self._weights = cho_solve(factor, values, check_finite=False)
        self._whitener = np.tril(lapack.dtrtri(factor[0], lower=True)[0]).T

    def _covariance(self, points: Points, trend: Floats) -> Floats:
        weights, count = np.exp(self._settings), len(self._axes)
        together = np.full((len(points), len(self._points)), weights[_TOGETHER])
        alone = np.zeros_like(together)
        for i, axis in enumerate(self._axes):
            levels, rows = np.unique(points[:, i], return_inverse=True)
            smooth, jump = _distances(axis, levels, self._points[:, i])
            alike = np.exp(-weights[4 + i] * smooth - weights[4 + count + i] * jump)[rows]
            together *= alike
            alone += alike
        linear = weights[_TREND] * trend @ self._trend.T
        return np.asarray(together + weights[_ALONE] / count * alone + linear)

    def predict(self, points: Points, hint: Floats, *, spread: bool) -> tuple[Floats, Floats]:
        """The mean, and the standard deviation, which is costly and is zero unless asked for."""
        trend = self._features(points, hint)
        cross = self._covariance(points, trend)
        mean = cross @ self._weights * self._scale + self._mean
        if not spread:
            return mean, np.zeros(len(points))
        weights = np.exp(self._settings)
        before = weights[[_TOGETHER, _ALONE, _NOISE]].sum() + weights[_TREND] * (trend**2).sum(
            axis=1
        )
        after = before - np.square(cross @ self._whitener).sum(axis=1)
        return mean, np.sqrt(np.maximum(after, 1e-12)) * self._scale

    def _tune(self, points: Points, trend: Floats, values: Floats) -> None:
        """Finds the likeliest settings."""
        pairs = [_distances(axis, at, at) for axis, at in zip(self._axes, points.T, strict=True)]
        distances, linear, count = np.array(pairs).swapaxes(0, 1), trend @ trend.T, len(pairs)

        def cost(settings: Floats) -> tuple[float, Floats]:
            weights = np.exp(settings)
            apart = weights[4:].reshape(2, count, 1, 1) * distances
            alike = np.exp(-apart.sum(axis=0))
            bases = alike.prod(axis=0), alike.mean(axis=0), linear, np.eye(len(values))
            parts = weights[:4, None, None] * np.array(bases)
            factor = cho_factor(parts.sum(axis=0), lower=True, check_finite=False)
            inverse = cho_solve(factor, bases[_NOISE], check_finite=False)
            solved = inverse @ values
            slope = inverse - np.outer(solved, solved)
            through = slope * (parts[_TOGETHER] + weights[_ALONE] / count * alike)
            gradient = np.r_[
                np.einsum("pij,ij->p", parts, slope),
                -np.einsum("kpij,pij->kp", apart, through).ravel(),
            ]
            off = (settings - self._prior) / 2
            total = values @ solved + 2 * np.log(factor[0].diagonal()).sum() + off @ off
            return total, gradient + off

        bounds = [(-13, 5)] * len(self._prior)
        options = {"maxfun": 16, "maxiter": 12}
        self._settings = minimize(cost, self._settings, jac=True, bounds=bounds, options=options).x


def _distances(axis: Floats, some: Points, others: Points) -> tuple[Floats, Floats]:
    return np.square(axis[some, None] - axis[others]), np.not_equal.outer(some, others).astype(
        float
    )
