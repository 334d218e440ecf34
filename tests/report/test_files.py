"""Tables, the page, rebuilding, and checking against committed results."""

import re
import shutil
import subprocess
from html import escape
from math import nan

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.made_up import errors_only, fits, noisy, study
from rich.console import Console

from rankstudy.errors import InputError
from rankstudy.report.check import compare_reports
from rankstudy.report.page import Bullets, Notice, Page, Section
from rankstudy.report.study import write_report
from rankstudy.report.table import Table
from rankstudy.report.text import file_name, markdown
from rankstudy.written import remove_written, writing

AWKWARD = ["<b>", "50%_$x$", "=1+1", "[red]a|b", "σ² ≥ β₁", "*a* & {b} #~^\\", "(é)"]


def printed(thing, width=100):
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(thing)
    return capture.get()


def two_models(sigma=0):
    return {"A": fits([1, 2, 3, 4], [2]), "B": fits([1, 2, nan, 3 + sigma], [2])}


def test_estimates_show_the_mean_with_rmse_in_brackets(tmp_path):
    report = write_report(study(two_models, report={"digits": 2}), tmp_path, figures=False)
    files = [(tmp_path / f"tables/estimates.{kind}").read_text() for kind in ("md", "tex")]
    for text in (*files, printed(report)):
        assert "2.50 (1.22)" in text and "3 of 4" in text
    assert "60.0 (0.6)" in (tmp_path / "tables/ranks.md").read_text()


def test_a_small_scale_gets_more_decimals(tmp_path):
    write_report(study({"A": fits([1e-5, 3e-5], [2e-5])}), tmp_path, figures=False)
    assert "0.00002" in (tmp_path / "tables/estimates.md").read_text()


def test_labels_stay_text(tmp_path):
    report = write_report(study(dict.fromkeys(AWKWARD, noisy(0))), tmp_path, figures=False)
    page = (tmp_path / "report.html").read_text()
    rendered = MarkdownIt().enable("table").render((tmp_path / "tables/bias.md").read_text())
    for label in AWKWARD:
        assert label in printed(report)
        assert f">{escape(label)}<" in page and f">{escape(label)}<" in rendered
    assert "<b>" not in page


@given(st.text("ab1 _*[]()<>&!`$\\~#:;", max_size=12))
def test_markdown_renders_as_the_text_itself(text):
    assert MarkdownIt().renderInline(markdown(text)) == escape(text, quote=False)


@given(st.text())
def test_file_names_are_plain(text):
    assert re.fullmatch(r"[a-z0-9-]{1,80}", file_name(text))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_tables_compile_and_fit_the_page(tmp_path):
    models = dict.fromkeys(AWKWARD, noisy(0, names=["[x]", "*y"]))
    write_report(study(models, {"kind": ["[a]", "(b)", "α"]}), tmp_path, figures=False)
    inputs = "".join(rf"\input{{tables/{p.name}}}\clearpage" for p in tmp_path.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\textwidth=6.5in"
    preamble += r"\renewcommand{\makebox}[2][]{#2}"  # or it would hide an overflow
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{inputs}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and "too large" not in done.stdout


def test_a_narrow_terminal_splits_a_table_and_cuts_no_number():
    numbers = [f"-1.{index}00 (0.123)" for index in range(8)]
    text = printed(Table("t", "T", ["Name", *"abcdefgh"], [["row", *numbers]]), width=50)
    assert all(number in text for number in numbers)


def test_a_large_grid_gives_few_files_and_a_short_text(tmp_path):
    grid = {"a": range(10), "b": range(12)}
    report = write_report(study(lambda a, b: two_models(a), grid), tmp_path, figures=False)
    assert len(list(tmp_path.glob("tables/*.md"))) <= 10
    assert len(printed(report).splitlines()) < 45
    assert len(report.summary) == 240


def test_a_grid_over_sample_size_reports_power(tmp_path):
    def models(size):
        return {"A": fits([1, 1], [1], [10 / size, 5 / size])}

    results = study(models, {"size": [10, 100]}, dgp={"individuals": "$size"})
    assert "Power by design" in printed(write_report(results, tmp_path, figures=False))
    table = (tmp_path / "tables/power.md").read_text()
    assert "0.500 (0.354)" in table and "1.000 (0.000)" in table


def test_the_page_is_ordered_self_contained_and_says_it_is_partial(tmp_path):
    results = study(two_models, missing=["shard 2 of 3"])
    assert "partial" in printed(write_report(results, tmp_path, figures=False))
    page = (tmp_path / "report.html").read_text()
    assert re.findall("<h2>(.*)</h2>", page) == [
        *("Failures", "Aims", "Data-generating process", "Estimands", "Methods", "Performance"),
        "Config and versions",
    ]
    assert "shard 2 of 3" in page and "ran out of steps" in page and "http:" not in page


def test_the_page_sets_config_keys_as_code_and_leaves_other_backticks():
    blocks = ["Set `base: <b>`.", Notice("More `starts`"), Bullets(["Don`t know > Won`t say"])]
    page = Page("T", "", [Section("S", blocks)]).to_html()
    assert page.startswith("<!doctype html>")
    assert "<p>Set <code>base: &lt;b&gt;</code>.</p>" in page
    assert "More <code>starts</code></p>" in page
    assert "<li>Don`t know &gt; Won`t say</li>" in page


@pytest.mark.parametrize("model", [errors_only(0), errors_only(3), fits([1], [1])])
@pytest.mark.parametrize("grid", [{}, {"a": [1, 2]}])
def test_next_to_no_results_still_give_a_report(model, grid, tmp_path):
    report = write_report(study({"A": model, "B": model}, grid), tmp_path)
    assert set(report.models["n_run"]) == {len(model.status)}
    assert "made-up" in printed(report)


def test_a_rebuild_removes_only_its_own_stale_files(tmp_path):
    write_report(study(two_models), tmp_path, figures=False)
    mine = tmp_path / "tables/mine.md"
    mine.write_text("mine")
    with writing(tmp_path, "fit") as output:
        output.write("coefficients.csv", "")
    write_report(study({"A": noisy(0)}), tmp_path, figures=False)
    assert not (tmp_path / "tables/differences.md").exists()
    assert (tmp_path / "coefficients.csv").exists()
    remove_written(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]


def test_a_record_has_no_say_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "other.txt").touch()
    (tmp_path / "out/.written-by-report").write_text(f"../other.txt\n{tmp_path}/other.txt\n")
    remove_written(tmp_path / "out")
    assert (tmp_path / "other.txt").exists()


def test_an_unwritable_folder_is_bad_input(tmp_path):
    (tmp_path / "tables").touch()
    with pytest.raises(InputError, match="tables: cannot write"):
        write_report(study(two_models), tmp_path, figures=False)


@pytest.fixture
def check(tmp_path):
    def after_editing(name, old, new):
        for folder in ("fresh", "kept"):
            write_report(study(two_models, {"sigma": [0, 1]}), tmp_path / folder, figures=False)
        path = tmp_path / "kept" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        return compare_reports(tmp_path / "fresh", tmp_path / "kept")

    return after_editing


@pytest.mark.parametrize("name", ["tables/estimates.md", "tables/estimates.tex"])
def test_check_names_the_table_cell(check, name):
    assert check(name, "2.500 (1.225)", "2.501 (1.224)") == []
    (line,) = check(name, "2.500 (1.225)", "2.502 (1.225)")
    assert name in line and "(sigma: 0, Parameter: b0), column 'A'" in line
    assert len(check(name, "3 of 4", "4 of 4")) == 1


def test_check_names_the_summary_cell(check):
    assert check("summary.csv", ",2.5,", ",2.500001,") == []
    (line,) = check("summary.csv", ",2.5,", ",2.51,")
    assert "(sigma: 0, model: A, parameter: b0), column 'mean'" in line
    assert "lines" in check("summary.csv", "\n", "\n\n")[0]


def test_check_needs_something_to_compare(tmp_path):
    write_report(study(two_models), tmp_path / "fresh", figures=False)
    with pytest.raises(InputError, match="--against"):
        compare_reports(tmp_path / "fresh", tmp_path / "absent")
