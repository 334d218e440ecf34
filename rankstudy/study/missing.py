"""What a partial run lacks, in words."""

import numpy as np

from rankstudy.data import Flags, Ints
from rankstudy.study.inventory import Inventory
from rankstudy.study.manifest import Manifest, cell_name
from rankstudy.study.shards import shard_numbers

MAX_CELLS_NAMED = 5
MAX_RANGES = 8


def describe_missing(manifest: Manifest, inventory: Inventory) -> tuple[str, ...]:
    wanted = manifest.replications
    fits, cells = 0, []
    shards: set[int] = set()
    for position, cell in enumerate(manifest.cells):
        lacking = ~inventory.stored(manifest.layout.key(cell.values), manifest.models, wanted)
        if lacking.any():
            fits += int(lacking.sum())
            owners = shard_numbers(position, wanted, manifest.shards)[lacking.any(axis=0)]
            shards.update(np.unique(owners).tolist())
            cells.append(
                f"{cell_name(cell.values) or 'The study'} lacks {_gap(manifest, lacking)}."
            )
    if not fits:
        return ()
    total = wanted * len(manifest.cells) * len(manifest.models)
    lines = [f"{fits:,} of {total:,} fits are missing."]
    if manifest.shards > 1:
        unfinished = _numbered("shard", np.array(sorted(shards)))
        lines.append(f"Not finished: {unfinished} of {manifest.shards}.")
    lines += [f"estimates/{chunk} is damaged." for chunk in inventory.damaged[:MAX_CELLS_NAMED]]
    lines += cells[:MAX_CELLS_NAMED]
    if len(cells) > MAX_CELLS_NAMED:
        lines.append(f"In all, {len(cells):,} of {len(manifest.cells):,} cells are incomplete.")
    return tuple(lines)


def _gap(manifest: Manifest, lacking: Flags) -> str:
    replications = _numbered("replication", np.flatnonzero(lacking.any(axis=0)) + 1)
    models = [label for label, row in zip(manifest.models, lacking, strict=True) if row.any()]
    if len(models) == len(manifest.models):
        return replications
    return f"{replications} of {', '.join(models)}"


def _numbered(noun: str, numbers: Ints) -> str:
    """Such as `shards 2, 5–9`."""
    ends = np.flatnonzero(np.diff(numbers) > 1)
    runs = zip(numbers[np.r_[0, ends + 1]], numbers[np.r_[ends, -1]][:MAX_RANGES], strict=False)
    listed = ", ".join(f"{first}–{last}" if last > first else f"{first}" for first, last in runs)
    more = f", … ({len(numbers):,} in all)" if len(ends) >= MAX_RANGES else ""
    return f"{noun}{'s' if len(numbers) > 1 else ''} {listed}{more}"
