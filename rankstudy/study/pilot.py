"""A dry run: what a study would do, and its time and disk as judged from a short pilot."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from rankstudy.estimation.result import Status
from rankstudy.models import kernel_cache
from rankstudy.settings.study import Study
from rankstudy.study import user_calls
from rankstudy.study.folder import agreed_manifest
from rankstudy.study.inventory import Inventory, take_inventory
from rankstudy.study.manifest import cell_name, describe_study
from rankstudy.study.parallel import Job
from rankstudy.study.progress import duration
from rankstudy.study.records import Records
from rankstudy.study.runner import Work, missing_work
from rankstudy.study.shards import read_shard
from rankstudy.study.user_source import read_functions
from rankstudy.study.workers import one_blas_thread, worker_count

PILOT_SECONDS = 2
PILOT_CELLS = 40
MAX_CELLS_LISTED = 100


@dataclass(frozen=True)
class Pilot:
    fits: int = 0
    seconds: float = 0  # for all the work, on one core
    size: float = 0  # of all the work on disk, in bytes
    failures: tuple[str, ...] = ()  # the first of each model that failed


@dataclass(frozen=True)
class DryRun:
    study: Study
    to_do: int  # fits
    stored: int
    workers: int
    pilot: Pilot

    def __str__(self) -> str:
        study, pilot = self.study, self.pilot
        left_out = f" ({study.cells_left_out:,} left out)" if study.cells_left_out else ""
        lines = [f"Study         {study.name}", f"Cells         {len(study.cells):,}{left_out}"]
        listed = study.cells[:MAX_CELLS_LISTED] if study.grid else ()
        lines += [f"  {cell_name(cell.values)}" for cell in listed]
        if len(study.cells) > MAX_CELLS_LISTED:
            lines.append(f"  and {len(study.cells) - MAX_CELLS_LISTED:,} more")
        lines += [
            f"Models        {', '.join(study.cells[0].models)}",
            f"Replications  {study.replications:,} per cell",
            f"Fits          {self.to_do:,} to do, {self.stored:,} stored",
        ]
        if self.to_do:
            shared = f", {duration(pilot.seconds / self.workers)} on {self.workers}"
            time = f"{duration(pilot.seconds)} on one core{shared if self.workers > 1 else ''}"
            lines += [
                f"Time          about {time}, before start-up and the report",
                f"Disk          about {max(pilot.size / 1e6, 0.1):,.1f} MB",
                f"Pilot         {pilot.fits:,} fits, not stored",
                *(f"  {failure}" for failure in pilot.failures),
            ]
        return "\n".join(lines)


def dry_run(
    study: Study, out: Path, jobs: int | None = None, shard: str | None = None, fresh: bool = False
) -> DryRun:
    """Refuses what the run would refuse, and writes nothing."""
    part, workers = read_shard(shard, fresh), worker_count(jobs)
    functions = read_functions(study)
    layout = agreed_manifest(out, describe_study(study, functions, part.of), fresh).layout
    inventory = Inventory() if fresh else take_inventory(out, layout)
    work, stored = missing_work(study, functions, layout, inventory, part)
    try:
        user_calls.check_functions(study, functions)
        with one_blas_thread():
            pilot = _pilot(work) if work else Pilot()
    finally:
        user_calls.release()
    return DryRun(study, sum(each.fits for each in work), stored, workers, pilot)


def _pilot(work: Sequence[Work]) -> Pilot:
    """Time a random sample of the cells, and scale up."""
    sample = random.Random(0).sample(work, min(len(work), PILOT_CELLS))
    kernel_cache.announce()
    sample[0].recipe([1])  # imports and compiles
    started, fits, covered, seconds, size = perf_counter(), 0, 0, 0.0, 0.0
    failures: dict[str, str] = {}
    for each in sample:
        _, records, took = Job(each.recipe, each.replications).run_for(PILOT_SECONDS / len(sample))
        done = len(records.estimates.sizes)
        fits, covered = fits + done, covered + each.fits
        seconds += took * each.fits / done
        size += _bytes(records) * each.fits / done
        failures = dict(_failures(records)) | failures
        if perf_counter() - started > 5 * PILOT_SECONDS:
            break
    scale = sum(each.fits for each in work) / covered
    return Pilot(fits, seconds * scale, size * scale, tuple(failures.values()))


def _bytes(records: Records) -> float:
    """Estimates, errors and statistics do not compress; the other columns take about a byte."""
    columns = records.estimates
    return 21 * columns.sizes.sum() + 10 * len(columns.per_record) * len(columns.sizes)


def _failures(records: Records) -> Iterator[tuple[str, str]]:
    columns = (records.estimates.per_record[name] for name in ("model", "status", "message"))
    for model, status, message in zip(*columns, strict=True):
        if not Status(str(status)).succeeded:
            yield str(model), f"{model} had a failed fit ({status}): {message}"
