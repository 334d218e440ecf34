"""Small studies, and ways to look at their stores."""

import copy
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import yaml

from rankstudy.config.study import load_study
from rankstudy.study.runner import run_study

KEYS = ["slope", "replication", "model", "parameter"]
CONFIG = {
    "name": "small",
    "seed": 7,
    "replications": 20,
    "dgp": {
        "individuals": 60,
        "alternatives": 3,
        "covariates": {"w": {"distribution": "normal", "mean": [0, 0, 0], "sd": [1, 1, 1]}},
        "coefficients": {"intercept": [0.5, -0.5], "w": "$slope"},
    },
    "grid": {"slope": [0, 1]},
    "models": {"MNL": {"model": "mnl"}, "ROL": {"model": "rol"}},
}


def config(**changes):
    return copy.deepcopy(CONFIG) | changes


def save(folder, **changes):
    path = Path(folder) / "study.yaml"
    path.write_text(yaml.safe_dump(config(**changes), sort_keys=False))
    return path


def run(folder, jobs=1, shard=None, scheduler=None, fresh=False, **changes):
    """Run the small study, with some keys changed, into `folder`/out."""
    study = load_study(save(folder, **changes))
    return run_study(study, folder / "out", jobs, shard, scheduler, fresh)


def estimates(folder):
    frame = pd.read_parquet(folder / "out" / "estimates")
    if frame.empty:
        return frame
    keys = [key for key in KEYS if key in frame]
    assert not frame.duplicated(keys).any()
    return frame.sort_values(keys).reset_index(drop=True)


def assert_identical(left, right):
    pd.testing.assert_frame_equal(left, right, check_exact=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(folder, jobs=1, shard=None):
    """Run the study saved in `folder` in a process group of its own, saving often."""
    script = f"""
import signal
from contextlib import suppress
from pathlib import Path
from rankstudy.config.study import load_study
from rankstudy.study import chunks, runner
chunks.SAVE_SECONDS = 0.05
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it in background jobs
try:
    runner.run_study(load_study(Path("study.yaml")), Path("out"), {jobs}, {shard!r})
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    command = [sys.executable, "-c", script]
    return subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def has_chunks(folder):
    return any((folder / "out" / "estimates").glob("part-*"))


def square_unless_marked(marker, number):
    """Number 5 kills its worker once, and number 7 every time."""
    if number == 7 or (number == 5 and not marker.exists()):
        if number == 5:
            marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number**2


def slow_from(first_slow, numbers):
    for number in numbers:
        time.sleep(0.05 * (number >= first_slow))
    return os.getpid()


def has_imported(module, _task):
    return module in sys.modules
