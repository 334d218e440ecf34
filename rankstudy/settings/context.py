"""What validators may know about the config beyond their own keys."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Context:
    folder: Path = Path()  # what paths are relative to
    files: dict[Hashable, Any] = field(default_factory=dict)  # read once for all grid cells
