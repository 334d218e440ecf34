import os
import subprocess
import sys

import pandas as pd
import pytest

from rankstudy import api, cli

STUDY = """\
replications: 4
dgp:
  individuals: 200
  alternatives: [tea, coffee, water]
  covariates: {w: {distribution: normal, per: alternative}}
  coefficients: {intercept: [0.5, -0.5], w: $slope}
grid: {slope: [0.5, 1]}
models: {ROL: {model: rol}}
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "study.yaml").write_text(STUDY)

    def run(*arguments, status=0, python=(), **environment):
        done = subprocess.run(
            [sys.executable, *python, "-m", "rankstudy", *arguments],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | environment,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def test_run_then_check(command, tmp_path):
    done = command("run", "study.yaml", "--jobs", "1", "--no-figures", PYTHONIOENCODING="ascii")
    assert "fits" in done.stderr and "report.html" in done.stdout
    command("check", "study.yaml", "--jobs", "1")
    path = tmp_path / "results" / "study" / "summary.csv"
    summary = pd.read_csv(path)
    summary.loc[2, "rmse"] += 0.01
    summary.to_csv(path, index=False)
    (difference,) = command("check", "study.yaml", "--jobs", "1", status=1).stdout.splitlines()
    assert all(word in difference for word in ("summary.csv", "ROL", "rmse"))


def test_simulate_prints_the_base_and_overwrites_nothing(command, tmp_path):
    arguments = ("simulate", "study.yaml", "--cell", "slope=1", "--out", "one.csv")
    assert "base: water" in command(*arguments).stdout
    before = (tmp_path / "one.csv").read_text()
    assert before.startswith("id,alt,rank,w\n")
    assert "other data" in command(*arguments, "--replication", "2", status=2).stderr
    assert (tmp_path / "one.csv").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", "study.yaml", "--shard", "4/3"], "4/3"),
        (["run", "study.yaml", "--jobs", "0"], "--jobs"),
        (["run", "study.yaml", "--out", "study.yaml/inside"], "cannot write"),
        (["report", "."], "manifest.json"),
        (["simulate", "study.yaml", "--out", "x.csv"], "--cell slope=0.5"),
        (["fit", "study.yaml"], "study.yaml"),
        (["init"], "exists already"),
    ],
)
def test_bad_input_has_status_2(command, arguments, message):
    assert message in command(*arguments, status=2).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["run", "wrong.yaml"], ["fit", "wrong.yaml"]])
def test_quick_answers_import_nothing_heavy(command, tmp_path, arguments):
    (tmp_path / "wrong.yaml").write_text(STUDY.replace("model: rol", "model: rol, dept: 2"))
    status = 0 if arguments == ["--help"] else 2
    imports = command(*arguments, status=status, python=["-X", "importtime"]).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "scipy", "pandas", "matplotlib"}


@pytest.mark.parametrize("name", ["run", "fit", "diagnose"])
def test_only_a_stopped_study_is_said_to_resume(name, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "read_study", interrupt)
    monkeypatch.setattr(api, "read_analysis", interrupt)
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr(sys, "argv", ["rankstudy", name, "config.yaml"])
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    said = capsys.readouterr().err
    assert "Stopped." in said and ("resumes" in said) == (name == "run")


def test_it_runs_where_no_cache_can_be_written(command, tmp_path):
    """Below a file, not even root can write."""
    nowhere = str(tmp_path / "study.yaml" / "cache")
    only_ours = "UserProvidedCacheLocator"  # as if the package's own folder were read-only
    (tmp_path / "levels.csv").write_text("y,x\n" + "1,0\n2,1\n3,1\n1,1\n3,0\n2,0\n" * 5)
    (tmp_path / "fit.yaml").write_text(
        "data: {path: levels.csv, outcome: y}\nterms: [x]\nmodels: {A: {model: ordered_logit}}"
    )
    command("fit", "fit.yaml", NUMBA_CACHE_DIR=nowhere, NUMBA_CACHE_LOCATOR_CLASSES=only_ours)
    assert list(pd.read_csv(tmp_path / "results" / "fit" / "models.csv")["status"]) == ["converged"]
