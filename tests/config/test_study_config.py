import copy
import json
import pickle
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankstudy.config.analysis import load_analysis
from rankstudy.config.study import load_study
from rankstudy.config.yaml_reader import read_yaml
from rankstudy.errors import InputError

STUDY = """\
name: test
replications: 10
dgp:
  individuals: 100
  alternatives: [yes, no, maybe]
  covariates:
    x: {distribution: bernoulli, p: 0.5}
    w: {distribution: normal, mean: [3, 4, 5], sd: 1e-1}
  coefficients:
    x: [0.75, -0.5]
    w: {distribution: normal, mean: -0.75, sd: $sigma}
  ability: [0, 0.3, 0.7]
grid:
  sigma: {from: 0, to: 1, step: 0.2}
models:
  ROL: {model: rol}
  Mixed: {model: mixed_rol, random: {w: normal}}
"""
RANGE = "{from: 0, to: 1, step: 0.2}"


@pytest.fixture
def load(tmp_path):
    def edited(*edits, **options):
        text = STUDY
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "s.yaml").write_text(text, encoding="utf-8")
        return load_study(tmp_path / "s.yaml", **options)

    return edited


def test_a_study_loads(load, tmp_path):
    study = load(replications=3)
    assert study.grid == {"sigma": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)}
    dgp = study.cells[3].dgp
    assert dgp.alternatives == ("yes", "no", "maybe")
    assert (dgp.covariates["w"].sd, dgp.coefficients["w"].sd) == (0.1, 0.6)
    assert (study.replications, study.folder) == (3, tmp_path)
    assert pickle.loads(pickle.dumps(dgp)).fingerprint == dgp.fingerprint


def test_the_stored_config_gives_the_same_study(load):
    study = load()
    assert study.config["dgp"]["coefficients"]["w"]["sd"] == "$sigma"
    assert load_study(json.loads(json.dumps(study.config))).cells == study.cells


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("replications", "replicatons", 2, "unknown key. Did you mean 'replications'?"),
        ("name: test", "name: ../up", 1, "cannot name a results folder"),
        ("name: test", "name: NUL", 1, "cannot name a results folder"),
        ("name: test", "holdout: 9000000", 1, "the limit is 20,000,000 rows"),
        ("name: test", "ratios: [{numerator: ww, denominator: w}]", 1, "Did you mean 'w'?"),
        ("name: test", "report: {reference: rol}", 1, "Did you mean 'ROL'?"),
        ("name: test", 'report: {"a\\e[2Jb": 1}', 1, "a\\x1b[2Jb: unknown key"),
        ("  individuals: 100\n", "", 3, "missing"),
        ("individuals: 100", "individuals: 1,000", 4, "decimal point and no commas"),
        ("individuals: 100", "individuals: 2.5", 4, "expected a whole number, not 2.5"),
        ("individuals: 100", "individuals: 2*$sigma", 4, "stands for a whole value"),
        ("[yes, no, maybe]", "1", 5, "1 is too small. Give 2 or more"),
        ("[yes, no, maybe]", "[yes, no, yes]", 5, "'yes' is listed twice"),
        ("bernoulli", "bernouli", 7, "Did you mean 'bernoulli'?"),
        ("distribution: bernoulli, ", "", 7, "x.distribution, in the cell sigma=0.0: missing"),
        ("p: 0.5", "p: 1.5", 7, "Give at most 1"),
        ("p: 0.5", "p: true", 7, "expected a number"),
        ("p: 0.5", "p:0.5", 7, "space after the colon"),
        ("p: 0.5", "p: 0.5, sd: 1", 7, "unknown key. Choose from: per, distribution, p."),
        ("bernoulli, p: 0.5", "uniform, low: 2", 7, "`low` is above `high`"),
        ("x: {distribution", "rank: {distribution", 7, "the name 'rank' is taken"),
        ("1e-1", "-1", 8, "-1 is too small. Give 0 or more"),
        ("1e-1", "[1, -1, 1]", 8, "w.sd, item 2"),
        ("1e-1", ".nan", 8, "finite"),
        ("1e-1", "1, per: person", 8, "lists are per alternative"),
        ("[3, 4, 5]", "[3, 4]", 8, "the list has 2 values. Give 3"),
        ("[0.75, -0.5]", "[0.75, -0.5, 1]", 10, "give a list of 2 values, not 3"),
        ("[0.75, -0.5]", "0.75", 10, "`per: alternative`"),
        ("[0.75, -0.5]", "{mean: [1, 2], sd: [1]}", 10, "one for each"),
        ("[0.75, -0.5]", "{mean: [1, 2], distribution: normal}", 10, "add `sd`"),
        ("[0.75, -0.5]", "{mean: [0, 2], sd: 1, distribution: lognormal}", 10, "its logarithm"),
        ("x: [0.75", "z: [0.75", 10, "no covariate 'z'"),
        ("mean: -0.75", "mean: [1, 2]", 11, "has one coefficient"),
        ("mean: -0.75", "mean: 1, alternatives: [mabye]", 11, "Did you mean 'maybe'?"),
        ("$sigma", "$sigm", 11, "$sigm is not a grid variable. Did you mean 'sigma'?"),
        (RANGE, "[1, -1]", 11, "in the cell sigma=-1: -1 is too small"),
        ("0.3, 0.7]", "0.4, 0.7]", 12, "sum to 1.1, not 1"),
        ("0.3, 0.7]", "1]", 12, "2 shares. Give 3"),
        ("0.3, 0.7]", "rest, rest]", 12, "only one share can be `rest`"),
        ("[0, 0.3, 0.7]", "[rest, 0.4, 0.7]", 12, "leaving no `rest`"),
        ("ability: [0, 0.3, 0.7]", "subset: 4", 12, "only 3 alternatives"),
        ("ability: [0, 0.3, 0.7]", "scales: [2, 1]", 12, "Start the list with 1"),
        ("$sigma", "1", 14, "not used"),
        ("sigma", "mean", 14, "reserved for a column of the results. Rename it, say to 'mu'"),
        ("sigma", "loglik", 14, "reserved"),
        ("sigma", "bias_mcse", 14, "reserved"),
        ("step: 0.2", "step: 1e-12", 14, "the limit is 10,000"),
        ("step: 0.2", "step: -0.2", 14, "never lead from 0 to 1"),
        ("step: 0.2", "by: 0.2", 14, "unknown key"),
        (RANGE, "[1, 1.0]", 14, "listed twice"),
        (RANGE, "[]", 14, "no values"),
        (RANGE, "[[1]]", 14, "needs a label"),
        (RANGE, "{cases: {a: $sigma}}", 14, "Write the value out"),
        ("{model: rol}", "rol", 16, "as in {model: rol}"),
        ("model: rol", "model: ROL", 16, "Did you mean 'rol'?"),
        ("model: rol", "model: rol, dept: 2", 16, "Did you mean 'depth'?"),
        ("model: rol", "model: rol, depth: 9", 16, "only 3 alternatives"),
        ("model: rol", "model: rol, errors: robus", 16, "Did you mean 'robust'?"),
        ("model: rol", "model: rol, terms: [x, z]", 16, "no covariate 'z'"),
        ("model: rol", "model: rol, terms: [x, x]", 16, "listed twice"),
        ("model: rol", "model: lcrol, classes: [1, 3]", 16, "classes from 0 to 2"),
        ("model: rol", "model: ordered_logit", 16, "for ordered outcomes"),
        ("{w: normal}", "{intercept: normal}", 17, "the model has no term 'intercept'"),
        ("{w: normal}", "{w: normal}, draws: {haltn: 5}", 17, "Did you mean 'halton'?"),
    ],
)
def test_one_mistake_gives_one_line_with_place_and_remedy(load, old, new, line, message):
    with pytest.raises(InputError) as caught:
        load((old, new))
    assert re.fullmatch(rf".*s\.yaml, line {line}: .*{re.escape(message)}.*", str(caught.value))


def test_several_mistakes_are_listed_in_the_order_of_the_file(load):
    with pytest.raises(InputError) as caught:
        load(("model: rol", "model: roll"), ("1e-1", "-1"), ("p: 0.5", "q: 0.5"))
    assert re.findall(r"line (\d+)", str(caught.value)) == ["7", "8", "16"]


def test_rest_is_exact_and_cells_with_a_negative_rest_are_counted(load):
    tenths = "{from: 0, to: 1, step: 0.1}"
    edits = ("[0, 0.3, 0.7]", "[$sigma, rest, $p]"), (RANGE, f"{tenths}\n  p: {tenths}")
    study = load(*edits)
    assert (len(study.cells), study.cells_left_out) == (66, 55)
    assert {cell.dgp.ability[1] for cell in study.cells} == {k / 10 for k in range(11)}
    assert study.find_cell(["sigma=0.1, p=0.70"]).dgp.ability == (0.1, 0.2, 0.7)
    for choices, message in [
        (["sigma=0.1"], "10 grid cells match"),
        (["sigma=1", "p=1"], "left out"),
        (["sigma=0.15"], "no sigma=0.15"),
        (["sigm=0"], "Did you mean 'sigma'"),
    ]:
        with pytest.raises(InputError, match=message):
            study.find_cell(choices)


def test_the_cell_limit_holds_for_the_product_of_variables(load):
    wide = "{from: 1, to: 5000, step: 1}"
    with pytest.raises(InputError, match=r"line 13: .*25,000,000 cells"):
        load(("individuals: 100", "individuals: $people"), (RANGE, f"{wide}\n  people: {wide}"))


@pytest.mark.parametrize(
    ("axis", "values"),
    [
        ("{from: 1, to: 6, step: 2}", (1, 3, 5)),
        ("{from: 0.3, to: 0, step: -0.1}", (0.3, 0.2, 0.1, 0.0)),
        ("[0, 0.5]", (0.0, 0.5)),
        ("[null, 1]", ("null", "1")),
        ("{cases: {0.5: 1, 2: 3}}", (0.5, 2.0)),
        ("{cases: {low: 1, 2: 3}}", ("low", "2")),
    ],
)
def test_a_variable_has_values_of_one_type(load, axis, values):
    grid = load((RANGE, axis), ("distribution: normal, mean: -0.75", "mean: -0.75")).grid
    assert repr(grid["sigma"]) == repr(values)


def test_cases_stand_for_whole_mappings_and_may_use_other_variables(load):
    cases = "\n  kind:\n    cases:\n      a: {model: mnl}\n      b: {model: rol, depth: $top}"
    edits = (RANGE, f"[1]\n  top: [1, 2]{cases}"), ("ROL: {model: rol}", "ROL: $kind")
    study = load(*edits)
    assert [cell.models["ROL"].cut for cell in study.cells] == [1, 1, 1, 2]
    with pytest.raises(InputError, match=r"line 19: grid\.kind\.cases\.b\.dept, in the cell"):
        load(*edits, ("depth:", "dept:"))


def test_leading_zeros_stay_in_labels_and_mean_nothing_in_numbers(load):
    dgp = load(("[yes, no,", "[007, 7,"), ("individuals: 100", "individuals: 010")).cells[0].dgp
    assert (dgp.alternatives, dgp.individuals) == (("007", "7", "maybe"), 10)


def test_two_dollars_are_one_literal_dollar(load):
    assert load(("[yes, no,", "[$$US, $5,")).cells[0].dgp.alternatives[:2] == ("$US", "$5")


def test_an_analysis_keeps_its_lines_for_later_faults(tmp_path):
    path = tmp_path / "survey.yaml"
    path.write_text("data: {path: a.csv}\nterms:\n  - intercept\n  - price\n")
    analysis, document = load_analysis(path)
    assert (analysis.name, document.folder) == ("survey", tmp_path)
    assert "line 4: terms, item 2: not there." in str(document.error("not there", "terms", 1))
    with pytest.raises(InputError, match="Use `rankstudy fit`"):
        load_study(path)


def test_a_config_error_imports_no_heavy_library():
    code = (
        "import sys, contextlib, rankstudy.config.analysis, rankstudy.config.study as study\n"
        "with contextlib.suppress(study.InputError): study.load_study({})\n"
        "print({'numba', 'scipy', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


CONTENT, LINES = read_yaml(STUDY.encode(), "s.yaml")
ODD_VALUES = [None, True, -1, 0, 1e300, 10**400, "", "x", "rest", "$sigma", [], [[]], {}, {"a": 1}]


@settings(max_examples=300)
@given(st.sampled_from([path for path in LINES if path]), st.sampled_from(ODD_VALUES))
def test_any_value_anywhere_is_accepted_or_refused_in_plain_words(path, value):
    content = part = copy.deepcopy(CONTENT)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    try:
        assert load_study(content).cells
    except InputError as error:
        assert str(error).startswith("config: ")
        assert not re.search("Input should|function-|Value error|tuple", str(error))
