from functools import partial
from math import log, sqrt

import pytest
from study.support import has_imported, slow_from, square_unless_marked
from threadpoolctl import threadpool_info

from rankstudy.api import BOOTSTRAP_MODULES
from rankstudy.errors import InputError
from rankstudy.study import parallel, progress
from rankstudy.study.parallel import Job, parallel_map, run_jobs
from rankstudy.study.workers import open_workers


def mapped(function, total, unit, jobs):
    with open_workers(jobs) as workers:
        return parallel_map(function, total, unit, workers)


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_back_in_order(jobs):
    assert mapped(sqrt, 3000, "roots", jobs) == [sqrt(n) for n in range(1, 3001)]


def test_workers_import_ahead_of_their_tasks():
    with open_workers(2) as workers:
        workers.preload(*BOOTSTRAP_MODULES)
        assert all(parallel_map(partial(has_imported, BOOTSTRAP_MODULES[-1]), 8, "tasks", workers))


def test_a_dead_workers_tasks_are_retried_and_a_killer_is_given_up(tmp_path):
    squares = mapped(partial(square_unless_marked, tmp_path / "died"), 30, "squares", 2)
    assert (tmp_path / "died").exists()
    assert squares == [None if n == 7 else n**2 for n in range(1, 31)]


def test_an_exception_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        mapped(partial(log, 2), 5, "logarithms", 2)  # to base 1


def test_a_batch_that_turns_out_slow_hands_the_rest_back(monkeypatch):
    monkeypatch.setattr(parallel, "BATCH_SECONDS", 0.02)
    with open_workers(1) as workers:
        batches = list(run_jobs([Job(partial(slow_from, 95), range(100))], workers))
    assert sorted(n for batch in batches for n in batch.job.numbers) == list(range(100))
    assert max(sum(n >= 95 for n in batch.job.numbers) for batch in batches) == 1


def test_linear_algebra_has_one_thread_in_this_process_too():
    pools = mapped(lambda _: threadpool_info(), 1, "checks", jobs=1)[0]
    assert {pool["num_threads"] for pool in pools} == {1}


@pytest.mark.parametrize("jobs", [0, -1, 10**6])
def test_a_bad_number_of_jobs_is_refused(jobs):
    with pytest.raises(InputError, match="--jobs"):
        mapped(sqrt, 1, "roots", jobs)


def test_without_a_terminal_progress_is_a_few_plain_lines(capsys, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.progress("fits", 1000) as advance:
        for _ in range(1000):
            advance(1)
    out, err = capsys.readouterr()
    assert out == ""
    assert len(err.splitlines()) == 10
    assert err.splitlines()[-1].startswith("fits: 1,000 of 1,000 in ")
    assert "\x1b" not in err
