import pandas as pd
import pytest
from pydantic import ValidationError

from rankstudy.errors import InputError
from rankstudy.readers.load import read_new_data
from rankstudy.settings.model import Term
from rankstudy.settings.source import DataSource

WIDE = """\
who,A,B,age,region,cost.A,cost.B,n,wt,home,part
p1,1,2,30,West,1,2,3,0.5,h1,train
p2,2,1,40,north,3,4,1,1.5,h1,test
p3,1,2,,NA,5,6,2,4,h2,train
p4,2,1,60,north,7,8,0,2,h3,test
"""
KEYS = {"layout": "ranks", "rank": ["A", "B"], "id": "who"}


def test_a_missing_value_leaves_the_whole_respondent_out(read, left_out):
    text = "id,task,alt,rank,x\n1,1,A,1,1\n1,1,B,2,2\n1,2,A,1,\n1,2,B,2,4\n2,1,A,2,5\n2,1,B,1,6\n"
    reading = read(text, ["x"])
    assert reading.data.covariates["x"].tolist() == [6, 5]
    assert left_out(reading) == {"with no value for x": 1}


def test_values_are_needed_only_where_a_term_enters(read):
    text = "A,B,C,cost.A,cost.B\n1,2,3,5,6\n1,,2,7,\n"
    keys = {"layout": "ranks", "unranked": "absent"}
    data = read(text, [Term.model_validate({"cost": ["A", "B"]})], **keys).data
    assert data.covariates["cost"].tolist() == [5, 6, 0, 7, 0]
    with pytest.raises(InputError, match=r"no column 'cost\.C'"):
        read(text, ["cost"], **keys)


def test_missing_codes_in_terms(read):
    def values(x):
        frame = pd.DataFrame({"y": [1, 2, 1], "x": x})
        return read(frame, ["x"], outcome="y", missing=[0, -99]).data.covariates["x"].tolist()

    assert values([0, 5, -99]) == [0, 5]
    assert values([-98, 5, -99]) == [-98, 5, -99]
    assert values([-1.5, 5, -99]) == [-1.5, 5]


def test_an_unlisted_code_in_a_centred_term_is_refused(read):
    frame = pd.DataFrame({"y": [1, 2, 1, 2, 1], "x": [-1.2, 0.3, -99, 2.1, -0.4]})
    with pytest.raises(InputError, match=r"missing: \[-99\]"):
        read(frame, ["x"], outcome="y")


def test_categories(read):
    data = read(WIDE, ["region"], **KEYS).data
    assert data.factors == {"region": ("region=north", "region=West")}
    assert data.covariates["region=north"].tolist() == [0, 0, 1, 1, 0, 0, 1, 1]
    reading = read(WIDE, ["region", "n"], categorical={"region": "west", "n": None}, **KEYS)
    assert reading.factor_levels == {"region": ("West", "NA", "north"), "n": ("0", "1", "2", "3")}
    assert ("Categories of region", "West (the reference), NA, north") in reading.account.lines()


def test_a_category_of_those_left_out_gets_no_indicator(read):
    assert read(WIDE, ["region", "age"], **KEYS).data.factors == {"region": ("region=West",)}


@pytest.mark.parametrize("typo", ["4O", "forty", "inf", "#DIV/0!", "40 years"])
def test_a_typo_among_numbers_is_no_category(read, typo):
    with pytest.raises(InputError, match=r"row 3, column 'age'.*is not a number"):
        read(WIDE.replace(",40,", f",{typo},"), ["age"], **KEYS)


def test_numbers_with_units_are_no_categories(read):
    with pytest.raises(InputError, match=r"'\$5' is not a number"):
        read("y,x\n1,$5\n2,$6\n", ["x"], outcome="y")


def test_frequency_weights(read, left_out):
    reading = read(WIDE, ["age"], weight="n", **KEYS)
    assert reading.data.people.weights.tolist() == [3, 1]
    assert left_out(reading) == {"with a weight of 0": 1, "with no value for age": 2}
    with pytest.raises(InputError, match=r"row 2, column 'wt'.*`sampling_weight`"):
        read(WIDE, weight="wt", **KEYS)


def test_sampling_weights_are_rescaled_among_those_used(read):
    people = read(WIDE, ["age"], sampling_weight="wt", cluster="home", **KEYS).data.people
    assert people.sampled
    assert people.weights == pytest.approx([0.375, 1.125, 1.5])
    assert people.clusters[0] == people.clusters[1] != people.clusters[2]


@pytest.mark.parametrize("keys", [{"weight": "w"}, {"cluster": "w"}, {"markers": ["w"]}])
def test_a_person_has_one_value(read, keys):
    with pytest.raises(InputError, match=r"row 3, column 'w': '2' differs.*row 2"):
        read("id,alt,rank,w\n1,A,1,1\n1,B,2,2\n", **keys)


@pytest.mark.parametrize("exclude", [{"rows": [2]}, {"ids": ["p2"]}, {"where": {"age": 40}}])
def test_exclusions_come_before_checks(read, left_out, exclude):
    text = WIDE.replace("p2,2,1", "\np2,two,1")
    reading = read(text, markers=["part"], exclude=exclude, **KEYS)
    assert reading.data.people.ids.tolist() == ["p1", "p3", "p4"]
    assert reading.data_rows.tolist() == [1, 3, 4]
    assert reading.markers["part"].tolist() == ["train", "train", "test"]
    assert left_out(reading) == {"excluded by the config": 1}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"exclude": {"rows": [5]}}, "row 5, but there are 4"),
        ({"exclude": {"ids": ["p9"]}}, "no row holds 'p9'"),
        ({"exclude": {"where": {"part": ["train", "test"]}}}, "every row is excluded"),
        ({"terms": ["agee"]}, "Did you mean 'age'"),
        ({"categorical": ["regoin"]}, "Did you mean 'region'"),
        ({"terms": ["region"], "categorical": {"region": "East"}}, "reference category 'East'"),
    ],
)
def test_keys_that_do_not_suit_the_file(read, keys, message):
    with pytest.raises(InputError, match=message):
        read(WIDE, **keys, **KEYS)


@pytest.mark.parametrize(
    "keys",
    [
        {"path": "https://example.org/a.csv"},
        {"weight": "a", "sampling_weight": "b"},
        {"outcome": "y", "layout": "ranks"},
        {"outcome": "y", "levels": ["low", "Low"]},
        {"layout": "list", "rank": ["a", "b"]},
        {"encoding": "base64"},
    ],
)
def test_keys_that_contradict(keys):
    with pytest.raises(ValidationError):
        DataSource(**keys)


def test_new_data_take_the_earlier_coding(read, answers):
    terms, source = ["region", "cost"], DataSource(weight="n", exclude={"rows": [4]}, **KEYS)
    earlier = read(WIDE, terms, "A", **source.model_dump(exclude_unset=True))
    new = pd.DataFrame({"region": ["WEST", "West"], "cost.B": [1, 2], "cost.A": [3, 4]})
    reading = read_new_data(source, terms, earlier, new)
    assert (answers(reading), reading.data.base) == (["AB", "AB"], 0)
    assert {name: values.tolist() for name, values in reading.data.covariates.items()} == {
        "region=north": [0, 0, 0, 0],
        "region=West": [1, 1, 1, 1],
        "cost": [3, 1, 4, 2],
    }
    partly = read_new_data(source, terms, earlier, new.assign(B=[1, None], A=[2, None]))
    assert answers(partly) == ["B A", "AB"]
    with pytest.raises(InputError, match=r"index 1, column 'region'.*no category 'East'"):
        read_new_data(source, terms, earlier, new.assign(region=["West", "East"]))


def test_new_long_data_may_offer_fewer_alternatives_but_no_others(read, answers):
    earlier = read("id,alt,rank\n1,A,1\n1,B,2\n1,C,3\n")
    new = pd.DataFrame({"id": [5, 5], "alt": ["B", "A"]})
    reading = read_new_data(DataSource(), [], earlier, new)
    assert (answers(reading), reading.data.alternatives) == (["AB"], ("A", "B", "C"))
    with pytest.raises(InputError, match="'Z' is not one of the alternatives"):
        read_new_data(DataSource(), [], earlier, new.assign(alt=["A", "Z"]))
