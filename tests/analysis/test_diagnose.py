import json
from dataclasses import replace
from io import StringIO
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from scipy.stats import kstest

from rankstudy import diagnose
from rankstudy.analysis import depths, verdict
from rankstudy.analysis.bootstrap import Samples, Statistic
from rankstudy.data import People
from rankstudy.errors import InputError
from rankstudy.estimation.fitter import Fitter
from rankstudy.report import style
from rankstudy.report.analysis import print_diagnosis, write_diagnosis
from rankstudy.report.analysis.depth_plot import depth_plots
from rankstudy.settings.ranked_dgp import RankedDGP
from rankstudy.simulation.ranked import simulate

DATA = Path(__file__).parents[1] / "data"
QUICK = {"samples": 19, "jobs": 1}


@pytest.mark.parametrize("kind", ["ability", "taste"])
def test_the_verdict_is_the_truth(config, kind, tmp_path):
    result = diagnose(config(), DATA / f"{kind}.csv", samples=39, jobs=1)
    assert result.verdict == kind
    assert (result.tested, result.headline) == (("ability", "taste"), f"Verdict: {kind}.")
    assert result.random == {"w": "normal"}
    loglik = result.models.set_index("model")["loglik"]
    assert loglik["Mixed LCROL"] >= loglik.max() - 2e-3
    assert result.agreeing_ranks < 3

    write_diagnosis(result, tmp_path)
    record = json.loads((tmp_path / "diagnosis.json").read_text())
    assert record["verdict"] == kind
    assert record["tests"][kind]["p_value"] == 1 / 40
    assert record["tests"][kind]["power"] is None
    (silent,) = (test for test in result.tests if test.kind != kind)
    assert silent.power >= verdict.ENOUGH_POWER
    assert (tmp_path / "figures" / "ranks-to-trust.pdf").exists()


def test_without_a_varying_term_only_ability_is_tested(answers, config, tmp_path, capsys):
    result = diagnose(config(terms=["intercept", "x1"]), answers, **QUICK)
    assert [(test.null, test.alternative) for test in result.tests] == [("ROL", "LCROL")]
    assert "taste were not tested" in result.cautions[0] and "--samples" in result.cautions[0]
    said = capsys.readouterr()
    steps = ["Fitting the ROL (1", "Fitting the LCROL (2", "Testing ability", "bootstrap samples"]
    assert sorted(steps, key=said.err.index) == steps and not said.out

    write_diagnosis(replace(result, verdict="neither"), tmp_path)
    record = json.loads((tmp_path / "diagnosis.json").read_text())
    assert (record["verdict"], record["tested"]) == ("neither", ["ability"])
    assert "neither" not in record["headline"] and "taste was not tested" in record["headline"]
    assert record["headline"] in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "not tested" in replace(result, verdict="ability").headline


def test_long_titles_stay_inside_the_figure_and_apart(answers, config, monkeypatch):
    term = "region_of_residence"
    renamed = answers.assign(alt="Wärmepumpe WWW " + answers["alt"].astype(str))
    renamed[term] = renamed["x1"]
    result = diagnose(config(terms=["intercept", term], base=None), renamed, **QUICK)
    seen, render = [], style.render
    monkeypatch.setattr(style, "render", lambda f, *rest: seen.append(f) or render(f, *rest))
    depth_plots(result)
    titles = [axes.title for axes in seen[0].axes]
    assert f"{term}\n[Wärmepumpe WWW 1]" in [title.get_text() for title in titles]
    boxes = [title.get_window_extent() for title in titles]
    assert all(0 <= box.x0 < box.x1 <= seen[0].bbox.x1 for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_weights_are_copies_whatever_the_number_of_jobs(answers, config):
    few = answers.query("id <= 100")
    weighted = config(data={"weight": "n"}, terms=["intercept", "x1"])
    first = diagnose(weighted, few.assign(n=2), samples=19, jobs=2)
    copies = pd.concat([few.assign(id=2 * few["id"] + copy) for copy in (0, 1)])
    second = diagnose(config(terms=["intercept", "x1"]), copies.sort_values("id"), **QUICK)
    columns = ["statistic", "p_value", "power"]
    pd.testing.assert_frame_equal(first.test_table[columns], second.test_table[columns], atol=1e-3)


def test_a_small_sample_gets_a_caution_with_its_power(answers, config):
    result = diagnose(config(terms=["intercept", "x1"]), answers.query("id <= 60"), **QUICK)
    weak = [test for test in result.tests if test.power < verdict.ENOUGH_POWER]
    assert weak
    assert any(f"about {weak[0].power:.0%} of the time" in text for text in result.cautions)


def test_without_estimates_there_is_no_verdict(answers, config, tmp_path):
    result = diagnose(config(terms=["w", "twice"]), answers.assign(twice=2 * answers["w"]), **QUICK)
    console = Console(file=StringIO())
    print_diagnosis(result, console)
    write_diagnosis(result, tmp_path)
    assert "Verdict: none" in console.file.getvalue()
    assert "twice" in result.explanation
    assert json.loads((tmp_path / "diagnosis.json").read_text())["verdict"] is None


def test_bad_requests_are_explained(answers, config):
    with pytest.raises(InputError, match="19 to"):
        diagnose(config(), answers, samples=10)
    with pytest.raises(InputError, match="is for rankings"):
        diagnose({"data": {"outcome": "x2"}, "terms": ["x1"]}, answers, **QUICK)


def test_p_values_count_ties_and_bound_the_failures():
    values = [0, 0, 0, 1, 2, 3, 4, nan]
    samples = Samples.of([*map(Statistic, values), None])
    assert samples.failed == 2
    assert samples.p_value(0) == 1
    assert samples.p_value(3) == 3 / 8
    assert samples.p_value_range(3) == (3 / 10, 5 / 10)
    null = Samples(np.arange(19.0), 0, 0)
    assert null.power(Samples(np.array([5, 18, 18.5, 30]), 0, 0)) == 0.5


@pytest.mark.parametrize("clustered", [False, True])
def test_hausman_p_values_are_uniform_under_the_rol(clustered):
    covariates = {"w": {"distribution": "normal", "mean": [0, 0, 0, 0], "sd": [1, 1, 1, 1]}}
    coefficients = {"intercept": [1, 0.5, 0], "w": -1}
    dgp = RankedDGP(
        individuals=400, alternatives=4, covariates=covariates, coefficients=coefficients
    )
    rng, p_values = np.random.default_rng(0), []
    for _ in range(200):
        data = simulate(dgp, rng)
        if clustered:  # everyone answers twice, which must not count as more evidence
            twice = np.repeat(np.arange(400), 2)
            data = replace(data.take(twice), people=replace(People.numbered(800), clusters=twice))
        contrasts = depths.contrast_table(depths.fits_by_depth(Fitter(data, dgp.terms), 3))
        p_values.append(contrasts["p_value"])
    assert contrasts["df"].tolist() == [4, 4]
    for own in np.transpose(p_values):
        assert kstest(own, "uniform").pvalue > 0.01
