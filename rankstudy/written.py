"""A record of the files that rankstudy wrote in a folder, so that it never deletes any others."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rankstudy.errors import InputError

RECORD_PREFIX = ".written-by-"


@dataclass(frozen=True)
class Output:
    """One command's files in a folder."""

    folder: Path
    record: Path
    names: set[str] = field(default_factory=set)

    def write(self, name: str, content: str | bytes) -> None:
        """`name` is relative to the folder, such as `tables/estimates.md`."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Recorded first, so that a stop at any moment leaves no file unaccounted for.
        with self.record.open("a", encoding="utf-8") as record:
            record.write(f"{name}\n")
        self.names.add(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def writing(folder: Path, command: str) -> Iterator[Output]:
    """Write a command's files, then remove those that it wrote last time but not now."""
    output = Output(folder, folder / f"{RECORD_PREFIX}{command}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield output
        others = [record for record in _records(folder) if record != output.record]
        in_use = output.names.union(*map(_listed, others))
        _remove(folder, _listed(output.record) - in_use)
        listing = "".join(f"{name}\n" for name in sorted(output.names))
        output.record.write_text(listing, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot write ({error.strerror}). "
            "Close the file if it is open, free some space, or choose another folder."
        ) from error


def written_names(folder: Path) -> set[str]:
    """What any command has recorded in this folder."""
    return set().union(*map(_listed, _records(folder)))


def remove_written(folder: Path) -> None:
    """Remove every recorded file, and the records."""
    _remove(folder, written_names(folder) | {record.name for record in _records(folder)})


def _records(folder: Path) -> list[Path]:
    return list(folder.glob(f"{RECORD_PREFIX}*"))


def _listed(record: Path) -> set[str]:
    if not record.exists():
        return set()
    return set(record.read_text(encoding="utf-8", errors="replace").splitlines())


def _remove(folder: Path, names: set[str]) -> None:
    root = folder.resolve()
    for name in names:
        path = folder / name
        # A record can be edited or come from elsewhere, so it has no say outside its folder.
        if path.is_file() and (parent := path.parent.resolve()).is_relative_to(root):
            path.unlink(missing_ok=True)
            if parent != root and not any(parent.iterdir()):
                parent.rmdir()
