"""A name that is safe as a folder's on any system."""

import re
from typing import Annotated

from pydantic import AfterValidator

from rankstudy.settings.base import Label

MAX_LENGTH = 60  # at four bytes a character, still within what file systems allow
_SAFE = re.compile(r"\w[\w .,+=()-]*(?<![ .])")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def _safe(name: str) -> str:
    if len(name) > MAX_LENGTH or not _SAFE.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise ValueError(
            f"'{name[: 2 * MAX_LENGTH]}' cannot name a results folder. Give a `name` of up to "
            f"{MAX_LENGTH} letters, digits, spaces and hyphens, such as my-study"
        )
    return name


FolderName = Annotated[Label, AfterValidator(_safe)]
