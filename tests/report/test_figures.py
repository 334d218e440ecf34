import re
from io import BytesIO
from math import nan

import numpy as np
import pytest
from matplotlib.image import imread
from pydantic import ValidationError
from report.made_up import errors_only, fits, noisy, study

from rankstudy.report.figures import drawing
from rankstudy.report.figures.choice import draw_figures, suitable_figures
from rankstudy.report.figures.cube import difference_cube, measure_cube
from rankstudy.report.figures.maps import leaders
from rankstudy.report.page import Notice, Page, Section
from rankstudy.report.performance import measure_study
from rankstudy.settings.base import SettingError
from rankstudy.settings.report import FigureSettings, ReportSettings

STEPS = [0, 0.25, 0.5, 0.75, 1]


def models(a=0, b=0, kind=None):
    return {"50%_$x$": noisy(a), "$\\bad{$": noisy(b, seed=1), "Never": errors_only(40)}


def measured(results, *figures):
    return measure_study(results, ReportSettings(figures=figures or None))


@pytest.fixture
def figures(monkeypatch):
    """The matplotlib figures behind the charts."""
    seen, render = [], drawing.render
    monkeypatch.setattr(drawing, "render", lambda f, *rest: seen.append(f) or render(f, *rest))
    return seen


@pytest.mark.parametrize(
    ("grid", "kinds"),
    [
        ({"a": [1]}, {"lollipop", "zip", "distributions"}),
        ({"a": STEPS}, {"lines"}),
        ({"a": STEPS, "b": STEPS}, {"contour", "difference", "best"}),
        ({"kind": "xy", "a": [0, 1], "b": [0, 1]}, {"lines", "best", "nested_loop"}),
    ],
)
def test_the_figures_suit_the_grid(grid, kinds):
    performance = measured(study(models, grid))
    assert {figure.kind for figure in suitable_figures(performance)} == kinds
    assert {chart.name.split()[0] for chart in draw_figures(performance)} == kinds


def test_a_contour_has_a_hole_and_a_straight_diagonal(figures):
    steps = [step / 10 for step in range(11)]
    triangle = study(
        lambda a, b: {"A": fits([a + 2 * b], [0])},
        {"a": steps, "b": steps},
        keep=lambda a, b: a + b < 1.01 and (a, b) != (0.3, 0.2),
    )
    (chart,) = draw_figures(measured(triangle, {"kind": "contour"}))
    image = imread(BytesIO(chart.png))[::-1]

    def is_white(*point):
        x, y = figures[0].axes[0].transData.transform(point).astype(int)
        return bool((image[y, x] == 1).all())

    assert is_white(0.3, 0.2) and not is_white(0.2, 0.32)
    assert is_white(0.56, 0.46) and not is_white(0.54, 0.44)


def test_lines_show_the_measure_in_the_order_of_the_values(figures):
    results = study(lambda a: {"A": fits([a, a + 2], [0])}, {"a": [2, 0, 1]})
    draw_figures(measured(results, {"kind": "lines", "parameters": ["b0"]}))
    assert figures[0].axes[0].lines[0].get_xydata().tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize(("sizes", "parameters", "rows"), [(2, 10, 6), (2, 3, 2), (8, 2, 4)])
def test_only_one_thing_varies_along_a_row_of_panels(figures, sizes, parameters, rows):
    two = {label: noisy(0, true=[1] * parameters) for label in "AB"}
    results = study(two, {"a": [0, 1, 2], "n": range(sizes)})
    draw_figures(measured(results, {"kind": "lines", "measure": "bias", "x": "a"}))
    by_row = {}
    for axes in figures[0].axes:
        by_row.setdefault(axes.get_position().y0, []).append(axes.get_title().splitlines())
    assert len(by_row) == rows and len(figures[0].axes) == sizes * parameters
    for titles in by_row.values():
        assert sum(len(set(part)) > 1 for part in zip(*titles, strict=True)) == 1


def test_a_figure_keeps_a_legible_width_on_a_narrow_page():
    two_panels = {"kind": "lines", "measure": "bias"}
    charts = draw_figures(measured(study(models, {"a": STEPS}), two_panels))
    html = Page("", "", [Section("Figures", charts)]).to_html()
    assert re.search(r'class="scroll"[^>]*>\s*<img [^>]*min-width: 71\dpx', html)


def test_figures_are_the_same_bytes_each_time():
    performance = measured(study(models, {"kind": "xy", "a": STEPS}), {"kind": "contour"})
    first, second = draw_figures(performance), draw_figures(performance)
    assert first == second and first[0].pdf.startswith(b"%PDF")


def test_a_difference_is_each_model_minus_the_other():
    figure = FigureSettings(kind="difference", measure="bias", models=["C", "B"])
    three = {"A": fits([1, 1], [0]), "B": fits([2, 2], [0]), "C": fits([5, 5], [0])}
    cube = difference_cube(measured(study(three, {"a": [0, 1], "b": [0, 1]}), figure), figure)
    np.testing.assert_equal(cube.facets("model", "versus")[0].value, [[nan, 3], [-3, nan]])


def test_the_best_model_is_clear_only_if_it_beats_every_other():
    losses = np.array([[1, 3, nan], [2, 1, nan], [5, 1.1, nan], [nan, nan, nan]])
    excess = losses[:, None] - losses
    excess[np.diag_indices(4)] = nan
    leader, is_clear = leaders(excess, np.full(excess.shape, 0.1))
    assert list(leader) == [0, 1, -1] and list(is_clear[:2]) == [True, False]


def test_too_many_panels_drop_grid_values_before_models():
    results = study(models, {"a": [0, 1], "b": range(30)})
    cube, note = measure_cube(measured(results), FigureSettings(kind="lines", x="a")).thinned("a")
    assert len(cube.levels["model"]) == 3 and cube.levels["b"][-1] == 29
    assert "24 of 90" in note


def test_a_figure_with_nothing_to_show_says_so():
    asked = [{"kind": "zip", "models": ["Never"]}, {"kind": "best", "measure": "holdout_kappa"}]
    drawn = draw_figures(measured(study(models, {"a": [0, 1], "b": [0, 1]}), *asked))
    assert [type(block) for block in drawn] == [Notice, Notice]


@pytest.mark.parametrize(
    ("settings", "message", "path"),
    [
        ({"reference": "rol"}, "Did you mean 'ROL'", ("reference",)),
        ({"labels": {"sigm": "σ"}}, "Did you mean 'sigma'", ("labels", "sigm")),
        ({"cells": [{"sigma": 3}]}, "no sigma = 3", ("cells", 0, "sigma")),
        ({"figures": [{"kind": "contour"}]}, "needs 2", ("figures", 0, "kind")),
        ({"figures": [{"kind": "lines", "x": "w"}]}, "grid variable", ("figures", 0, "x")),
        (
            {"figures": [{"kind": "zip", "parameters": ["v"]}]},
            "not a parameter",
            ("figures", 0, "parameters", 0),
        ),
    ],
)
def test_settings_are_checked_against_the_study(settings, message, path):
    with pytest.raises(SettingError, match=message) as caught:
        ReportSettings(**settings).check_against(["ROL"], {"sigma": (0, 1)}, ["w"])
    assert caught.value.path == path


@pytest.mark.parametrize(
    "figure",
    [
        {"kind": "zip", "x": "a"},
        {"kind": "best", "measure": "coverage"},
        {"kind": "lines", "measure": "mean_rmse", "parameters": ["w"]},
        {"kind": "difference", "models": ["A"]},
    ],
)
def test_keys_must_suit_the_kind(figure):
    with pytest.raises(ValidationError):
        FigureSettings(**figure)
