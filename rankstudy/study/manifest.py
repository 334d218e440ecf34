"""manifest.json: what a folder's results are, and what a later run may not change about them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from rankstudy.errors import InputError
from rankstudy.settings.base import GridValue
from rankstudy.settings.dgp import canonical
from rankstudy.settings.study import Cell, Study
from rankstudy.study.chunks import StoreLayout, write_atomically
from rankstudy.study.user_source import Function, user_code
from rankstudy.study.versions import all_versions, code_difference, hash_of

FORMAT = 1
MANIFEST = "manifest.json"
FIXED_KEYS = ("name", "seed", "dgp", "holdout", "ratios")


class StoredCell(BaseModel):
    values: dict[str, GridValue]
    coefficients: tuple[str, ...]


class Origin(BaseModel):
    """What the stored numbers came from, including cells and models that the config has lost."""

    model_config = ConfigDict(frozen=True)

    settings: dict[str, Any]  # the config's FIXED_KEYS and models
    grid: dict[str, Literal["number", "text"]]
    cases: dict[str, Any]  # what each label of a grid's `cases` stands for, by its key
    cells: dict[str, str]  # a hash of the DGP and of each model as resolved in each cell
    code: dict[str, str]  # a hash of users' source, by the key that names it and the file


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    name: str
    config: dict[str, Any]
    versions: dict[str, str]
    replications: int
    shards: int
    models: tuple[str, ...]
    grid: dict[str, tuple[GridValue, ...]]
    cells_left_out: int
    cells: tuple[StoredCell, ...]
    origin: Origin

    @property
    def layout(self) -> StoreLayout:
        return StoreLayout(self.origin.grid, scored=bool(self.origin.settings["holdout"]))

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, f"{self.model_dump_json(indent=1)}\n".encode())


def describe_study(study: Study, functions: Mapping[str, Function], shards: int) -> Manifest:
    config = json.loads(json.dumps({**study.config, "replications": study.replications}))
    resolved = {"name": study.name, "seed": study.seed, "holdout": study.holdout}
    resolved["ratios"] = sorted(ratio.name for ratio in study.ratios)
    origin = Origin(
        settings=resolved | {key: config[key] for key in ("dgp", "models")},
        grid={
            name: "text" if any(isinstance(value, str) for value in values) else "number"
            for name, values in study.grid.items()
        },
        cases={
            f"grid.{name}.cases.{label}": case
            for name, spec in config.get("grid", {}).items()
            if isinstance(spec, dict)
            for label, case in spec.get("cases", {}).items()
        },
        cells=dict(each for cell in study.cells for each in _hashes(cell)),
        code={
            f"{'.'.join(key)} ({reference})": functions[reference].program.hash
            for key, reference, _ in user_code(study.cells)
        },
    )
    return Manifest(
        name=study.name,
        config=config,
        versions=all_versions(),
        replications=study.replications,
        shards=shards,
        models=tuple(study.cells[0].models),
        grid=dict(study.grid),
        cells_left_out=study.cells_left_out,
        cells=tuple(
            StoredCell(values=dict(cell.values), coefficients=cell.dgp.coefficient_names)
            for cell in study.cells
        ),
        origin=origin,
    )


def _hashes(cell: Cell) -> Iterator[tuple[str, str]]:
    """The DGP's covers any data that it resamples."""
    resolved = {"dgp": cell.dgp.fingerprint}
    for label, model in cell.models.items():
        settings = model.model_dump(mode="json", exclude_defaults=True)
        resolved[f"models.{label}"] = json.dumps(canonical(settings))
    where = f" at {cell_name(cell.values)}" if cell.values else ""
    return ((key + where, hash_of([text.encode()])) for key, text in resolved.items())


def cell_name(values: Mapping[str, GridValue]) -> str:
    """A cell as `p1=0.2, p3=1`, the same whether the config says 1 or 1.0."""
    return ", ".join(
        f"{name}={value if isinstance(value, str) else repr(float(value)).removesuffix('.0')}"
        for name, value in sorted(values.items())
    )


class NewerFormat(InputError):
    pass


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise NewerFormat(
                f"{path}: stored in format {content['format']}, and this rankstudy reads format "
                f"{FORMAT}. Upgrade rankstudy."
            )
        return Manifest.model_validate(content)
    except OSError as error:
        raise InputError(
            f"{path}: cannot read it ({error.strerror}). Give a folder that `rankstudy run` wrote."
        ) from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: this is damaged, or is not a study's manifest. "
            "Restore it, choose another folder, or start afresh with --fresh."
        ) from error


def conflicts(stored: Manifest, new: Manifest) -> Iterator[str]:
    """Why the new study's results cannot join the stored ones."""
    old, now = stored.origin, new.origin
    for key in FIXED_KEYS:
        yield from _changes(key, old.settings[key], now.settings[key])
    for label, model in now.settings["models"].items():
        yield from _changes(f"models.{label}", old.settings["models"].get(label, model), model)
    for key, case in now.cases.items():
        yield from _changes(key, old.cases.get(key, case), case)
    for name in sorted(old.grid.keys() ^ now.grid.keys()):
        yield f"`grid.{name}` was {'removed' if name in old.grid else 'added'}"
    for name, kind in now.grid.items():
        if (old.grid.get(name), kind) == ("number", "text"):
            yield f"`grid.{name}` held only numbers and now holds text"
    for key, digest in now.code.items():
        if old.code.get(key, digest) != digest:
            yield f"the code of {key} was edited"
    if difference := code_difference(stored.versions):
        yield f"they come from other code ({difference} now)"
    for key, digest in now.cells.items():
        if old.cells.get(key, digest) != digest:
            yield f"{key} has changed, through a grid value or a file that it reads"


def _changes(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(f"{key}.{name}", old.get(name), new.get(name))
    elif old != new:
        yield f"`{key}` was {_shown(old)} and is now {_shown(new)}"


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)[:200]


def extended(stored: Manifest, new: Manifest) -> Manifest:
    """The new manifest, remembering what else the folder holds."""
    old, now = stored.origin, new.origin
    origin = Origin(
        settings=now.settings | {"models": old.settings["models"] | now.settings["models"]},
        grid=old.grid,
        cases=old.cases | now.cases,
        cells=old.cells | now.cells,
        code=old.code | now.code,
    )
    return new.model_copy(update={"origin": origin})
