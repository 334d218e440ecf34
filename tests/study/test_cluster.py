"""A real Dask scheduler and workers, as processes on the loopback address."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from study.support import assert_identical, estimates, kill_group, run, wait_until

from rankstudy.errors import InputError
from rankstudy.study import versions

pytest.importorskip("distributed")

# Holds its worker in the middle of a batch until the test lets go.
HELD = """
import os, time
from pathlib import Path

def fit(data, rng, gate):
    if not Path(gate, "open").exists():
        Path(gate, f"holds-{os.getppid()}").touch()
    while not Path(gate, "open").exists():
        time.sleep(0.02)
    return {"w": data.w.mean() + rng.random()}
"""


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._dask(
            "scheduler", "--port", "0", "--scheduler-file", str(file), "--no-jupyter"
        )
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start_worker(self, *options):
        return self._dask("worker", self.address, "--nthreads", "1", *options)

    def _dask(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        process = subprocess.Popen(
            command, cwd=self.folder, stderr=subprocess.DEVNULL, start_new_session=True
        )
        self.callback(process.wait)
        self.callback(kill_group, process)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start_scheduler()
        cluster.start_worker()
        yield cluster


def held_model(folder):
    (folder / "held.py").write_text(HELD)
    return {"Held": {"model": "held.py:fit", "options": {"gate": str(folder)}}}


def test_dask_gives_the_same_estimates(tmp_path, cluster, reference):
    run(tmp_path, scheduler=cluster.address)
    assert_identical(estimates(tmp_path), reference)


def test_a_worker_is_killed_mid_run_and_none_can_see_the_users_file(tmp_path, cluster):
    models = held_model(tmp_path) | {"ROL": {"model": "rol"}}
    with ThreadPoolExecutor() as threads:
        running = threads.submit(run, tmp_path, scheduler=cluster.address, models=models)
        try:
            wait_until(lambda: any(tmp_path.glob("holds-*")) or running.done())
            (tmp_path / "held.py").unlink()
            victim = cluster.start_worker("--no-nanny")
            wait_until((tmp_path / f"holds-{victim.pid}").exists)
            victim.kill()
        finally:
            (tmp_path / "open").touch()
        assert running.result().computed == 80
    on_dask = estimates(tmp_path)
    held_model(tmp_path)
    run(tmp_path, fresh=True, models=models)
    assert set(on_dask.status) == {"converged"}
    assert_identical(on_dask, estimates(tmp_path))


def test_a_worker_with_other_code_is_refused(tmp_path, cluster, monkeypatch):
    monkeypatch.setitem(versions.code_versions(), "numpy", "0.1")
    with pytest.raises(InputError, match=r"worker has other code .*numpy 0\.1"):
        run(tmp_path, scheduler=cluster.address)
    assert estimates(tmp_path).empty


def test_a_lost_scheduler_ends_the_run(tmp_path):
    with Cluster(tmp_path) as cluster, ThreadPoolExecutor() as threads:
        cluster.start_scheduler()
        running = threads.submit(run, tmp_path, scheduler=cluster.address)
        wait_until(lambda: (tmp_path / "out" / "manifest.json").exists() or running.done())
        cluster.scheduler.kill()
        with pytest.raises(ConnectionError, match="lost the scheduler"):
            running.result(timeout=60)


def test_an_unreachable_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("rankstudy.study.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "tcp://127.0.0.1:port", ""):
            with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
                run(tmp_path, scheduler=address)
    assert not (tmp_path / "out").exists()
