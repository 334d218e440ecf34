"""Runs in processes of their own, stopped by real signals."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from study.support import (
    assert_identical,
    estimates,
    has_chunks,
    kill_group,
    run,
    save,
    start,
    wait_until,
)

from rankstudy.config.study import load_study
from rankstudy.errors import InputError
from rankstudy.study.folder import claim
from rankstudy.study.manifest import describe_study
from rankstudy.study.shards import Shard
from rankstudy.study.store import open_results

ENDLESS = 1_000_000

# Forking from a warm process puts every kill inside the run rather than inside the imports.
KILL_AT_RANDOM = """
import os, random, signal, time
from pathlib import Path
import pandas as pd
from rankstudy.config.study import load_study
from rankstudy.study import chunks, parallel, runner

chunks.SAVE_SECONDS, chunks.MAX_ROWS, parallel.BATCH_SECONDS = 0, 500, 0.005
runner.run_study(load_study(Path("study.yaml"), replications=1), Path("warm"), 1)
study, delays = load_study(Path("study.yaml")), random.Random(1)
for _ in range(20):
    if not (child := os.fork()):
        runner.run_study(study, Path("out"), 1)
        os._exit(0)
    time.sleep(delays.uniform(0, 0.3))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    for path in Path("out/estimates").glob("part-*"):
        assert chunks.pq.read_metadata(path).num_rows
"""


@contextmanager
def running(folder, **how):
    """An endless run that has stored something."""
    save(folder, replications=ENDLESS)
    process = start(folder, **how)
    try:
        wait_until(lambda: has_chunks(folder) or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        yield process
    finally:
        kill_group(process)
        process.wait()
        process.stderr.close()


def assert_resumes(folder, reference):
    assert open_results(folder / "out").missing
    assert run(folder).reused > 0
    first_twenty = estimates(folder).query("replication <= 20").reset_index(drop=True)
    assert_identical(first_twenty, reference)


def test_a_run_killed_at_twenty_random_moments(tmp_path, tmp_path_factory):
    save(tmp_path, replications=ENDLESS // 10)
    subprocess.run([sys.executable, "-c", KILL_AT_RANDOM], cwd=tmp_path, check=True)
    replications = int(estimates(tmp_path).replication.max()) + 1
    assert run(tmp_path, replications=replications).reused > 0
    unbroken = tmp_path_factory.mktemp("unbroken")
    run(unbroken, replications=replications)
    assert_identical(estimates(tmp_path), estimates(unbroken))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_every_process_stops_the_run_quietly(tmp_path, reference, stop):
    with running(tmp_path, jobs=2) as process:
        os.killpg(process.pid, stop)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert set(estimates(tmp_path).status) == {"converged"}
    assert_resumes(tmp_path, reference)


def test_workers_do_not_outlive_a_killed_parent(tmp_path, reference):
    with running(tmp_path, jobs=2) as process:
        process.kill()
        process.communicate(timeout=30)  # standard error closes when its last holder has ended
    assert_resumes(tmp_path, reference)


def test_only_other_shards_of_the_same_config_may_share_a_folder(tmp_path):
    shard = Shard(1, 3)
    manifest = describe_study(load_study(save(tmp_path)), {}, shard.of)
    with claim(tmp_path / "out", manifest, shard, fresh=False):
        for how in ({}, {"fresh": True}, {"shard": "1/3"}, {"shard": "2/4"}):
            with pytest.raises(InputError, match="another run is using this folder"):
                run(tmp_path, **how)
        with pytest.raises(InputError, match="another run is using this folder"):
            run(tmp_path, shard="2/3", replications=21)
        assert run(tmp_path, shard="2/3").computed == 26


def test_runs_that_start_together_store_no_row_twice(tmp_path, reference):
    save(tmp_path)
    processes = [start(tmp_path, shard=shard) for shard in ("1/2", "2/2", "2/2")]
    for process in processes:
        _, errors = process.communicate(timeout=120)
        assert process.returncode == 0 or "another run is using this folder" in errors
    assert_identical(estimates(tmp_path), reference)
