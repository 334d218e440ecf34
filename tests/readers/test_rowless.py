"""Long files with rows for the ranked items only."""

import numpy as np
import pandas as pd
import pytest

from rankstudy.errors import InputError
from rankstudy.readers.load import read_new_data
from rankstudy.settings.source import DataSource

TOP_TWO = "id,alt,rank,age,price\n1,A,1,30,1\n1,B,2,30,2\n2,C,1,40,3\n2,A,2,40,1\n"


def test_they_read_as_the_file_with_every_row(read):
    rng = np.random.default_rng(5)
    people = pd.DataFrame(
        {
            "id": range(40),
            "age": rng.integers(18, 80, 40),
            "region": rng.choice(["North", "South"], 40),
            "count": rng.integers(1, 4, 40),
            "depth": rng.integers(1, 6, 40),
        }
    )
    full = people.merge(pd.DataFrame({"alt": list("ABCDE")}), how="cross")
    full["rank"] = pd.Series(rng.random(len(full))).groupby(full["id"]).rank()
    full["rank"] = full["rank"].where(full["rank"] <= full["depth"])
    expected, found = (
        read(frame, ["age", "region"], unranked="last", weight="count")
        for frame in (full, full.dropna())
    )
    pd.testing.assert_frame_equal(found.data.to_frame(), expected.data.to_frame())
    assert found.data.people.weights.tolist() == people["count"].tolist()
    assert "left unranked" in dict(found.account.lines())["Choice sets"]


def test_only_last_offers_the_items_without_a_row(read, answers):
    assert answers(read(TOP_TWO, unranked="last", alternatives=list("ABCD"))) == [
        "A B CD",
        "C A BD",
    ]
    assert answers(read(TOP_TWO, unranked="absent")) == answers(read(TOP_TWO)) == ["A B", "C A"]


def test_a_row_for_someone_who_gave_no_answer(read, answers, left_out):
    reading = read(TOP_TWO + "3,A,,50,1\n", ["age"], unranked="last")
    assert (answers(reading), left_out(reading)) == (["A B C", "C A B"], {"with no answer": 1})


@pytest.mark.parametrize("rest", ["", "2"])
def test_choice_sets_vary_where_the_unranked_have_rows(read, answers, rest):
    text = f"id,alt,rank\n1,A,1\n1,B,{rest}\n1,C,{rest}\n2,D,1\n2,A,{rest}\n2,B,{rest}\n"
    assert answers(read(text, unranked="last")) == ["A BC", "D AB"]


def test_a_gap_is_no_top_k(read):
    with pytest.raises(InputError, match="row 3, column 'rank': 'B' has rank 3"):
        read(TOP_TWO.replace("B,2", "B,3"), unranked="last")


@pytest.mark.parametrize(
    ("text", "terms", "unranked", "cause"),
    [
        (TOP_TWO, ["age", "price"], "last", "'price' differs between alternatives"),
        ("id,alt,rank,price\n1,A,1,3\n2,B,1,4\n", ["price"], "last", "one row per answer"),
        (TOP_TWO, [], "middle", "best-worst"),
        ("id,task,alt,rank\n1,1,A,1\n1,1,B,2\n1,2,C,1\n1,2,A,2\n", [], "last", "repeated tasks"),
        (TOP_TWO + "3,A,1,50,1\n3,B,1,50,2\n", [], "last", "ties"),
    ],
)
def test_rows_are_not_made_up_in_doubt(read, text, terms, unranked, cause):
    with pytest.raises(InputError, match=f"row 2: .*lacks rows.*{cause}.*Add a row.*{unranked}"):
        read(text, terms, unranked=unranked)


def test_new_data_are_offered_the_fitted_alternatives(read, answers):
    earlier = read(TOP_TWO, unranked="last")
    new = pd.DataFrame({"id": [7], "alt": ["B"], "rank": [1]})
    assert answers(read_new_data(DataSource(unranked="last"), [], earlier, new)) == ["B AC"]
