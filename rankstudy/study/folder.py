"""Claiming a results folder for a run: never another study's, and never twice at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rankstudy.errors import InputError
from rankstudy.settings.report import CSV_FILES
from rankstudy.study.chunks import (
    CHUNK_NAME,
    COUNTS,
    ESTIMATES,
    LEFTOVER_NAME,
    chunk_names,
    files_like,
)
from rankstudy.study.manifest import (
    MANIFEST,
    Manifest,
    NewerFormat,
    conflicts,
    extended,
    read_manifest,
)
from rankstudy.study.shards import Shard
from rankstudy.written import remove_written, written_names

LOCKS = ".locks"
WRITTEN_BY_A_RUN = (
    f"{ESTIMATES}/*",
    f"{COUNTS}/*",
    "tables/*",
    "figures/*",
    "report.html",
    *CSV_FILES.values(),
)


def agreed_manifest(folder: Path, new: Manifest, fresh: bool) -> Manifest:
    """The manifest that the folder will have, or an InputError. Touches nothing."""
    # Listed before the manifest is looked for, which another shard writes before all else.
    present = [path for pattern in WRITTEN_BY_A_RUN for path in folder.glob(pattern)]
    if not (folder / MANIFEST).exists():
        _refuse_to_overwrite(folder, present, fresh)
        return new
    try:
        stored = read_manifest(folder)
    except InputError as error:
        if fresh and chunk_names(folder) and not isinstance(error, NewerFormat):
            return new  # the chunks show that the damaged manifest is rankstudy's
        raise
    if fresh or (stored.name == new.name and not chunk_names(folder)):
        return new
    if conflict := next(conflicts(stored, new), None):
        raise InputError(
            f"{folder} holds results that this run cannot add to: {conflict}. "
            "Undo the change, choose another folder with --out, or discard them with --fresh."
        )
    return extended(stored, new)


def _refuse_to_overwrite(folder: Path, present: list[Path], fresh: bool) -> None:
    ours = {folder / name for name in written_names(folder)}.union(_store_files(folder))
    if others := [path for path in present if path not in ours]:
        raise InputError(
            f"{others[0]}: a study would write here, and rankstudy has no record of this file. "
            "Choose another folder with --out, or move the file."
        )
    if present and not fresh:
        raise InputError(
            f"{folder} holds other results, such as {present[0].name}. "
            "Choose another folder with --out, or discard them with --fresh."
        )


@contextmanager
def claim(folder: Path, new: Manifest, shard: Shard, fresh: bool) -> Iterator[Manifest]:
    """Write the manifest, and keep out every run that could store the same fits."""
    with ExitStack() as held:
        try:
            agreed_manifest(folder, new, fresh)  # so that a refusal leaves not even a lock behind
            (folder / LOCKS).mkdir(parents=True, exist_ok=True)
            with FileLock(folder / LOCKS / "folder.lock"):
                manifest = agreed_manifest(folder, new, fresh)
                if running := _running(folder):
                    manifest = _join(folder, manifest, shard, running)
                else:
                    _prepare(folder, manifest, fresh)
                held.enter_context(FileLock(folder / LOCKS / f"{shard.number}-of-{shard.of}.lock"))
        except OSError as error:
            raise InputError(
                f"{folder}: cannot write there ({error.strerror}). "
                "Free some space, or choose another folder with --out."
            ) from error
        yield manifest


def _running(folder: Path) -> list[Shard]:
    """The system frees a lock when its process ends, however that happens."""
    running = []
    for path in (folder / LOCKS).glob("*-of-*.lock"):
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            running.append(Shard.parse(path.stem.replace("-of-", "/")))
    return running


def _join(folder: Path, manifest: Manifest, shard: Shard, running: list[Shard]) -> Manifest:
    stored = read_manifest(folder)
    overlaps = any(other == shard or other.of != shard.of for other in running)
    if overlaps or stored.config != manifest.config or any(conflicts(stored, manifest)):
        raise InputError(
            f"{folder}: another run is using this folder. Wait for it to end, or choose another "
            "folder with --out. Runs share a folder only as different shards of one config."
        )
    return stored


def _prepare(folder: Path, manifest: Manifest, fresh: bool) -> None:
    if fresh:
        remove_written(folder)
    for path in _store_files(folder):
        if fresh or path.suffix == ".tmp":
            path.unlink()
    manifest.write(folder)
    for part in (ESTIMATES, COUNTS):
        (folder / part).mkdir(exist_ok=True)


def _store_files(folder: Path) -> list[Path]:
    return [
        path
        for part in (ESTIMATES, COUNTS)
        for pattern in (CHUNK_NAME, LEFTOVER_NAME)
        for path in files_like(pattern, folder / part)
    ]


def set_aside(folder: Path, chunk: str) -> None:
    """Hide a damaged chunk from Parquet readers."""
    for part in (ESTIMATES, COUNTS):
        with suppress(FileNotFoundError):  # another shard was first
            (folder / part / chunk).replace(folder / part / f".{chunk}.damaged")
