"""A folder keeps what was stored, and holds one study only."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from study.support import CONFIG, assert_identical, config, contents, estimates, run

from rankstudy.config.grid import NAME, RESERVED
from rankstudy.config.study import load_study
from rankstudy.errors import InputError
from rankstudy.study import chunks, versions
from rankstudy.study.replication import draw_data
from rankstudy.study.store import open_results
from rankstudy.written import writing

FORMAT_1 = Path(__file__).parent / "format-1"


def chunk_files(folder):
    return sorted((folder / "out" / "estimates").glob("part-*"))


def test_open_results_agrees_with_pandas_and_with_the_data(tmp_path, reference):
    run(tmp_path, shard="2/2", models={"ROL": {"model": "rol"}})
    run(tmp_path)
    study, results = load_study(config()), open_results(tmp_path / "out")
    assert (results.name, results.models, results.replications) == ("small", ("MNL", "ROL"), 20)
    for cell, settings in zip(results.cells(), study.cells, strict=True):
        for label, model in cell.models.items():
            rows = reference[(reference.slope == cell.values["slope"]) & (reference.model == label)]
            wide = rows.pivot(index="replication", columns="parameter")
            assert model.parameters == cell.coefficients == ("intercept[1]", "intercept[2]", "w")
            np.testing.assert_equal(model.replications, np.arange(1, 21))
            np.testing.assert_equal(model.estimate, wide["estimate"].to_numpy())
            np.testing.assert_equal(model.se, wide["se"].to_numpy())
            np.testing.assert_equal(model.statistics["bic"], wide["bic"]["w"].to_numpy())
            np.testing.assert_equal(model.true, [0.5, -0.5, cell.values["slope"]])
        counts = np.array([draw_data(study, settings, r).rank_counts() for r in range(1, 21)])
        np.testing.assert_allclose(cell.counts, counts.mean(axis=0))
        np.testing.assert_allclose(cell.counts_mcse, counts.std(axis=0, ddof=1) / np.sqrt(20))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 8}, "`seed` was 7 and is now 8"),
        ({"name": "other"}, "`name`"),
        ({"holdout": 50}, "`holdout`"),
        ({"ratios": [{"numerator": "intercept[1]", "denominator": "w"}]}, "`ratios`"),
        ({"models": {"ROL": {"model": "rol", "depth": 1}}}, "`models.ROL.depth` was not set"),
        (
            {"dgp": CONFIG["dgp"] | {"coefficients": {"intercept": [0.6, -0.5], "w": "$slope"}}},
            "`dgp.coefficients.intercept`",
        ),
    ],
)
def test_a_changed_study_is_refused_by_key_and_nothing_is_touched(tmp_path, change, named):
    run(tmp_path, shard="1/4")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match=named):
        run(tmp_path, **change)
    assert contents(tmp_path / "out") == before


def test_an_edited_case_of_the_grid_is_refused(tmp_path):
    def run_with(kind):
        grid = {"slope": [1], "kind": kind}
        return run(tmp_path, replications=2, grid=grid, models={"Logit": "$kind"})

    run_with({"cases": {"top": {"model": "rol", "depth": 1}}})
    assert run_with({"cases": {"all": {"model": "rol"}}}).computed == 2
    with pytest.raises(InputError, match=r"`grid\.kind\.cases\.top\.depth` was 1"):
        run_with({"cases": {"top": {"model": "rol", "depth": 2}}})


def test_a_grid_value_that_has_come_to_mean_something_else_is_refused(tmp_path):
    run(tmp_path, replications=2)
    with pytest.raises(InputError, match="dgp at slope=1 has changed"):
        run(tmp_path, grid={"slope": {"cases": {"0": 0, "1": 2}}})


def test_no_grid_variable_can_take_the_name_of_a_stored_column():
    schemas = chunks.StoreLayout({}, scored=True).schemas().values()
    assert {name for each in schemas for name in each.names if NAME.fullmatch(name)} <= RESERVED


def test_results_of_other_code_are_not_mixed_in(tmp_path, monkeypatch):
    run(tmp_path, replications=2)
    monkeypatch.setitem(versions.code_versions(), "source", "edited")
    with pytest.raises(InputError, match=r"other code .*source"):
        run(tmp_path)
    assert open_results(tmp_path / "out").missing == ()


def test_every_pattern_of_numerical_source_matches_a_file():
    assert all(any(versions.PACKAGE.glob(pattern)) for pattern in versions.NUMERICAL_SOURCE)


def test_a_changed_report_section_is_taken_up(tmp_path):
    run(tmp_path, replications=2)
    assert run(tmp_path, replications=2, report={"labels": {"slope": "β"}}).computed == 0
    assert open_results(tmp_path / "out").config["report"]["labels"] == {"slope": "β"}


def test_asking_for_less_loses_nothing(tmp_path, reference):
    run(tmp_path)
    run(tmp_path, replications=5, grid={"slope": [1]}, models={"ROL": {"model": "rol"}})
    (cell,) = open_results(tmp_path / "out").cells()
    assert list(cell.models) == ["ROL"]
    assert cell.models["ROL"].estimate.shape == (5, 3)
    assert_identical(estimates(tmp_path), reference)
    with pytest.raises(InputError, match=r"`models\.MNL\.model`"):
        run(tmp_path, models={"MNL": {"model": "rol"}})
    assert run(tmp_path).computed == 0


def test_a_grid_may_go_from_whole_numbers_to_fractions(tmp_path):
    run(tmp_path, replications=2)
    assert run(tmp_path, replications=2, grid={"slope": [0.0, 0.5, 1.0]}).computed == 4
    assert set(estimates(tmp_path).slope) == {0, 0.5, 1}
    assert len({pq.read_schema(path) for path in chunk_files(tmp_path)}) == 1


def test_a_grid_of_text_and_no_grid_at_all(tmp_path):
    dgp = CONFIG["dgp"] | {"coefficients": {"w": 1}}
    run(tmp_path, replications=2, dgp=dgp, grid={})
    assert len(estimates(tmp_path)) == 4
    assert [cell.values for cell in open_results(tmp_path / "out").cells()] == [{}]
    changes = {"dgp": dgp, "models": {"Logit": {"model": "$kind"}}, "replications": 2}
    run(tmp_path, fresh=True, grid={"kind": ["mnl"]}, **changes)
    assert run(tmp_path, grid={"kind": ["rol", "mnl"]}, **changes).computed == 2
    depths = [c.models["Logit"].statistics["depth"] for c in open_results(tmp_path / "out").cells()]
    np.testing.assert_equal(depths, [[2, 2], [1, 1]])


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-20])


def overwrite_an_estimate(path):
    column = pq.read_metadata(path).row_group(0).column(4)
    with path.open("r+b") as file:
        file.seek(column.data_page_offset - 12)
        file.write(b"12345678")


def lose_the_counts(path):
    (path.parents[1] / "counts" / path.name).unlink()


@pytest.mark.parametrize(
    "damage", [cut_short, overwrite_an_estimate, lose_the_counts, lambda path: path.write_text("")]
)
def test_only_a_damaged_chunk_is_redone(tmp_path, reference, damage):
    run(tmp_path, replications=5)
    (first,) = chunk_files(tmp_path)
    run(tmp_path)
    damage(first)
    missing = open_results(tmp_path / "out").missing
    assert "20 of 80 fits are missing." in missing
    assert "slope=0 lacks replications 1–5." in missing
    assert run(tmp_path).computed == 20
    assert_identical(estimates(tmp_path), reference)


def test_frequent_saves_do_not_make_more_files(tmp_path, monkeypatch, reference):
    monkeypatch.setattr(chunks, "SAVE_SECONDS", 0)
    run(tmp_path)
    assert len(chunk_files(tmp_path)) == 1
    assert_identical(estimates(tmp_path), reference)


@pytest.mark.parametrize("writes_that_fit", [3, 4])
def test_a_full_disk_keeps_what_was_stored(tmp_path, monkeypatch, reference, writes_that_fit):
    room = iter(range(writes_that_fit))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(chunks, "SAVE_SECONDS", 0)
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"No space left.*run the same command"):
            run(tmp_path)
    assert 0 < len(estimates(tmp_path)) < len(reference)
    assert open_results(tmp_path / "out").missing
    assert run(tmp_path).reused > 0
    assert_identical(estimates(tmp_path), reference)


def test_starting_afresh_deletes_only_what_rankstudy_wrote(tmp_path, reference):
    out = tmp_path / "out"
    run(tmp_path, seed=8)
    with writing(out, "run") as output:
        output.write("tables/old.md", "stale")
    own = [out / "notes.txt", out / "tables" / "mine.md", out / "estimates" / "_notes.txt"]
    for path in own:
        path.write_text("mine")
    assert run(tmp_path, fresh=True).computed == 80
    assert [path.read_text() for path in own] == ["mine"] * 3
    assert not (out / "tables" / "old.md").exists()
    assert_identical(estimates(tmp_path), reference)


def test_one_shard_cannot_start_afresh(tmp_path):
    with pytest.raises(InputError, match="other shards"):
        run(tmp_path, shard="1/2", fresh=True)


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "estimates/part-0.parquet"])
def test_files_of_others_are_never_overwritten(tmp_path, name, fresh):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text('{"mine": true}')
    with pytest.raises(InputError, match=path.name):
        run(tmp_path, fresh=fresh)
    assert contents(tmp_path / "out") == {path: b'{"mine": true}'}


def test_an_unwritable_folder_is_refused(tmp_path):
    (tmp_path / "out").write_text("a file")
    with pytest.raises(InputError, match="cannot write there"):
        run(tmp_path)


def test_a_folder_without_a_study_and_a_newer_format_are_named(tmp_path):
    with pytest.raises(InputError, match="rankstudy run"):
        open_results(tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        open_results(tmp_path)


def test_a_study_stored_in_format_1_still_opens(tmp_path):
    results = open_results(shutil.copytree(FORMAT_1, tmp_path / "old"))
    stored = pd.read_parquet(FORMAT_1 / "estimates").query("slope == 1 and model == 'ROL'")
    _, cell = results.cells()
    assert (results.name, results.missing, results.grid) == ("small", (), {"slope": (0, 1)})
    np.testing.assert_equal(cell.models["ROL"].estimate.ravel(), stored.estimate.to_numpy())
    np.testing.assert_allclose(cell.counts.sum(), [60, 60, 60])
