"""The source of users' functions: read without running it, hashed, and imported from memory."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from rankstudy.errors import InputError
from rankstudy.settings.study import Cell, Study
from rankstudy.settings.user_code import UserCode, UserDGP, UserModel
from rankstudy.study.versions import hash_of


class CodeError(InputError):
    """A user's code cannot be loaded. That ends a run, whereas a failed call is a result."""


@dataclass(frozen=True)
class Program:
    """A user's file, with the modules and packages beside it that it imports."""

    path: Path
    files: tuple[tuple[str, bytes], ...]  # by path from the file's folder

    @property
    def hash(self) -> str:
        return hash_of(source for _, source in self.files)

    def load(self) -> ModuleType:
        """Run the file. Only ever done in a process of its own."""
        importer = _Importer(self.path.parent, dict(self.files))
        sys.meta_path.insert(0, importer)
        # A file called json.py must not replace the json that this process already uses.
        name = "_user_code" if self.path.stem in sys.modules else self.path.stem.replace(".", "_")
        importer.paths[name] = self.path.name
        module = sys.modules[name] = module_from_spec(importer.spec(name))
        importer.exec_module(module)
        return module


@dataclass(frozen=True)
class Function:
    program: Program
    name: str

    def __str__(self) -> str:
        return f"{self.program.path.name}:{self.name}"


def read_function(reference: str, folder: Path) -> Function:
    """`reference` is `my_file.py:fit`, relative to `folder`."""
    file, _, name = reference.rpartition(":")
    path = (folder / file).absolute()
    files: dict[str, bytes] = {}
    waiting = [path]
    while waiting:
        current = waiting.pop()
        if (key := current.relative_to(path.parent).as_posix()) not in files:
            files[key] = _read(current)
            waiting.extend(_imported_files(_parse(files[key], current), path.parent))
    return Function(Program(path, tuple(sorted(files.items()))), name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CodeError(
            f"{path}: cannot read it ({error.strerror}). Give the path from the config's folder."
        ) from error


def _parse(source: bytes, path: Path) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise CodeError(
            f"{path}, line {getattr(error, 'lineno', None) or 1}: {error.args[0]}. Fix the code."
        ) from error


def _imported_files(tree: ast.Module, folder: Path) -> Iterator[Path]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    for top in {name.partition(".")[0] for name in names} - {"rankstudy"}:
        if (folder / top / "__init__.py").is_file():
            yield from (folder / top).rglob("*.py")
        elif (folder / f"{top}.py").is_file():
            yield folder / f"{top}.py"


class _Importer(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports the source that was hashed, even where the files are absent or edited since."""

    def __init__(self, folder: Path, files: Mapping[str, bytes]) -> None:
        self._folder = folder
        self._sources = {str(folder / path): source for path, source in files.items()}
        self.paths = {
            path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
            for path in files
        }

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return self.spec(fullname) if fullname in self.paths else None

    def spec(self, name: str) -> Any:
        return spec_from_loader(name, self)

    def get_filename(self, fullname: str) -> str:
        return str(self._folder / self.paths[fullname])

    def get_data(self, path: str) -> bytes:
        return self._sources[path] if path in self._sources else Path(path).read_bytes()


def user_code(cells: Iterable[Cell]) -> Iterator[tuple[tuple[str, ...], str, UserCode]]:
    """Each use of a user's function: its key in the config, its reference and its settings."""
    for cell in cells:
        if isinstance(cell.dgp, UserDGP):
            yield ("dgp",), cell.dgp.function, cell.dgp
        for label, model in cell.models.items():
            if isinstance(model, UserModel):
                yield ("models", label), model.model, model


def read_functions(study: Study) -> dict[str, Function]:
    references = dict.fromkeys(reference for _, reference, _ in user_code(study.cells))
    return {reference: read_function(reference, study.folder) for reference in references}
