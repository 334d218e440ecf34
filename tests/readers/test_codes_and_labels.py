import pandas as pd
import pyreadstat
import pytest

from rankstudy.errors import InputError

SCALE = {1: "low", 2: "mid", 3: "high"}
RANKS = {"q3_1": [1, 2, 3, 1], "q3_2": [2, 3, 1, 3], "q3_3": [3, 1, 2, 2]}
AGES = [18, 19, 20, 22, 23, 40]


@pytest.fixture(params=["dta", "sav"])
def labelled(request, tmp_path):
    def labelled(columns, values=None, variables=None):
        path = tmp_path / f"labelled.{request.param}"
        write = getattr(pyreadstat, f"write_{request.param}")
        write(pd.DataFrame(columns), path, column_labels=variables, variable_value_labels=values)
        return path

    return labelled


def with_outcome(x):
    return pd.DataFrame({"y": [1 + row % 2 for row in range(len(x))], "x": x})


@pytest.mark.parametrize("code", [4, 8])
@pytest.mark.parametrize("levels", [None, [1, 2, 3], list(SCALE.values())])
def test_an_outcome_is_missing_by_code_or_label(read, labelled, left_out, code, levels):
    path = labelled({"y": [1, 2, code, 3]}, {"y": {**SCALE, code: "Don't know"}})
    for missing in (code, "don't know"):
        reading = read(path, outcome="y", levels=levels, missing=[missing])
        assert reading.data.level.tolist() == [0, 1, 2]
        assert left_out(reading) == {"with no outcome": 1}


@pytest.mark.parametrize(
    ("code", "message"),
    [(8, r"8 \('Refused'\) lies apart.*`missing: \[8\]`"), (4, r"`missing: \['Refused'\]`")],
)
def test_no_answer_is_no_level(read, labelled, code, message):
    with pytest.raises(InputError, match=message):
        read(labelled({"y": [1, 2, code, 3]}, {"y": {**SCALE, code: "Refused"}}), outcome="y")


@pytest.mark.parametrize("codes", [[-9], [-99], [-999], [-9, -8], [-1]])
def test_negative_codes_in_a_term(read, codes):
    frame = with_outcome(AGES + codes)
    with pytest.raises(InputError) as refusal:
        read(frame, ["x"], outcome="y")
    assert f"`missing: {codes}`" in str(refusal.value)
    for keys, lowest in [
        ({"missing": codes}, 18),
        ({"exclude": {"where": {"x": codes}}}, 18),
        ({"numeric": ["x"]}, codes[0]),
    ]:
        lines = read(frame, ["x"], outcome="y", **keys).account.lines()
        assert ("Ranges", f"x {lowest} to 40") in lines


@pytest.mark.parametrize(
    "x", [[-1, 0, 1], [-1, 1], [-9, 0, 9], list(range(-9, 10)), [-99, -41.5, 3, 80], [-9, -2, 4, 7]]
)
def test_true_negative_values(read, x):
    assert read(with_outcome(x), ["x"], outcome="y").data.covariates["x"].tolist() == x


def test_a_labelled_code_in_a_term(read, labelled):
    path = labelled(with_outcome([*AGES, 99]), {"x": {99: "Keine Angabe"}})
    with pytest.raises(InputError, match=r"`missing: \['Keine Angabe'\]`.*`exclude`.*`numeric"):
        read(path, ["x"], outcome="y")
    data = read(path, ["x"], outcome="y", missing=["Keine Angabe"]).data
    assert data.covariates["x"].tolist() == AGES
    scale = labelled(with_outcome([1, 2, 3, 4]), {"x": {1: "Left", 4: "Right"}})
    assert read(scale, ["x"], outcome="y").data.covariates["x"].tolist() == [1, 2, 3, 4]


def test_labels_that_are_items_show_an_ordering(read, labelled, answers):
    path = labelled(RANKS, {name: {1: "Bus", 2: "Car", 3: "Bike"} for name in RANKS})
    with pytest.raises(InputError, match="`layout: ordering`"):
        read(path, layout="ranks")
    assert answers(read(path, layout="ranks", numeric=["q3_1"]))[1] == "3 1 2"
    path = labelled(RANKS, {name: {1: "Best", 2: "2nd", 3: "Third choice"} for name in RANKS})
    assert answers(read(path, layout="ranks"))[1] == "3 1 2"


@pytest.mark.parametrize(
    ("labels", "items"),
    [
        (["Bus", "Car", "Bike"], "Bus Car Bike"),
        (["Rank: Bus", "Rank: Car", "Rank: Bike"], "Bus Car Bike"),
        (["Rank these"] * 3, "1 2 3"),
        (["1 rank", "2 rank", "3 rank"], "1 2 3"),
    ],
)
def test_variable_labels_name_items(read, labelled, labels, items):
    data = read(labelled(RANKS, variables=labels), layout="ranks").data
    assert data.alternatives == tuple(items.split())


def test_items_keep_the_numbers_that_a_term_uses(read, labelled):
    prices = {f"price_{item}": [10.5 * item] * 4 for item in (1, 2, 3)}
    path = labelled(RANKS | prices, variables={"q3_1": "Bus", "q3_2": "Car", "q3_3": "Bike"})
    assert read(path, ["price"], layout="ranks").data.alternatives == ("1", "2", "3")


@pytest.mark.parametrize("term", ["x*y", "x * y", "x:y"])
def test_a_product_must_be_a_column(read, term):
    with pytest.raises(InputError, match="make the product a column of its own"):
        read(with_outcome([1, 2]), [term], outcome="y")
