"""Score models on people that they were not fitted to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rankstudy.analysis import splits
from rankstudy.analysis.estimates import BASELINE, Fits, solutions
from rankstudy.analysis.splits import Split
from rankstudy.analysis.survey import Survey
from rankstudy.data import Flags, Outcomes
from rankstudy.errors import InputError
from rankstudy.readers.reading import Reading
from rankstudy.settings.analysis import Holdout
from rankstudy.study.scores import OrderedTally, Tally, ordered_tally, pooled, tally

HELD_OUT = ("1", "true", "yes", "test", "holdout")
KEPT = ("0", "false", "no", "train", "training")


class Scored(NamedTuple):
    how: str  # in words
    measures: pd.DataFrame  # a row per model
    confusion: pd.DataFrame  # model, observed, predicted, count; empty for rankings


def divide(survey: Survey, holdout: Holdout) -> Iterator[Split]:
    data, seed = survey.reading.data, survey.settings.seed
    # A fault in the column has its place in the data file, not in the config.
    if holdout.column:
        marked = _marked(survey.reading, holdout.column)
    with survey.document.blaming("holdout"):
        if holdout.class_rules and not isinstance(data, Outcomes):
            raise InputError("`class_rules` are for ordered outcomes. Remove them")
        if holdout.folds:
            return splits.by_folds(data, holdout.folds, seed)
        if holdout.share:
            return iter([splits.by_share(data, holdout.share, seed)])
        return iter([splits.by_marker(data, marked)])


def score(fitted: Iterable[tuple[Split, Fits]], holdout: Holdout, seed: int) -> Scored:
    """Pool the predictions for all parts. A model that fails on any part has no measures."""
    tallies: dict[str, list[Tally]] = {}
    depths: dict[str, int | None] = {}
    people = 0
    for (training, held_out), fits in fitted:
        people += held_out.people.sample_size
        depths |= {label: fit.depth for label, fit in fits.items()}
        for label, solution in solutions(fits).items():
            rule = holdout.rule_of(label)
            tallies.setdefault(label, []).append(tally(solution, held_out, rule))
        if isinstance(training, Outcomes) and isinstance(held_out, Outcomes):
            depths[BASELINE] = None
            tallies.setdefault(BASELINE, []).append(_baseline(training, held_out))
    rounds = holdout.folds or 1
    totals = {label: pooled(own) for label, own in tallies.items() if len(own) == rounds}
    levels = held_out.levels if isinstance(held_out, Outcomes) else ()
    rows = [
        {"model": label, "n": people, "failed_fits": rounds - len(tallies.get(label, ()))}
        | ({"rule": holdout.rule_of(label)} if levels else {"depth": depth})
        | (totals[label].measures() if label in totals else {})
        for label, depth in depths.items()
    ]
    how = _in_words(holdout, seed, people, clustered=held_out.people.clusters is not None)
    return Scored(how, pd.DataFrame(rows), _confusion(totals, levels))


def _marked(reading: Reading, column: str) -> Flags:
    marks = pd.Series(reading.markers[column]).str.strip().str.casefold()
    if len(unclear := np.flatnonzero(~marks.isin(HELD_OUT + KEPT))):
        first = unclear[0]
        raise InputError(
            f"{reading.account.file}, data row {reading.data_rows[first]}, column '{column}': "
            f"'{reading.markers[column][first]}' does not say whether to hold this person out. "
            "Write 1 (or test) to hold out, and 0 (or train) to keep."
        )
    return marks.isin(HELD_OUT).to_numpy()


def _baseline(training: Outcomes, held_out: Outcomes) -> OrderedTally:
    counts = training.level_counts()
    shares = np.broadcast_to(counts / counts.sum(), (len(held_out.people), len(counts)))
    return ordered_tally(shares, held_out)


def _confusion(totals: dict[str, Tally], levels: tuple[str, ...]) -> pd.DataFrame:
    rows = [
        (label, levels[observed], levels[predicted], count)
        for label, total in totals.items()
        if isinstance(total, OrderedTally)
        for (observed, predicted), count in np.ndenumerate(total.confusion)
    ]
    return pd.DataFrame(rows, columns=["model", "observed", "predicted", "count"])


def _in_words(holdout: Holdout, seed: int, people: int, clustered: bool) -> str:
    drawn = f"drawn{' as whole clusters' if clustered else ''} with seed {seed}"
    if holdout.folds:
        return f"{holdout.folds} folds, {drawn}. The estimates are fitted to everyone."
    chosen = f"marked in the column '{holdout.column}'" if holdout.column else drawn
    return f"{people:,} people, {chosen}. The estimates are fitted to the others only."
