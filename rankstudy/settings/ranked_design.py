"""What is known about a ranked DGP's data before any are drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rankstudy.settings.base import SettingError, check_distinct, suggest
from rankstudy.settings.model import Term
from rankstudy.settings.parameter_names import SHARE_NAME
from rankstudy.settings.ranked_models import RankedModel

MAX_COEFFICIENTS = 1_000  # in one model
MAX_TASTES = 40  # of them random


@dataclass(frozen=True)
class SurveyDesign:
    alternatives: tuple[str, ...]  # the last is the base
    varies: Mapping[str, bool]  # for each possible term, whether it does so within a task
    largest_task: int
    depth: int  # the most stages that an answer informs

    def coefficients(self, term: Term) -> dict[str, tuple[str, ...]]:
        """The names of a term's coefficients, each with the alternatives that it enters."""
        listed = term.alternatives or self.alternatives
        if self.varies[term.name]:
            return {term.name: listed}
        if len(listed) == len(self.alternatives):
            listed = tuple(name for name in listed if name != self.alternatives[-1])
        return {f"{term.name}[{name}]": (name,) for name in listed}

    def check_term(self, term: Term, *path: str | int) -> None:
        if term.name not in self.varies:
            hint = suggest(term.name, self.varies)
            raise SettingError(f"the DGP has no covariate '{term.name}'. {hint}", *path)
        for name in term.alternatives or ():
            if name not in self.alternatives:
                hint = suggest(name, self.alternatives)
                raise SettingError(f"there is no alternative '{name}'. {hint}", *path)
        check_distinct(term.alternatives or (), *path)

    def check_model(self, model: RankedModel, terms: Sequence[Term]) -> None:
        if model.terms == ():
            raise SettingError("list at least one term, or remove `terms`", "terms")
        check_distinct([term.name for term in terms], "terms")
        for index, term in enumerate(terms):
            self.check_term(term, "terms", index)
        term_of = {name: term.name for term in terms for name in self.coefficients(term)}
        _check_coefficients(model, term_of)
        count = len(self.alternatives)
        if max(model.classes or (0,)) >= count:
            raise SettingError(f"list classes from 0 to {count - 1} only", "classes")
        if (model.depth or 0) > count:
            raise SettingError(f"there are only {count} alternatives. Lower `depth`", "depth")


def _check_coefficients(model: RankedModel, term_of: Mapping[str, str]) -> None:
    known = [*term_of.values(), *term_of]
    for name in model.random:
        if name not in known:
            message = f"the model has no term '{name}'. {suggest(name, known)}"
            raise SettingError(message, "random", name)
    if len(term_of) > MAX_COEFFICIENTS:
        message = f"a model may have {MAX_COEFFICIENTS:,} coefficients, not {len(term_of):,}"
        raise SettingError(f"{message}. List fewer `terms`", "terms")
    if (
        sum(name in model.random or term in model.random for name, term in term_of.items())
        > MAX_TASTES
    ):
        raise SettingError(f"make at most {MAX_TASTES} coefficients random", "random")
    if model.has_classes and (clash := next(filter(SHARE_NAME.fullmatch, term_of), None)):
        raise SettingError(f"'{clash}' is also a class share. Rename the covariate", "model")
