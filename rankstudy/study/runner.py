"""Run whatever a study's folder still lacks."""

import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rankstudy.data import Ints
from rankstudy.models import kernel_cache
from rankstudy.settings.model import BuiltInModel
from rankstudy.settings.study import Study
from rankstudy.study import user_calls
from rankstudy.study.chunks import CellKey, ChunkWriter, StoreLayout
from rankstudy.study.folder import claim, set_aside
from rankstudy.study.inventory import Inventory, take_inventory
from rankstudy.study.manifest import describe_study
from rankstudy.study.parallel import Job, run_jobs
from rankstudy.study.processes import ATTEMPTS
from rankstudy.study.progress import Advance, progress
from rankstudy.study.records import pack
from rankstudy.study.replication import Recipe
from rankstudy.study.shards import Shard, read_shard, shard_numbers
from rankstudy.study.user_source import Function, read_functions
from rankstudy.study.workers import OtherProcesses, Workers, open_workers
from rankstudy.wording import say


@dataclass(frozen=True)
class Run:
    computed: int  # fits
    reused: int  # fits of this shard that were stored already


class Work(NamedTuple):
    """Replications of one cell that lack the same models."""

    cell: CellKey
    recipe: Recipe
    replications: Ints

    @property
    def fits(self) -> int:
        return len(self.replications) * len(self.recipe.models)


def run_study(
    study: Study,
    out: Path,
    jobs: int | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Run:
    """Ctrl-C and SIGTERM save what is done and raise KeyboardInterrupt."""
    part = read_shard(shard, fresh)
    functions = read_functions(study)
    with _stoppable(), open_workers(jobs, scheduler) as workers:
        user_calls.check_functions(study, functions)
        if isinstance(workers, OtherProcesses):
            user_calls.release()  # each worker loads users' code for itself
        with claim(out, describe_study(study, functions, part.of), part, fresh) as manifest:
            inventory = take_inventory(out, manifest.layout)
            for chunk in inventory.damaged:
                say(f"{chunk} is damaged. Its fits will be redone.")
                set_aside(out, chunk)
            work, reused = missing_work(study, functions, manifest.layout, inventory, part)
            total = sum(each.fits for each in work)
            say(f"{study.name}: {total:,} fits to do" + (f", {reused:,} stored" if reused else ""))
            if work:
                _compute(work, workers, ChunkWriter(out, manifest.layout), scheduler is None)
    return Run(total, reused)


def missing_work(
    study: Study,
    functions: Mapping[str, Function],
    layout: StoreLayout,
    inventory: Inventory,
    shard: Shard,
) -> tuple[list[Work], int]:
    """The shard's missing fits, and how many it has."""
    work, reused = [], 0
    for position, cell in enumerate(study.cells):
        key, labels = layout.key(cell.values), list(cell.models)
        mine = shard_numbers(position, study.replications, shard.of) == shard.number
        stored = inventory.stored(key, labels, study.replications)
        reused += int(stored[:, mine].sum())
        left = np.flatnonzero(mine & ~stored.all(axis=0))
        while len(left):
            pattern = stored[:, left[0]]
            alike = (pattern == stored[:, left].T).all(axis=1)
            lacking = [label for label, has in zip(labels, pattern, strict=True) if not has]
            recipe = Recipe.of(study, cell, functions).only(lacking)
            work.append(Work(key, recipe, left[alike] + 1))
            left = left[~alike]
    return work, reused


def _compute(work: Sequence[Work], workers: Workers, writer: ChunkWriter, is_local: bool) -> None:
    models = (model for each in work for model in each.recipe.models.values())
    needs_kernels = any(isinstance(model, BuiltInModel) for model in models)
    if cold := is_local and needs_kernels and kernel_cache.is_cold():
        kernel_cache.announce()
    try:
        with progress("fits", sum(each.fits for each in work)) as advance:
            while work:
                work = _one_pass(work, workers, writer, advance, cold)
    finally:
        writer.save()


def _one_pass(
    work: Sequence[Work], workers: Workers, writer: ChunkWriter, advance: Advance, cold: bool
) -> list[Work]:
    """Returns, model by model, the replications that kept killing workers: one may be to blame."""
    by_recipe: dict[object, Work] = {each.recipe: each for each in work}
    jobs = [Job(each.recipe, each.replications) for each in work]
    suspects = []
    with closing(run_jobs(jobs, workers, first_alone=cold)) as batches:
        for job, records, seconds in batches:
            cell, recipe, _ = by_recipe[job.function]
            numbers = np.asarray(job.numbers)
            if records is None and len(recipe.models) > 1:
                suspects += [Work(cell, recipe.only([label]), numbers) for label in recipe.models]
                continue
            if records is None:
                message = f"its worker died {ATTEMPTS} times, perhaps for lack of memory"
                records = pack(recipe.failures(int(numbers[0]), message))
            writer.add(cell, records, seconds)
            advance(len(numbers) * len(recipe.models))
    return suspects


@contextmanager
def _stoppable() -> Iterator[None]:
    """Queues stop a job with SIGTERM, which is treated like Ctrl-C."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler) if in_main_thread else None
    try:
        yield
    finally:
        user_calls.release()
        if previous is not None:
            signal.signal(signal.SIGTERM, previous)
