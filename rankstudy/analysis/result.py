"""The result of `fit`. Some tables cost more than the fits, so each is made when first used."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from rankstudy.analysis import estimates, ordered, planning, predictions
from rankstudy.analysis.estimates import Fits
from rankstudy.analysis.holdout import Scored
from rankstudy.analysis.planning import NoPlan, Plan
from rankstudy.analysis.survey import Survey
from rankstudy.data import Dataset, Outcomes, Rankings
from rankstudy.estimation.result import Fit
from rankstudy.readers.reading import Account, Reading


@dataclass(frozen=True, eq=False, repr=False)
class Analysed:
    """Tables that do not apply to these data or this config are empty."""

    survey: Survey
    training: Dataset  # whom the models were fitted to: everyone, unless some are held out
    fits: Fits
    scored: Scored | None
    new: Reading | None

    def __repr__(self) -> str:
        return f"<Analysed {self.name}: {', '.join(self.fits)}>"

    @property
    def name(self) -> str:
        return self.survey.settings.name

    @property
    def account(self) -> Account:
        return self.survey.reading.account

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return estimates.coefficient_table(self.fits)

    @cached_property
    def models(self) -> pd.DataFrame:
        table = estimates.model_table(self.fits, self.training)
        if isinstance(self.training, Outcomes):
            table["not_unimodal"] = table["model"].map(ordered.shares_not_unimodal(self.fits))
        return table

    @cached_property
    def ratios(self) -> pd.DataFrame:
        return estimates.ratio_table(self.fits, self.survey.settings.ratios)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """Of everyone who was read, by alternative and rank or by level."""
        return predictions.observed_counts(self.survey.reading.data)

    @cached_property
    def fitted_counts(self) -> pd.DataFrame:
        return predictions.expected_counts(self.fits, self.survey.reading.data)

    @cached_property
    def posteriors(self) -> pd.DataFrame:
        return predictions.posteriors(self.fits, self.survey.reading.data)

    @cached_property
    def predicted_counts(self) -> pd.DataFrame:
        """Of the new data."""
        return predictions.expected_counts(self.fits, self.new.data) if self.new else pd.DataFrame()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """For each person in the new data."""
        return predictions.by_person(self.fits, self.new.data) if self.new else pd.DataFrame()

    @property
    def holdout(self) -> pd.DataFrame:
        return self.scored.measures if self.scored else pd.DataFrame()

    @property
    def confusion(self) -> pd.DataFrame:
        return self.scored.confusion if self.scored else pd.DataFrame()

    @property
    def baseline(self) -> Fit | None:
        """For an ordered outcome, the model with constants only."""
        data = self.training
        return estimates.constants_only(data) if isinstance(data, Outcomes) else None

    @cached_property
    def effects(self) -> pd.DataFrame:
        data = self.training
        return (
            ordered.effect_table(self.fits, data) if isinstance(data, Outcomes) else pd.DataFrame()
        )

    @property
    def brant(self) -> pd.DataFrame:
        return self._brant_tests[0]

    @cached_property
    def plan(self) -> Plan | NoPlan | None:
        """None if no model of rankings has estimates."""
        data = self.training
        settings = self.survey.settings
        return planning.plan(settings, self.fits, data) if isinstance(data, Rankings) else None

    @property
    def notes(self) -> tuple[str, ...]:
        return (*estimates.notes(self.fits), *self._brant_tests[1])

    @cached_property
    def _brant_tests(self) -> tuple[pd.DataFrame, list[str]]:
        return ordered.brant_table(self.fits if isinstance(self.training, Outcomes) else {})
