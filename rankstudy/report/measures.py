"""Performance measures with their Monte Carlo standard errors (MCSE), as in R's rsimsum.

Replications run along the last axis, and nan marks one that gave no value. A measure that cannot
be computed is nan, so call these under `np.errstate(all="ignore")`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Flags, Floats, Ints

Columns = dict[str, NDArray]
BLOCK_SIZE = 500_000


class Measured(NamedTuple):
    value: Floats
    mcse: Floats
    n: Ints  # the replications behind it

    def columns(self, name: str) -> Columns:
        return {name: self.value, f"{name}_mcse": self.mcse}


@dataclass(frozen=True, eq=False)
class Estimates:
    """One model's estimates of several parameters."""

    true: Floats
    estimate: Floats  # parameters × replications
    se: Floats

    @property
    def error(self) -> Floats:
        return self.estimate - self.true[:, None]

    def take(self, parameters: list[int] | slice) -> "Estimates":
        return Estimates(self.true[parameters], self.estimate[parameters], self.se[parameters])

    def where(self, keep: Flags) -> "Estimates":
        return Estimates(self.true, only(self.estimate, keep), only(self.se, keep))

    def covers(self, target: Floats, z: float) -> Floats:
        gap = np.abs(self.estimate - target[:, None]) - z * self.se
        return only(gap <= 0, ~np.isnan(gap))

    def rejects_zero(self, z: float) -> Floats:
        has_se = ~np.isnan(self.se)
        # A share or spread on its bound has no standard error, yet plainly does not reject zero.
        # Leaving such fits out would overstate power.
        on_bound = (self.estimate == 0) & has_se.any()
        return only(np.abs(self.estimate) >= z * self.se, has_se | on_bound)


def in_blocks(measure: Callable[..., Columns], z: float, *models: Estimates) -> Columns:
    """Measure a few parameters at a time, so that temporary arrays stay small."""
    blocks = [
        measure(*(model.take(block) for model in models), z)
        for block in _blocks(models[0].estimate)
    ]
    if len(blocks) == 1:
        return blocks[0]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def critical_value(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def only(values: NDArray, keep: Flags) -> Floats:
    return np.where(keep, values, np.nan)[()]  # a number, not an array, if given a number


def average(values: Floats) -> Measured:
    mean, deviations, n = _centred(values)
    return Measured(mean, _mcse(deviations, n), n)


def rate(hits: Floats) -> Measured:
    share, _, n = _centred(hits)
    return Measured(share, np.sqrt(share * (1 - share) / n), n)


def performance(estimates: Estimates, z: float) -> Columns:
    """Every measure of every parameter, in the order of the columns of `summary.csv`."""
    true = estimates.true
    mean, mse = average(estimates.estimate), average(estimates.error**2)
    bias = Measured(mean.value - true, only(mean.mcse, ~np.isnan(true)), mean.n)
    rmse = np.sqrt(mse.value)
    coverage, rejection = rate(estimates.covers(true, z)), rate(estimates.rejects_zero(z))
    size = only(true, true != 0)
    spread = mean.mcse * np.sqrt(mean.n)
    return {
        "true": true,
        "n": mean.n,
        "mean": mean.value,
        **bias.columns("bias"),
        "rmse": rmse,
        "rmse_mcse": mse.mcse * _slope_of_root(rmse),
        **coverage.columns("coverage"),
        "mean_mcse": mean.mcse,
        "median": _median(estimates.estimate),
        "relative_bias": bias.value / size,
        "relative_bias_mcse": bias.mcse / np.abs(size),
        "empirical_se": spread,
        "empirical_se_mcse": spread / np.sqrt(2 * (mean.n - 1)),
        **mse.columns("mse"),
        **_standard_errors(estimates),
        **rate(estimates.covers(mean.value, z)).columns("bias_eliminated_coverage"),
        "n_tested": rejection.n,
        **rejection.columns("rejection"),
    }


def _standard_errors(estimates: Estimates) -> Columns:
    variances = estimates.se**2
    variance, variance_mcse, n = average(variances)
    model_se = np.sqrt(variance)
    # Both sides of the ratio come from the replications that have a standard error.
    spread = average(only(estimates.estimate, ~np.isnan(variances))).mcse * np.sqrt(n)
    ratio = model_se / only(spread, spread > 0)
    relative_variance = (variance_mcse / (2 * variance)) ** 2 + 1 / (2 * (n - 1))
    return {
        "n_se": n,
        "mean_se2": variance,
        "median_se2": _median(variances),
        "model_se": model_se,
        "model_se_mcse": variance_mcse * _slope_of_root(model_se),
        "model_se_error": 100 * (ratio - 1),
        "model_se_error_mcse": 100 * ratio * np.sqrt(relative_variance),
    }


def paired_differences(first: Estimates, second: Estimates, z: float) -> Columns:
    """First minus second, parameter by parameter, over the replications that both have."""
    both = ~np.isnan(first.estimate + second.estimate)
    first, second = first.where(both), second.where(both)
    errors = first.error, second.error
    mean = average(first.estimate - second.estimate)
    rmse_1, influence_1, n = _rmse(errors[0])
    rmse_2, influence_2, _ = _rmse(errors[1])
    rejection = average(first.rejects_zero(z) - second.rejects_zero(z))
    coverage = average(first.covers(first.true, z) - second.covers(second.true, z))
    return {
        "n": mean.n,
        **mean.columns("mean"),
        **average(errors[0] - errors[1]).columns("bias"),
        **average(errors[0] ** 2 - errors[1] ** 2).columns("mse"),
        **Measured(rmse_1 - rmse_2, _mcse(influence_1 - influence_2, n), n).columns("rmse"),
        **_relative_precision(first.estimate, second.estimate).columns("relative_precision"),
        "n_se": (~np.isnan(first.se + second.se)).sum(axis=-1),
        **coverage.columns("coverage"),
        "n_tested": rejection.n,
        **rejection.columns("rejection"),
    }


def _relative_precision(first: Floats, second: Floats) -> Measured:
    """The percentage by which the first's precision exceeds the second's."""
    (_, a, n), (_, b, _) = _centred(first), _centred(second)
    aa, bb = np.vecdot(a, a), np.vecdot(b, b)
    ratio = bb / only(aa, aa > 0)
    unexplained = np.maximum(1 - np.vecdot(a, b) ** 2 / (aa * bb), 0)
    return Measured(100 * (ratio - 1), 200 * ratio * np.sqrt(unexplained / (n - 1)), n)


def mean_rmse(errors: Floats, minus: Floats | None = None) -> Measured:
    """The mean over parameters of their RMSEs, less that of another model if given.

    Each replication's influence is summed over parameters and models before it is squared, which
    is the delta method with all their correlations.
    """
    present = ~np.isnan(errors if minus is None else errors + minus)
    n = present.any(axis=0).sum()
    total, influence = _summed_rmse(errors, present)
    if minus is not None:
        other_total, other_influence = _summed_rmse(minus, present)
        total, influence = total - other_total, influence - other_influence
    return Measured(total / len(errors), _mcse(n * influence / len(errors), n), n)


def _summed_rmse(errors: Floats, present: Flags) -> tuple[Floats, Floats]:
    total, influence = np.zeros(()), np.zeros(errors.shape[1])
    for block in _blocks(errors):
        rmse, influences, counts = _rmse(only(errors[block], present[block]))
        total, influence = total + rmse.sum(), influence + (1 / counts) @ influences
    return total, influence


def selected(criteria: Floats) -> Floats:
    """Per model and replication, 1 for the lowest criterion. A tie is shared; a failure loses."""
    lowest = np.fmin.reduce(criteria, axis=0)
    is_lowest = np.isclose(criteria, lowest, rtol=1e-9, atol=0)
    return is_lowest / is_lowest.sum(axis=0)


def _rmse(errors: Floats) -> tuple[Floats, Floats, Ints]:
    """The RMSE, each replication's influence on it, and the count."""
    mse, deviations, n = _centred(errors**2)
    rmse = np.sqrt(mse)
    return rmse, deviations * _slope_of_root(rmse)[:, None], n


def _blocks(values: Floats) -> list[slice]:
    step = max(BLOCK_SIZE // max(values.shape[1], 1), 1)
    return [slice(start, start + step) for start in range(0, max(len(values), 1), step)]


def _slope_of_root(root: Floats) -> Floats:
    return np.where(root == 0, 0, 0.5 / root)


def _centred(values: Floats) -> tuple[Floats, Floats, Ints]:
    """The mean, the deviations from it (zero where there is no value), and the count."""
    present = ~np.isnan(values)
    n = present.sum(axis=-1)
    deviations = np.where(present, values, 0)
    mean = deviations.sum(axis=-1) / n
    np.subtract(deviations, mean[..., None], out=deviations, where=present)
    return mean, deviations, n


def _mcse(deviations: Floats, n: Ints) -> Floats:
    return only(np.sqrt(np.vecdot(deviations, deviations) / n / (n - 1)), n > 1)


def _median(values: Floats) -> Floats:
    """Many times quicker than `np.nanmedian` on small arrays, and silent on empty rows."""
    if values.shape[1] == 0:
        return np.full(len(values), np.nan)
    ordered, n = np.sort(values), (~np.isnan(values)).sum(axis=1)
    rows = np.arange(len(values))
    return (ordered[rows, (n - 1) // 2] + ordered[rows, n // 2]) / 2
