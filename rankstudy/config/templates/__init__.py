"""Commented configs to start from."""

from importlib.resources import files
from pathlib import Path

from rankstudy.errors import InputError
from rankstudy.settings.base import suggest

TEMPLATES = ("study", "grid", "analysis", "ordered")


def write_template(name: str = "study", folder: Path = Path()) -> Path:
    """Write `<name>.yaml`, unless there is one already."""
    if name not in TEMPLATES:
        raise InputError(f"there is no template '{name}'. {suggest(name, TEMPLATES)}")
    path = folder / f"{name}.yaml"
    content = (files(__name__) / path.name).read_bytes()
    try:
        with path.open("xb") as stream:
            stream.write(content)
    except FileExistsError:
        raise InputError(f"{path} exists already. Rename it, or use another folder.") from None
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}. Use a folder you can write to.") from None
    return path
