"""The DGP of a study of rankings."""

from dataclasses import asdict
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rankstudy.data import INTERCEPT, MAX_CHOICE_SET
from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.settings import ranked_truth
from rankstudy.settings.base import Label, SettingError, Whole, suggest
from rankstudy.settings.correlations import Correlations, check_pairs, check_possible, pairs_of
from rankstudy.settings.covariates import Spread
from rankstudy.settings.dgp import MAX_VALUES, BuiltInDGP, CountOrNames
from rankstudy.settings.model import BuiltInModel, Term
from rankstudy.settings.population import Noise, Population, Taste
from rankstudy.settings.ranked_design import SurveyDesign
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.settings.ranked_parts import Ability, Coefficient
from rankstudy.settings.resample import Resample, StudyContext

MAX_TASKS = 1000
MAX_ROWS = 20_000_000
MAX_RANDOM = 200


class RankedDGP(BuiltInDGP):
    alternatives: CountOrNames
    """A count, or a list of names. The last is the base."""
    coefficients: Annotated[dict[Label, Coefficient], Field(min_length=1)]
    """By term: `intercept`, or the name of a covariate."""
    coefficient_correlations: Correlations = Field(default_factory=dict)
    """Written `{w: {price: 0.5}}`: correlations of the random coefficients themselves."""
    ability: Ability | None = None
    """The shares p0 to p(J-1), of which one may be `rest`. Default: everyone ranks fully."""
    scales: Annotated[tuple[Spread, ...], Field(min_length=1)] = (1.0,)
    """What utility is multiplied by at each stage, starting with 1. The last holds for the rest."""
    errors: Noise = "gumbel"
    """`normal` errors have the variance of Gumbel errors, π²/6."""
    depth: Annotated[Whole, Field(ge=1)] | None = None
    """People name only their top `depth`."""
    subset: Annotated[Whole, Field(ge=2)] | None = None
    """Each task offers this many alternatives, drawn at random."""
    tasks: Annotated[Whole, Field(ge=1, le=MAX_TASKS)] = 1
    """Rankings per person."""
    resample: Resample | None = None
    """Draw people, with their tasks, choice sets and covariates, from a file."""

    @cached_property
    def design(self) -> SurveyDesign:
        names = self.alternatives
        assert isinstance(names, tuple)  # validation turns a count into names
        varies = {name: c.level == "alternative" for name, c in self.covariates.items()}
        size = self.subset or len(names)
        if self.resample:
            pool = self.resample.pool
            varies |= {name: name in pool.varying for name in pool.rows.covariates}
            size = pool.rows.largest_task
        depth = min(self.depth or size, size - 1)
        return SurveyDesign(names, {**varies, INTERCEPT: False}, size, depth)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(
            Term(name=name, alternatives=coefficient.alternatives)
            for name, coefficient in self.coefficients.items()
        )

    @cached_property
    def population(self) -> Population:
        tastes: dict[str, Taste] = {}
        for term in self.terms:
            names = self.design.coefficients(term)
            tastes.update(zip(names, self.coefficients[term.name].tastes(), strict=True))
        limits = {
            term.name: tuple(sorted(term.alternatives))
            for term in self.terms
            if term.alternatives and len(term.alternatives) < len(self.design.alternatives)
        }
        pairs = pairs_of(self.coefficient_correlations).items()
        correlations = {(a, b): value for (a, b), value in pairs if tastes[a].sd and tastes[b].sd}
        shares = tuple(map(float, self.ability or ()))
        ability = shares if any(shares[:-1]) else None
        scales = self.scales
        while len(scales) > 1 and scales[-1] == scales[-2]:
            scales = scales[:-1]
        return Population(tastes, limits, correlations, ability, scales, self.errors)

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return tuple(self.population.tastes)

    def true_values(self, model: object) -> dict[str, float]:
        """The truth for every parameter that the model might report.

        Users' own estimators are taken to name their parameters as the DGP does.
        """
        if not isinstance(model, RankedModel):
            model = RankedModel(model="rol")
        return ranked_truth.true_values(self.design, self.population, self.terms, model)

    def check_model(self, model: object) -> None:
        if isinstance(model, RankedModel):
            self.design.check_model(model, model.terms or self.terms)
        elif isinstance(model, BuiltInModel):
            message = "this model is for ordered outcomes. Choose a ranked one, such as rol"
            raise SettingError(message, "model")

    def check_size(self, people: int, key: str) -> None:
        rows = people * self.tasks * len(self.design.alternatives)
        if self.resample:
            pool = self.resample.pool.rows
            rows = people * len(pool.rank) // len(pool.people)
        if rows > MAX_ROWS or rows * len(self.design.varies) > MAX_VALUES:
            raise SettingError(
                f"a data set would have {rows:,} rows; the limit is {MAX_ROWS:,} rows and "
                f"{MAX_VALUES:,} covariate values. Use fewer people, tasks or covariates",
                key,
            )

    @field_validator("resample")
    @classmethod
    def _read_pool(cls, resample: Resample | None, info: ValidationInfo) -> Resample | None:
        valid = info.data
        if resample is None or not {"alternatives", "coefficients", "covariates"} <= set(valid):
            return resample
        generated = {INTERCEPT, *valid["covariates"]}
        wanted = (name for name in valid["coefficients"] if name not in generated)
        assert isinstance(info.context, StudyContext)
        return resample.read(valid["alternatives"], wanted, info.context)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        self._check_resample()
        self._check_lengths()
        self.check_size(self.individuals, "individuals")
        for term in self.terms:
            self.design.check_term(term, "coefficients", term.name)
            self._check_coefficient(term)
        self._check_correlations()
        if self.scales[0] != 1:
            raise SettingError("the first stage sets the scale. Start the list with 1", "scales")
        if len(self.population.scales) > 1 and self.errors == "normal":
            raise SettingError("scales need Gumbel errors. Remove `scales` or `errors`", "scales")
        return self

    def _check_resample(self) -> None:
        if not self.resample:
            return
        if self.subset or self.tasks > 1:
            key = "subset" if self.subset else "tasks"
            raise SettingError(f"`resample` keeps the file's tasks. Remove `{key}`", key)
        rows, names = self.resample.pool.rows, self.design.alternatives
        for name in sorted(set(rows.alternatives) ^ set(names)):
            if name in names:
                message = (
                    f"the file has no alternative '{name}'. {suggest(name, rows.alternatives)}"
                )
                raise SettingError(message, "alternatives")
            raise SettingError(f"the file also has '{name}'. Add it to the list", "alternatives")
        for name in self.covariates:
            if name in rows.covariates:
                raise SettingError("the file has this column. Rename one", "covariates", name)

    def _check_lengths(self) -> None:
        count = len(self.design.alternatives)
        for name, covariate in self.covariates.items():
            for key, values in covariate.lists.items():
                if len(values) != count:
                    message = (
                        f"the list has {len(values)} values. Give {count}, one per alternative"
                    )
                    raise SettingError(message, "covariates", name, key)
        if self.ability and len(self.ability) != count:
            message = f"the list has {len(self.ability)} shares. Give {count}: p0 to p{count - 1}"
            raise SettingError(message, "ability")
        if len(self.scales) >= count:
            raise SettingError(f"give at most {count - 1} scales, one per stage", "scales")
        for key in ("depth", "subset"):
            if (getattr(self, key) or 0) > count:
                raise SettingError(f"there are only {count} alternatives. Lower `{key}`", key)
        if self.design.largest_task > MAX_CHOICE_SET:
            message = f"a task may offer {MAX_CHOICE_SET} alternatives. Use fewer, or a `subset`"
            raise SettingError(message, "subset" if self.subset else "alternatives")

    def _check_coefficient(self, term: Term) -> None:
        given = len(self.coefficients[term.name].means)
        wanted = len(self.design.coefficients(term))
        if given == wanted:
            return
        which = "listed" if wanted == len(term.alternatives or ()) else "but the last (the base)"
        message = f"give a list of {wanted} values, not {given}: one for each alternative {which}"
        if self.design.varies[term.name]:
            message = (
                "this covariate varies by alternative, so it has one coefficient. Give a number"
            )
        elif given == 1 and term.name in self.covariates:
            message += ". If the covariate is to vary by alternative, give it `per: alternative`"
        raise SettingError(message, "coefficients", term.name)

    def _check_correlations(self) -> None:
        key = "coefficient_correlations"
        # An sd of 0 is allowed here, so that a grid over it can start there.
        with_sd = [term for term in self.terms if self.coefficients[term.name].sd is not None]
        names = [name for term in with_sd for name in self.design.coefficients(term)]
        check_pairs(self.coefficient_correlations, names, "random coefficient", key)
        population = self.population
        if len(population.random) > MAX_RANDOM:
            raise SettingError(f"make at most {MAX_RANDOM} coefficients random", "coefficients")
        for name in {name for pair in population.correlations for name in pair}:
            if not DISTRIBUTIONS[population.tastes[name].distribution].gaussian:
                raise SettingError(f"to correlate '{name}', make it normal or lognormal", key)
        if population.correlations:
            check_possible(population.normal_correlations(), key)

    def _essence(self) -> dict[str, Any]:
        design, population = self.design, self.population
        coefficients = {
            name: asdict(taste) if taste.sd else taste.mean
            for name, taste in population.tastes.items()
        }
        essence = super()._essence() | {
            "alternatives": design.alternatives,
            "coefficients": coefficients,
            "limited_coefficients": {
                name: limit for name, limit in population.limits.items() if design.varies[name]
            },
            "coefficient_correlations": {
                ",".join(pair): value for pair, value in population.correlations.items()
            },
            "ability": population.ability,
            "scales": population.scales if len(population.scales) > 1 else None,
            "depth": design.depth if design.depth < design.largest_task - 1 else None,
            "subset": self.subset if self.subset != len(design.alternatives) else None,
            "resample": self.resample
            and {"sha256": self.resample.pool.sha256, "weight": self.resample.weight},
        }
        return {key: value for key, value in essence.items() if value}
