"""From a study config to its cells, all of them checked before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from rankstudy.config.document import Document, Fault, Source, read_document
from rankstudy.config.faults import faults_of, validate, validate_document
from rankstudy.config.grid import Grid, Values, read_grid, uses
from rankstudy.config.yaml_reader import KeyPath
from rankstudy.errors import InputError
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.base import SettingError
from rankstudy.settings.context import Context
from rankstudy.settings.pool import Pool, PoolRequest
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.settings.ranked_models import RankedModel
from rankstudy.settings.ranked_parts import NegativeRestError
from rankstudy.settings.ratios import check_ratios
from rankstudy.settings.resample import StudyContext
from rankstudy.settings.study import MAX_REPLICATIONS, AnyDGP, Cell, Study, StudyFile
from rankstudy.settings.user_code import UserDGP


def load_study(source: Source, replications: int | None = None) -> Study:
    document = read_document(source)
    content = document.named("study")
    if "data" in content and "dgp" not in content:
        raise document.error("this config is an analysis. Use `rankstudy fit`", "data")
    if replications is not None:
        if not 1 <= replications <= MAX_REPLICATIONS:
            raise InputError(f"replications must be from 1 to {MAX_REPLICATIONS:,}.")
        content["replications"] = replications
    settings: StudyFile = validate_document(StudyFile, content, document)
    with document.blaming():
        grid = read_grid(content)
    builder = _CellBuilder(document, grid, StudyContext(document.folder, read_pool=_read_pool))
    built = [builder.cell(values) for values in grid.cells()]
    if not any(built):
        message = "the other shares sum to more than 1, leaving no `rest`. Lower them"
        raise document.error(message, "dgp", "ability")
    study = Study(
        name=settings.name,
        seed=settings.seed,
        replications=settings.replications,
        grid={name: tuple(axis) for name, axis in grid.axes.items()},
        cells=tuple(filter(None, built)),
        cells_left_out=built.count(None),
        config=content | settings.model_dump(include={"name", "seed", "replications"}),
        folder=document.folder,
        report=settings.report,
        holdout=settings.holdout,
        ratios=settings.ratios,
    )
    _check_against_cells(study, document)
    return study


@dataclass(frozen=True)
class _CellBuilder:
    document: Document
    grid: Grid
    context: Context

    def cell(self, values: Values) -> Cell | None:
        """None if the cell is left out."""
        faults: list[Fault] = []
        content = self.document.content
        try:
            dgp = self._part(AnyDGP, content["dgp"], ("dgp",), values, faults)
        except NegativeRestError:
            return None
        models = {
            label: self._part(AnyModel, written, ("models", label), values, faults)
            for label, written in content["models"].items()
        }
        for label, model in models.items():
            try:
                if dgp and model:
                    dgp.check_model(model)
            except SettingError as error:
                faults.append(self._fault(("models", label, *error.path), str(error), values))
        if faults:
            raise self.document.errors(faults)
        return Cell(values, dgp, models)

    def _part(
        self, kind: Any, written: Any, path: KeyPath, values: Values, faults: list[Fault]
    ) -> Any:
        """The settings, or None once their faults are added to `faults`."""
        filled = self.grid.fill(written, values)
        try:
            return validate(kind, filled, self.context)
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            if error.error_count() == 1 and isinstance(cause, NegativeRestError):
                raise cause from None
            cell = values if any(uses(written)) else {}
            for fault in faults_of(error, kind, filled):
                faults.append(self._fault((*path, *fault.path), fault.message, cell))
            return None

    def _fault(self, path: KeyPath, message: str, values: Values) -> Fault:
        cell = ", ".join(f"{name}={value}" for name, value in values.items())
        return Fault(self.grid.written_at(path, self.document.content, values), message, cell)


def _check_against_cells(study: Study, document: Document) -> None:
    parameters = _parameters(study.cells)
    with document.blaming():
        for cell in study.cells:
            if study.holdout and not isinstance(cell.dgp, UserDGP):
                cell.dgp.check_size(study.holdout, "holdout")
        if parameters is not None:
            check_ratios(study.ratios, parameters)
            parameters += [ratio.name for ratio in study.ratios]
    with document.blaming("report"):
        study.report.check_against(tuple(study.cells[0].models), study.grid, parameters)


def _parameters(cells: Sequence[Cell]) -> list[str] | None:
    """Every name that a model might report; None if only fitting can tell."""
    names: dict[str, float] = {}
    for cell in cells:
        for model in cell.models.values():
            if not (isinstance(cell.dgp, RankedDGP) and isinstance(model, RankedModel)):
                return None
            names |= cell.dgp.true_values(model)
    return list(names)


def _read_pool(request: PoolRequest) -> Pool:
    from rankstudy.readers.pool_file import read_pool  # other configs should not wait for pyarrow

    return read_pool(request)
