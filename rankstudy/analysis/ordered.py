"""The checks and marginal effects of ordered models, as tables."""

import pandas as pd

from rankstudy.analysis.estimates import Fits, solutions
from rankstudy.data import Outcomes
from rankstudy.estimation.ordered_checks import brant_test, share_not_unimodal
from rankstudy.estimation.ordered_effects import marginal_effects


def effect_table(fits: Fits, data: Outcomes) -> pd.DataFrame:
    rows = [
        (label, effect.term, effect.discrete, *cell)
        for label in solutions(fits)
        for effect in marginal_effects(fits[label])
        for cell in zip(data.levels, effect.estimates, effect.se, strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "term", "discrete", "level", "estimate", "se"])


def brant_table(fits: Fits) -> tuple[pd.DataFrame, list[str]]:
    """The tests of every ordered logit, and notes on what could not be tested."""
    tests = {label: test for label, fit in fits.items() if (test := brant_test(fit))}
    rows = [
        (label, row.term, row.statistic, row.degrees, row.p_value)
        for label, test in tests.items()
        for row in test.rows
    ]
    notes = [f"{label}: {test.note}" for label, test in tests.items() if test.note]
    return pd.DataFrame(rows, columns=["model", "term", "statistic", "df", "p_value"]), notes


def shares_not_unimodal(fits: Fits) -> dict[str, float]:
    return {label: share_not_unimodal(fits[label]) for label in solutions(fits)}
