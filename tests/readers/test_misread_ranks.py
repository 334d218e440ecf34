import numpy as np
import pandas as pd
import pytest

from rankstudy.errors import InputError

ITEMS = list("ABCDEF")
LAST = {"layout": "ranks", "unranked": "last"}


def top_three(code="", people=200):
    """Three popular items and three that are seldom ranked."""
    utility = np.random.default_rng(people).gumbel(size=(people, 6)) + np.repeat([2.5, 0], 3)
    ranks = pd.DataFrame(-utility, columns=ITEMS).rank(axis=1).astype(int)
    return ranks.astype(str).where(ranks <= 3, code)


def csv(frame):
    return frame.to_csv(index=False)


@pytest.mark.parametrize("people", [40, 1000])
@pytest.mark.parametrize("code", ["0", "77", "88", "98", "99", "999", "-99", "-", "not ranked"])
def test_a_code_for_no_rank_is_named(read, answers, code, people):
    text = csv(top_three(code, people))
    with pytest.raises(InputError, match=rf"row \d+, column '.': '{code}' .*`missing"):
        read(text, **LAST)
    expected = answers(read(csv(top_three("", people)), **LAST))
    assert answers(read(text, missing=[code], **LAST)) == expected


@pytest.mark.parametrize(("code", "keys"), [("9", {}), ("n/a", {}), ("99", {"rank": ITEMS})])
def test_codes_that_can_only_mean_last_are_read(read, answers, code, keys):
    expected = answers(read(csv(top_three()), **LAST))
    assert answers(read(csv(top_three(code)), **keys, **LAST)) == expected


@pytest.mark.parametrize("unranked", ["middle", "absent"])
@pytest.mark.parametrize("code", ["9", "99"])
def test_a_code_is_not_put_last_against_the_config(read, code, unranked):
    with pytest.raises(InputError, match=rf"missing: \[{code}\]"):
        read(csv(top_three(code)), layout="ranks", rank=ITEMS, unranked=unranked)


def long(frame):
    return csv(frame.reset_index(names="id").melt("id", var_name="alt", value_name="rank"))


@pytest.mark.parametrize(
    ("code", "unranked"), [("9", "absent"), ("99", "absent"), ("99", "middle"), ("999", None)]
)
def test_a_code_in_a_long_file_is_named(read, code, unranked):
    with pytest.raises(InputError, match=rf"row \d+, column 'rank': .*missing: \[{code}\]"):
        read(long(top_three(code)), unranked=unranked)


@pytest.mark.parametrize("keys", [{"unranked": "last"}, {"unranked": "absent", "missing": [99]}])
def test_a_code_in_a_long_file_is_read_as_the_config_says(read, answers, keys):
    assert answers(read(long(top_three("99")), **keys)) == answers(read(long(top_three()), **keys))


def test_places_in_a_larger_field_are_no_codes(read, answers):
    text = "id,alt,rank\n1,A,99\n1,B,12\n2,A,3\n2,B,77\n"
    assert answers(read(text)) == ["B A", "A B"]


def picks(with_worst):
    ranks = pd.DataFrame(np.random.default_rng(0).random((200, 5)), columns=ITEMS[:5]).rank(axis=1)
    return ((ranks == 1).astype(int) - with_worst * (ranks == 5).astype(int)).add_prefix("pick_")


PICKS = [
    (0, {"missing": [0, 99], "unranked": "last"}),
    (1, {"missing": [99], "unranked": "middle"}),
]


@pytest.mark.parametrize(("with_worst", "keys"), PICKS)
def test_a_misnamed_column_of_picks_is_not_lost(read, with_worst, keys):
    frame = picks(with_worst).rename(columns={"pick_C": "pik_C"})
    frame.loc[7] = 99
    text = csv(frame)
    with pytest.raises(InputError, match=r"column 3 \('pik_C'\) holds picks"):
        read(text, layout="ranks", rank="pick", **keys)


@pytest.mark.parametrize(("with_worst", "keys"), PICKS)
def test_indicators_beside_picks_are_no_items(read, with_worst, keys):
    frame = picks(with_worst).astype(str).assign(female=[0, 1] * 100, skipped=0)
    frame.iloc[:20, :5], frame.iloc[:20, -1] = "", 1
    data = read(csv(frame), layout="ranks", rank="pick", **keys).data
    assert (data.alternatives, len(data.people)) == (tuple("ABCDE"), 180)


@pytest.mark.parametrize(("with_worst", "keys"), PICKS)
def test_unused_columns_beside_picks_raise_no_question(read, with_worst, keys):
    frame = picks(with_worst).assign(income="1,500", other=[1] + [0] * 199)
    frame.iloc[:20, :5] = 0
    data = read(frame.to_csv(index=False, sep="\t"), layout="ranks", rank="pick", **keys).data
    assert (data.alternatives, len(data.people)) == (tuple("ABCDE"), 180)


@pytest.mark.parametrize("code", ["0", "9", "99", "-"])
def test_a_code_that_hides_every_column_is_named(read, code):
    frame = top_three(code).replace({"2": code, "3": code}).assign(kids=[1, 2, 3, 4] * 50)
    frame.loc[::2] = top_three(code).assign(kids=2)[::2]
    with pytest.raises(InputError, match=rf"row \d+, column '.': '{code}' .*`missing"):
        read(csv(frame), **LAST)


def test_a_typo_does_not_hide_a_column(read):
    frame = top_three().assign(G="")
    frame.loc[5] = ["", "2", "3", "", "", "", "1"]
    frame.loc[9, "G"] = "l"
    with pytest.raises(InputError, match="row 11, column 'G': 'l' is no rank"):
        read(csv(frame), **LAST)


def test_an_item_ranked_once_in_a_large_file_is_not_lost(read):
    frame = top_three(people=3000).assign(G="")
    frame.loc[5] = ["1", "2", "", "", "", "", "3"]
    with pytest.raises(InputError, match=r"column 7 \('G'\) holds ranks"):
        read(csv(frame), **LAST)


@pytest.mark.parametrize("unranked", ["last", "middle", "absent"])
def test_top_ranks_are_no_ordering(read, unranked):
    with pytest.raises(InputError, match=r"row \d+, column .*too few items.*`layout: ranks`"):
        read(csv(top_three()), layout="ordering", unranked=unranked)


def test_ranks_of_varying_length_are_no_ordering(read):
    with pytest.raises(InputError, match=r"row 3, column 'C'.*after an empty.*`layout: ranks`"):
        read("A,B,C\n1,2,3\n1,,2\n,2,1\n", layout="ordering", unranked="absent")


def test_numbered_items_may_leave_the_last_positions_empty(read, answers):
    text = "p1,p2,p3,p4\n2,1,,\n3,1,2,\n"
    assert answers(read(text, layout="ordering", unranked="last")) == ["2 1 3", "3 1 2"]


def test_words_in_a_numeric_term_point_to_missing(read):
    text = "A;B;age\n1;2;30,5\n2;1;no answer\n2;1;41,5\n1;2;52\n"
    with pytest.raises(InputError, match=r"'no answer' is not a number\. .*`missing`"):
        read(text, ["age"], layout="ranks")
    assert len(read(text, ["age"], layout="ranks", missing=["no answer"]).data.people) == 3
