import numpy as np
import pandas as pd
import pytest

from rankstudy.errors import InputError

ITEMS = ["q.A", "q.B", "q.C", "q.D", "q.E"]
KINDS = ["complete", "top 2", "best-worst", "ties", "spaced"]


def survey(kind, people=60):
    """Ranks among other questions that look a little like them."""
    rng = np.random.default_rng(people)
    ranks = pd.DataFrame(rng.random((people, 5)), columns=ITEMS).rank(axis=1)
    frame = {
        "complete": ranks,
        "top 2": ranks[ranks <= 2],
        "best-worst": ranks[ranks.isin([1, 5])],
        "ties": ranks.replace(3, 2),
        "spaced": 2 * ranks - 1,
    }[kind]
    seldom = np.where(np.arange(people) == 2, 3, np.nan)
    frame = frame.assign(wave=2, done=1, scale=rng.integers(1, 6, people), seldom=seldom)
    unranked = "middle" if kind == "best-worst" else "last"
    return frame, {"layout": "ranks", "unranked": unranked}


@pytest.mark.parametrize("people", [8, 400])
@pytest.mark.parametrize("kind", KINDS)
def test_other_questions_are_not_taken_for_lost_items(read, kind, people):
    frame, keys = survey(kind, people)
    assert read(frame, rank="q", **keys).data.alternatives == tuple("ABCDE")


@pytest.mark.parametrize("kind", ["complete", "top 2", "best-worst", "spaced"])
@pytest.mark.parametrize("names", [{"q.B": "qB"}, {"q.B": ""}, {"q.B": "B", "q.D": "D"}])
def test_a_misnamed_item_is_not_lost(read, kind, names):
    frame, keys = survey(kind)
    with pytest.raises(InputError, match=r"column [24].* holds ranks that the answers in \[q.A, "):
        read(frame.rename(columns=names), rank="q", **keys)


def test_an_item_that_is_also_a_term_is_not_lost(read):
    frame = survey("complete")[0][ITEMS].rename(columns={"q.E": "price"})
    with pytest.raises(InputError, match=r"column 5 \('price'\) holds ranks"):
        read(frame, ["price"], layout="ranks")


def test_a_choice_without_a_name_is_not_lost(read):
    text = "q.A,q.B,\n1,0,0\n0,1,0\n0,0,1\n"
    with pytest.raises(InputError, match="column 3, which has no name, holds ranks"):
        read(text, layout="ranks", rank="q", missing=[0], unranked="last", header_row=1)


def test_listed_columns_may_be_some_of_the_items(read):
    frame, keys = survey("complete")
    assert read(frame, rank=ITEMS[:3], **keys).data.alternatives == tuple("ABC")


def test_people_may_have_had_different_questions(read, answers):
    text = "x.A,x.B,y.C,y.D\n1,2,,\n2,1,,\n,,1,2\n,,2,1\n"
    assert answers(read(text, layout="ranks", rank="x")) == ["A B", "B A"]


ORDERS = "1,A,B,C,D\n2,D,A,B,C\n3,C,D,A,B\n4,B,C,D,A\n"


@pytest.mark.parametrize(
    ("header", "place"),
    [("top,p2,p3,p4", 2), ("p1,,p3,p4", 3), ("p1,q2,p3,p4", 3), ("p1,p2,p3,", 5)],
)
def test_a_position_is_not_lost(read, header, place):
    with pytest.raises(InputError, match=f"column {place}.* holds items that the answers"):
        read(f"id,{header}\n{ORDERS}", layout="ordering", unranked="last")


def test_another_question_about_the_items_is_no_position(read, answers):
    reading = read(f"id,p1,p2,dislike,never\n{ORDERS}", layout="ordering", unranked="last")
    assert answers(reading)[0] == "A B CD"
