"""Intercepts are finite only if every group of alternatives both wins and loses somewhere."""

import numpy as np

from rankstudy.data import Flags, Rankings
from rankstudy.wording import listing

MAX_NAMES = 6


def explain_unbeaten(data: Rankings, depth: int | None) -> str | None:
    """Name the smallest group that never loses to the rest, or never beats it."""
    from scipy.sparse.csgraph import connected_components

    beats = _who_beats_whom(data, depth or data.depth)
    count, group_of = connected_components(beats, connection="strong")
    if count == 1:
        return None
    faults = []
    for group in (group_of == label for label in range(count)):
        wins, loses = beats[group][:, ~group].any(), beats[~group][:, group].any()
        if not (wins and loses):
            verdict = "ranked below" if wins else "ranked above" if loses else "compared with"
            faults.append((int(group.sum()), verdict != "ranked below", verdict, group))
    size, _, verdict, group = min(faults, key=lambda fault: fault[:2])
    names = [name for name, member in zip(data.alternatives, group, strict=True) if member]
    listed = listing((f"'{name}'" for name in names), MAX_NAMES)
    within = f" within the top {depth}" if depth and depth < data.depth else ""
    return (
        f"{listed} {'is' if size == 1 else 'are'} never {verdict} any other alternative{within}, "
        f"so the intercepts have no finite estimate (separation). "
        f"Leave {'it' if size == 1 else 'them'} out of the data, or drop the intercept."
    )


def _who_beats_whom(data: Rankings, depth: int) -> Flags:
    beats = np.zeros((len(data.alternatives),) * 2, np.bool_)
    for gap in range(1, data.largest_task):
        same_task = data.task_of_row[gap:] == data.task_of_row[:-gap]
        better = data.rank[:-gap]
        counts = same_task & (better < data.rank[gap:]) & (better <= depth)
        beats[data.alternative[:-gap][counts], data.alternative[gap:][counts]] = True
    return beats
