"""Read a survey file or a DataFrame as the `data` section of an analysis describes it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rankstudy.data import INTERCEPT, Rankings
from rankstudy.errors import InputError
from rankstudy.readers import preflib
from rankstudy.readers.answer_columns import answer_columns
from rankstudy.readers.files import open_table
from rankstudy.readers.locate import locate
from rankstudy.readers.outcomes import read_outcomes
from rankstudy.readers.rankings import read_rankings
from rankstudy.readers.reading import Account, Content, FactorLevels, Reading
from rankstudy.readers.request import USUAL_COLUMNS, Request
from rankstudy.readers.roster import Roster
from rankstudy.readers.table import Columns, Table, name_key
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource, Exclusions
from rankstudy.wording import listing

DataFile: TypeAlias = Path | str | pd.DataFrame


def read_data(
    source: DataSource,
    terms: Iterable[Term | str] = (),
    base: str | None = None,
    folder: Path = Path(),
    override: DataFile | None = None,
    markers: Iterable[str] = (),
    may_add_rows: bool = True,
) -> Reading:
    """`folder` anchors the source's path; `markers` are columns to carry along for each person.

    Without `may_add_rows`, an item that has no row in the long layout was never on offer.
    """
    covariates = _covariate_terms(terms)
    data, file = locate(source, folder) if override is None else _as_given(override)
    table, request = _open(data, file, source, covariates, tuple(markers))
    request = replace(request, may_add_rows=may_add_rows)
    roster = Roster(table, request.source)
    _check_term_keys(table, source, request)
    return _read(roster, request, _answers(roster.table, request), covariates, base, None)


def read_new_data(
    source: DataSource, terms: Iterable[Term | str], earlier: Reading, new: DataFile
) -> Reading:
    """People to predict for, who need not have answered, coded as an earlier reading was.

    No answer reads as one tie, or as the first level.
    """
    covariates = _covariate_terms(terms)
    fitted = earlier.data
    update: dict[str, Any] = {"exclude": Exclusions(), "cluster": None}
    update |= dict.fromkeys(("sheet", "header_row"))
    if isinstance(fitted, Rankings):
        update["alternatives"] = fitted.alternatives
    else:
        update["levels"] = fitted.levels
    table, request = _open(*_as_given(new), source.model_copy(update=update), covariates, ())

    optional = ["weight", "sampling_weight"] + ["id", "task"] * (request.source.layout != "long")
    absent = [key for key in optional if not table.find(getattr(request.source, key) or "")]
    update = dict.fromkeys(absent)
    has_answers = any(map(table.find, earlier.answer_columns))
    request = replace(request, source=request.source.model_copy(update=update))
    roster = Roster(table, request.source)
    columns = _same_answers(table, earlier) if has_answers else ()
    return _read(roster, request, columns, covariates, earlier.account.base, earlier.factor_levels)


def _covariate_terms(terms: Iterable[Term | str]) -> tuple[Term, ...]:
    every = (term if isinstance(term, Term) else Term(name=term) for term in terms)
    return tuple(term for term in every if term.name != INTERCEPT)


def _as_given(data: DataFile) -> tuple[Path | pd.DataFrame, str]:
    if isinstance(data, pd.DataFrame):
        return data, "the DataFrame"
    if not isinstance(data, Path | str):
        raise InputError(f"Data of type {type(data).__name__}. Pass a path or a pandas DataFrame.")
    return Path(data), str(data)


def _open(
    data: Path | pd.DataFrame,
    file: str,
    source: DataSource,
    terms: tuple[Term, ...],
    markers: tuple[str, ...],
) -> tuple[Table, Request]:
    """The table, and the request with the defaults that depend on the file filled in."""
    update: dict[str, Any] = {}
    if source.layout is None and source.outcome is None:
        is_preflib = isinstance(data, Path) and data.suffix.lower() in preflib.SUFFIXES
        update["layout"] = "preflib" if is_preflib else "long"
    request = Request(source.model_copy(update=update), tuple(t.name for t in terms), markers)
    table = open_table(data, file, request)
    if request.source.layout == "preflib":
        update |= {"weight": preflib.COUNT, "sampling_weight": None}
    elif request.source.layout == "long":
        update |= _usual_columns(table, request)
    elif source.task and not source.id:
        update["id"] = "id"
    return table, replace(request, source=source.model_copy(update=update))


def _usual_columns(table: Table, request: Request) -> dict[str, str]:
    """Stand-ins for the long layout's keys that the config leaves out."""
    found = {}
    for key, usual in USUAL_COLUMNS.items():
        if getattr(request.source, key):
            continue
        names = [name for name in usual if table.find(name) and name not in request.term_keys]
        if names:
            found[key] = names[0]
        elif key != "task":
            columns = listing([*(column.name for column in table.columns), *table.unread])
            raise table.lacks(
                f"the long layout needs an {key} column. Name it under `{key}`, or set `layout` "
                f"to ranks, ordering or list. The columns are: {columns}."
            )
    return found


def _check_term_keys(table: Table, source: DataSource, request: Request) -> None:
    """A misspelt name under `categorical` would leave the term read as numbers."""
    for key, names in (("categorical", source.categorical), ("numeric", source.numeric)):
        for name in names:
            if name_key(name) not in request.term_keys and name not in table.unread:
                table.column(name, key)


def _answers(table: Table, request: Request) -> Columns:
    source = request.source
    if source.outcome:
        return (table.column(source.outcome, "outcome"),)
    if source.layout == "long":
        return (table.column(source.rank[0] if source.rank else "rank", "rank"),)
    if source.layout == "preflib":
        return (table.column(preflib.ORDER, "layout"),)
    return answer_columns(table, request)


def _same_answers(table: Table, earlier: Reading) -> Columns:
    columns = tuple(table.column(name, "rank") for name in earlier.answer_columns)
    return tuple(
        replace(column, heading=replace(column.heading, item=item))
        for column, item in zip(columns, earlier.answer_columns.values(), strict=True)
    )


def _read(
    roster: Roster,
    request: Request,
    columns: Columns,
    terms: tuple[Term, ...],
    base: str | None,
    earlier: FactorLevels | None,
) -> Reading:
    source = request.source
    if source.outcome:
        content = read_outcomes(roster, source, columns[0] if columns else None, terms, earlier)
    else:
        content = read_rankings(roster, request, columns, terms, base, earlier)
    return Reading(
        data=content.data,
        account=_account(roster, source, columns, content),
        markers={name: roster.marker(name) for name in request.markers},
        data_rows=roster.data_rows[roster.kept],
        factor_levels=content.factor_levels,
        answer_columns={column.name: column.heading.item for column in columns},
    )


def _account(roster: Roster, source: DataSource, columns: Columns, content: Content) -> Account:
    table, data = roster.table, content.data
    form = list(table.form)
    if source.layout not in (None, "preflib"):
        form.append(f"{source.layout} layout")
    if columns and source.layout != "preflib":
        form.append(f"answers in {listing((column.name for column in columns), 8)}")
    notes = list(content.notes)
    if source.weight:
        notes.append(("Weights", f"{len(data.people):,} answers, counted by {source.weight}"))
    if source.sampling_weight:
        notes.append(("Weights", f"{source.sampling_weight}, rescaled to the sample size"))
    if data.people.clusters is not None:
        notes.append(("Clusters", f"{len(np.unique(data.people.clusters)):,}, by {source.cluster}"))
    return Account(
        file=table.origin.file,
        form=tuple(form),
        people=data.people.sample_size,
        left_out=tuple(roster.left_out),
        first_answer=content.first_answer,
        base=data.alternatives[data.base] if isinstance(data, Rankings) else None,
        notes=tuple(notes),
    )
