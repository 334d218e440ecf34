"""From the `path` of a config to a file on this machine."""

import hashlib
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from rankstudy.errors import InputError
from rankstudy.settings.source import DataSource, is_address


def locate(source: DataSource, folder: Path) -> tuple[Path, str]:
    """The file, and what to call it in messages."""
    if source.path is None:
        raise InputError("No data file is named. Add `path` under `data`, or pass `--data FILE`.")
    if source.sha256 and is_address(source.path):
        return _download(source.path, source.sha256.lower()), source.path
    path = folder / Path(source.path).expanduser()
    if source.sha256 and path.is_file():
        with path.open("rb") as stream:
            found = hashlib.file_digest(stream, "sha256").hexdigest()
        if found != source.sha256.lower():
            raise InputError(
                f"{path}: the file's SHA-256 is {found}, not the config's. "
                "Restore the file, or correct `sha256`."
            )
    return path, source.path if path.is_file() else str(path)  # reports may be published


def _download(address: str, sha256: str) -> Path:
    import pooch

    try:
        name = sha256 + PurePosixPath(urlsplit(address).path).suffix
        return Path(pooch.retrieve(address, f"sha256:{sha256}", name, pooch.os_cache("rankstudy")))
    except OSError as error:
        raise InputError(
            f"{address}: the download failed ({error}). "
            "Check the address, or fetch the file yourself and pass `--data FILE`."
        ) from None
    except ValueError as error:
        raise InputError(f"{address}: {error} Check `path` and `sha256`.") from None
