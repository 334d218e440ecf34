"""One grid cell's fits, lined up by replication, and the rows that they add to each result."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankstudy.data import Flags, Floats, Ints
from rankstudy.estimation.result import Status
from rankstudy.report import measures
from rankstudy.report.measures import Estimates, Measured, average, in_blocks, only, rate
from rankstudy.settings.report import SCORES
from rankstudy.study.results import CellResults, ModelResults

Rows = dict[str, Any]  # column -> an array, or one value for all rows
SUCCESSES = [status.value for status in Status if status.succeeded]
COUNTED_STATUSES = [status.value for status in Status if status is not Status.CONVERGED]


@dataclass(frozen=True, eq=False)
class ModelFits:
    """One model's fits over all of a cell's replications: nan unless run with success."""

    status: NDArray[np.str_]  # of the replications that were run
    was_run: Flags
    succeeded: Flags
    parameters: tuple[str, ...]
    estimates: Estimates
    statistics: Mapping[str, Floats]

    def of(self, parameters: Iterable[str]) -> Estimates:
        rows = [self.parameters.index(name) for name in parameters]
        is_leading = rows == list(range(len(rows)))  # the usual case, which needs no copy
        return self.estimates.take(slice(len(rows)) if is_leading else rows)

    def statistic(self, name: str) -> Floats:
        return self.statistics.get(name, np.full(len(self.succeeded), np.nan))

    @cached_property
    def depth(self) -> int | None:
        """The most ranks that its likelihood used. None for ordered outcomes."""
        deepest = np.fmax.reduce(self.statistic("depth"), initial=0)
        return int(deepest) or None

    @cached_property
    def comparable(self) -> set[str]:
        """The parameters that it estimated and that have a true value."""
        has_error = np.count_nonzero(~np.isnan(self.estimates.error), axis=1)
        return {name for name, has in zip(self.parameters, has_error, strict=True) if has}


def _lined_up(results: ModelResults, replications: Ints) -> ModelFits:
    positions = np.searchsorted(replications, results.replications)
    was_run, succeeded = np.zeros((2, len(replications)), dtype=bool)
    was_run[positions] = True
    succeeded[positions] = np.isin(results.status, SUCCESSES)

    def spread(values: Floats) -> Floats:
        full = np.full((*values.shape[1:], len(replications)), np.nan)
        full[..., positions] = values.T
        full[~(np.isfinite(full) & succeeded)] = np.nan
        return full

    estimate, se = spread(results.estimate), spread(results.se)
    se[np.isnan(estimate)] = np.nan
    estimates = Estimates(np.asarray(results.true, dtype=float), estimate, se)
    statistics = {name: spread(values) for name, values in results.statistics.items()}
    return ModelFits(results.status, was_run, succeeded, results.parameters, estimates, statistics)


class CellFits:
    def __init__(self, results: CellResults, level: float) -> None:
        run = [model.replications for model in results.models.values()]
        replications = np.unique(np.concatenate(run))
        self.models = {
            label: _lined_up(model, replications) for label, model in results.models.items()
        }
        self.coefficients = results.coefficients
        self.z = measures.critical_value(level)
        # A model that never succeeds has no say in what is common, or nothing would be.
        working = [fits for fits in self.models.values() if fits.succeeded.any()]
        self.common = np.full(len(replications), bool(working))
        for fits in working:
            self.common &= fits.succeeded
        self.common_coefficients = self._coefficients_of(*(f for f in working if f.comparable))

    def parameter_rows(self, label: str) -> tuple[Rows, Rows]:
        """Over the model's own successes, and over those common to all models."""
        fits = self.models[label]
        if not fits.parameters:  # every fit was an error: still show it, as 0 of n
            blank = np.full((max(len(self.coefficients), 1), len(self.common)), np.nan)
            estimates = Estimates(np.full(len(blank), np.nan), blank, blank)
            fits = replace(fits, parameters=self.coefficients or ("",), estimates=estimates)
        names = {"model": label, "parameter": np.array(fits.parameters, dtype=object)}
        n_run = {"n_run": len(fits.status)}
        own = names | in_blocks(measures.performance, self.z, fits.estimates) | n_run
        if not (fits.succeeded & ~self.common).any():
            return own, own
        common = in_blocks(measures.performance, self.z, fits.estimates.where(self.common))
        return own, names | common | n_run

    def model_rows(self) -> Iterator[Rows]:
        selection = self._selection()
        for label, fits in self.models.items():
            coefficients = self._coefficients_of(fits)
            shared = [name for name in self.common_coefficients if name in fits.comparable]
            common_errors = only(fits.of(shared).error, self.common)
            row = {
                "model": label,
                "n_run": len(fits.status),
                "n": fits.succeeded.sum(),
                **{f"n_{status}": (fits.status == status).sum() for status in COUNTED_STATUSES},
                **rate(only(~fits.succeeded, fits.was_run)).columns("failure_rate"),
                "n_coefficients": len(coefficients),
                **measures.mean_rmse(fits.of(coefficients).error).columns("mean_rmse"),
                "n_common": (self.common & fits.succeeded).sum(),
                **measures.mean_rmse(common_errors).columns("mean_rmse_common"),
                "ranks_used": fits.depth or np.nan,
                **selection.get(label, {}),
            }
            for score in filter(fits.statistics.__contains__, SCORES):
                values = fits.statistics[score]
                row |= _with_count(average(values), score)
                row |= _with_count(average(only(values, self.common)), f"{score}_common")
            yield row

    def parameter_differences(self, label: str, versus: str) -> Rows:
        first, second = self.models[label], self.models[versus]
        shared = [name for name in first.parameters if name in second.parameters]
        names = {"model": label, "versus": versus, "parameter": np.array(shared, dtype=object)}
        pair = first.of(shared), second.of(shared)
        return names | in_blocks(measures.paired_differences, self.z, *pair)

    def model_differences(self) -> Iterator[Rows]:
        for (versus, second), (label, first) in combinations(self.models.items(), 2):
            shared = self._coefficients_of(first, second)
            difference = measures.mean_rmse(first.of(shared).error, second.of(shared).error)
            row = {
                "model": label,
                "versus": versus,
                "n": (first.succeeded & second.succeeded).sum(),
                "n_coefficients": len(shared),
                **difference.columns("mean_rmse"),
            }
            for score in SCORES:
                comparable = score != "holdout_loglik" or first.depth == second.depth
                if comparable and score in first.statistics and score in second.statistics:
                    gaps = first.statistics[score] - second.statistics[score]
                    row |= _with_count(average(gaps), score)
            yield row

    def _coefficients_of(self, *models: ModelFits) -> list[str]:
        return [name for name in self.coefficients if all(name in f.comparable for f in models)]

    def _selection(self) -> dict[str, Rows]:
        """How often AIC and BIC choose each model among those of its depth."""
        by_depth: dict[int | None, dict[str, ModelFits]] = {}
        for label, fits in self.models.items():
            if not np.isnan(fits.statistic("bic")).all():
                by_depth.setdefault(fits.depth, {})[label] = fits
        rows: dict[str, Rows] = {}
        for rivals in (group for group in by_depth.values() if len(group) > 1):
            all_run = np.all([fits.was_run for fits in rivals.values()], axis=0)
            for criterion in ("aic", "bic"):
                values = np.array([fits.statistic(criterion) for fits in rivals.values()])
                for label, wins in zip(rivals, measures.selected(values), strict=True):
                    share = rate(only(wins, all_run))
                    row = rows.setdefault(label, {"n_selection": share.n})
                    row |= share.columns(f"{criterion}_selected")
        return rows


def _with_count(measured: Measured, name: str) -> Rows:
    return measured.columns(name) | {f"{name}_n": measured.n}
