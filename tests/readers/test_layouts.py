import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rankstudy.errors import InputError
from rankstudy.readers.load import read_data
from rankstudy.settings.source import DataSource

GAME = Path(__file__).parents[2] / "configs" / "data" / "game.csv"
PREFLIB = "".join(f"# ALTERNATIVE NAME {n}: {name}\n" for n, name in enumerate("ABCD", 1))
ABCD = {"alternatives": list("ABCD")}

A_OVER_B = {
    "long": ("id,alt,rank\n1,A,1\n1,B,2\n1,C,\n1,D,\n", {}),
    "ranks": ("A,B,C,D\n1,2,,\n", {"rank": list("ABCD")}),
    "ordering": ("first,second\nA,B\n", ABCD),
    "list": ("ranking\nA;B;\n", ABCD),
    "preflib": (PREFLIB + "1: 1,2\n", {}),
}


@pytest.mark.parametrize("layout", A_OVER_B)
def test_unranked_items_need_a_meaning(read, answers, layout):
    text, keys = A_OVER_B[layout]
    assert answers(read(text, layout=layout, unranked="last", **keys)) == ["A B CD"]
    assert answers(read(text, layout=layout, unranked="absent", **keys)) == ["A B"]
    with pytest.raises(InputError, match=r"'C' has no rank.*last.*middle.*absent"):
        read(text, layout=layout, **keys)


def test_an_item_that_nobody_ranked_is_still_found(read, answers):
    assert answers(read("A,B,C,D\n1,2,,\n", layout="ranks", unranked="last")) == ["A B CD"]


def test_one_row_means_two_things(read):
    text = "A,B,C\n2,3,1\n"
    assert read(text, layout="ranks").account.first_answer == "C > A > B"
    assert read(text, layout="ordering").account.first_answer == "2 > 3 > 1"


@pytest.mark.parametrize("ranks", ["1,2,2,4", "1,2,2,3", "1,2.5,2.5,4", "1,3,3,4"])
def test_ties_in_any_convention(read, ranks):
    reading = read(f"A,B,C,D\n{ranks}\n", layout="ranks", rank=list("ABCD"))
    assert reading.account.first_answer == "A > {B, C} > D"
    assert reading.data.rank.tolist() == [1, 2, 2, 4]


def test_ranks_with_gaps_are_an_order(read, answers):
    assert answers(read("A,B,C\n1,5,3\n", layout="ranks")) == ["A C B"]


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("ranks", "A,B,C,D,E\n,5,,1,\n"),
        ("ordering", "p1,p2,p3,p4,p5\nD,,,,B\n"),
        ("ordering", "best,worst\nD,B\n"),
        ("list", "answer\nD;B\n"),
    ],
)
def test_best_worst_is_a_tie_in_the_middle(read, answers, layout, text):
    columns = text.partition("\n")[0].split(",")
    reading = read(text, layout=layout, unranked="middle", rank=columns, alternatives=list("ABCDE"))
    assert answers(reading) == ["D ACE B"]


@pytest.mark.parametrize(
    ("row", "unranked", "message"),
    [
        ("1,,,,5", "last", r"row 2, column 'E'.*unranked: middle"),
        ("1,,3,,5", "middle", r"row 2, column 'C'.*one gap"),
        ("1,2,,,", "middle", r"worst item has the last rank"),
        ("1,2,3,4,0", "last", r"row 2, column 'E': '0' is no rank.*`missing`"),
        ("1,2,3,4,x", "last", r"row 2, column 'E': 'x' is not a number"),
        ("1,2,3,4,4.5", "last", r"column 'E'.*neither whole nor tied"),
    ],
)
def test_ranks_that_make_no_sense(read, row, unranked, message):
    with pytest.raises(InputError, match=message):
        read(f"A,B,C,D,E\n{row}\n", layout="ranks", rank=list("ABCDE"), unranked=unranked)


@pytest.mark.parametrize(
    ("layout", "text", "place"),
    [
        ("long", "id,alt,rank\n1,A,1\n1,B,2\n1,a,3\n", "row 4, column 'alt'"),
        ("ordering", "p1,p2,p3\nA,B,C\nC,B,A\nA,B,A\n", "row 4, column 'p3'"),
        ("list", "id,answer\n1,A;B;C\n2,A;B;A\n", "row 3, column 'answer'"),
        ("preflib", PREFLIB + "2: 1,{2,1},3,4\n", "line 5"),
    ],
)
def test_an_item_listed_twice(read, layout, text, place):
    with pytest.raises(InputError, match=f"{place}: 'A' is listed twice"):
        read(text, layout=layout)


def test_a_single_ranked_item(read, answers, left_out):
    text = "A,B,C\n1,2,3\n,1,\n0,0,0\n2,2,2\n"
    keys = {"layout": "ranks", "rank": list("ABC"), "missing": [0]}
    assert answers(read(text, unranked="last", **keys)) == ["A B C", "B AC"]
    assert left_out(read(text, unranked="absent", **keys)) == {
        "with no answer": 1,
        "with a single item on offer": 1,
        "with all items tied": 1,
    }


def test_choice_sets_and_task_counts_vary_and_people_keep_file_order(read, answers):
    rows = ["z,2,B,1", "007,1,E,1", "z,1,C,1", "z,2,A,2", "007,1,D,2", "z,1,A,2", "z,1,B,2"]
    reading = read("id,task,alt,rank\n" + "\n".join(rows))
    assert reading.data.people.ids.tolist() == ["z", "007"]
    assert reading.data.person_start.tolist() == [0, 2, 3]
    assert answers(reading) == ["B A", "C AB", "E D"]


def test_wide_rows_of_one_person_need_a_task(read):
    text = "who,round,A,B\nx,1,1,2\ny,1,2,1\nx,2,2,1\n"
    keys = {"layout": "ranks", "id": "who", "rank": ["A", "B"]}
    assert read(text, task="round", **keys).data.person_start.tolist() == [0, 2, 3]
    with pytest.raises(InputError, match=r"row 4, column 'who'.*row 2.*`task`"):
        read(text, **keys)


def test_the_base(read):
    text = "id,alt,rank\n1,s10,1\n1,s9,2\n"
    assert read(text).account.base == "s10"
    assert read(text, base="S9").data.base == 0
    assert read("Z,A\n1,2\n", layout="ranks").account.base == "A"
    with pytest.raises(InputError, match="Did you mean 's10'"):
        read(text, base="s100")


def test_labels_stay_text(read):
    data = read("id,alt,rank\n007,NA,1\n007,None,2\n7,NA,2\n7,None,1\nNA,null,1\nNA,NA,2\n").data
    assert data.people.ids.tolist() == ["007", "7", "NA"]
    assert data.alternatives == ("NA", "None", "null")


def test_ids_that_differ_in_case(read):
    assert len(read("id,alt,rank\nab,A,1\nAB,B,2\nab,C,3\n").data.people) == 1
    assert len(read("id,alt,rank\nab,A,1\nab,B,2\nAB,A,1\nAB,B,2\n").data.people) == 2


def test_two_ranking_questions_are_not_guessed_between(read):
    text = "x_A,x_B,y_C,y_D\n1,2,2,1\n2,1,2,1\n"
    with pytest.raises(InputError, match=r"x_A, x_B.*y_C, y_D.*`rank`"):
        read(text, layout="ranks")
    assert read(text, layout="ranks", rank="y").data.alternatives == ("C", "D")


def test_a_column_that_may_be_an_item_is_asked_about(read):
    with pytest.raises(InputError, match=r"\[A, B, C\] or in \[A, B, C, D\]"):
        read("A,B,C,D\n1,2,2,3\n", layout="ranks")
    assert read("A,B,C,D\n1,2,2,3\n3,2,2,1\n", layout="ranks").data.alternatives == tuple("ABCD")


def test_a_typo_does_not_hide_an_item(read):
    with pytest.raises(InputError, match="row 4, column 'C'"):
        read("A,B,C,age\n1,2,3,40\n3,1,2,50\n2,1,3x,60\n3,2,1,70\n", layout="ranks")


def test_positions_are_ordered_by_their_number(read, answers):
    text = "pick10,pick2,note,pick1\nC,B,fine,A\n"
    assert answers(read(text, layout="ordering")) == ["A B C"]


@pytest.mark.parametrize("terms", [[], ["intercept", "own", "hours"]])
def test_game(read, terms):
    data = read(GAME, terms, layout="ranks").data
    assert data.alternatives == ("Xbox", "PlayStation", "PSPortable", "GameCube", "GameBoy", "PC")
    assert (len(data.people), data.base) == (91, 5)
    frame, wide = data.to_frame(), pd.read_csv(GAME)
    assert frame["rank"].tolist() == wide.iloc[:, :6].to_numpy().ravel().tolist()
    if terms:
        assert frame["own"].tolist() == wide.iloc[:, 6:12].to_numpy().ravel().tolist()
        assert frame["hours"].tolist() == wide["hours"].repeat(6).tolist()


def test_carconf(read, outside_data):
    data = read(outside_data / "carconf.csv", layout="ranks", unranked="last").data
    assert data.alternatives == ("price", "exterior", "brand", "tech.equip", "country", "interior")
    assert len(data.people) == 435


def test_apa(read, outside_data):
    path = outside_data / "apa1980_orderings.csv"
    data = read(path, layout="ordering", unranked="last", missing=[0]).data
    firsts = pd.read_csv(path)["Rank_1"].value_counts().sort_index()
    assert data.rank_counts()[:, 0].tolist() == firsts.tolist()
    with pytest.raises(InputError, match=r"'0' is listed twice.*`missing`"):
        read(path, layout="ordering", unranked="last")


def test_skaters(read, outside_data):
    data = read(outside_data / "skaters.toc").data
    assert data.rank_counts()[data.alternatives.index("Alexei Yagudin"), 0] == 9
    assert np.sum(data.tie_sizes == 2) == 6


FLOATS = st.floats(allow_nan=False, allow_infinity=False)
TASK = st.dictionaries(
    st.sampled_from("ABCDE"), st.tuples(st.integers(1, 5), FLOATS), min_size=2
).filter(lambda task: len({rank for rank, _ in task.values()}) > 1)


@given(st.lists(st.lists(TASK, min_size=1, max_size=3), min_size=1, max_size=4))
def test_written_rankings_read_back_exactly(tmp_path_factory, people):
    rows = [
        (person, number, item, 1 + sum(other < rank for other, _ in task.values()), x)
        for person, tasks in enumerate(people)
        for number, task in enumerate(tasks)
        for item, (rank, x) in sorted(task.items(), key=lambda pair: (pair[1][0], pair[0]))
    ]
    frame = pd.DataFrame(rows, columns=["id", "task", "alt", "rank", "x"])
    path = tmp_path_factory.mktemp("written") / "long.csv"
    read_data(DataSource(numeric="x"), ["x"], override=frame).data.to_frame().to_csv(path)
    data = read_data(DataSource(numeric="x"), ["x"], override=path).data
    assert [data.alternatives[index] for index in data.alternative] == frame["alt"].tolist()
    assert data.rank.tolist() == frame["rank"].tolist()
    assert data.covariates["x"].tolist() == frame["x"].tolist()
    assert np.diff(data.person_start).tolist() == list(map(len, people))


def test_the_manuals_examples_hold_the_answers_that_it_says(tmp_path, answers):
    manual = (GAME.parents[2] / "docs" / "data.md").read_text("utf-8")
    examples = re.findall(r"```(?:csv|text)\n(.*?)```\n\n```yaml\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 5
    for text, config in examples:
        source = DataSource(**yaml.safe_load(config)["data"])
        (tmp_path / source.path).write_text(text)
        assert answers(read_data(source, folder=tmp_path)) == ["Car Bus Bike", "Bike Car Bus"]


@pytest.mark.parametrize("people", [10, 200])
@pytest.mark.parametrize("count", [3, 4, 8])
@pytest.mark.parametrize("kind", ["complete", "top 1", "top 2", "best-worst", "dense ties"])
def test_item_columns_are_found_or_asked_about(read, people, count, kind):
    rng = np.random.default_rng([people, count])
    items = list("ABCDEFGH")[:count]
    ranks = pd.DataFrame(rng.random((people, count)), columns=items).rank(axis=1)
    frame = {
        "complete": ranks,
        "top 1": ranks[ranks <= 1],
        "top 2": ranks[ranks <= 2],
        "best-worst": ranks[ranks.isin([1, count])],
        "dense ties": (ranks * 0 + rng.integers(0, count, ranks.shape)).rank(
            axis=1, method="dense"
        ),
    }[kind].assign(sex=rng.integers(1, 3, people), age=rng.integers(18, 80, people))
    frame.insert(0, "respondent", range(1, people + 1))
    unranked = "middle" if kind == "best-worst" else "last"
    try:
        assert list(read(frame, layout="ranks", unranked=unranked).data.alternatives) == items
    except InputError:
        assert kind != "complete"


def test_the_worst_column_comes_last(read, answers):
    keys = {"layout": "ordering", "alternatives": list("ABCD")}
    text = "worst,best\nA,B\nB,C\nC,A\n"
    assert answers(read(text, unranked="middle", **keys))[0] == "B CD A"
    with pytest.raises(InputError, match=r"column 'worst'.*`unranked: middle`"):
        read(text, unranked="last", **keys)
    with pytest.raises(InputError, match="List them under `rank`"):
        read("worst,next,best\nA,B,C\nB,C,A\n", unranked="middle", **keys)
    with pytest.raises(InputError, match="List the best first"):
        read(text, rank=["worst", "best"], unranked="middle", **keys)
    with pytest.raises(InputError, match="odd number of places"):
        read("best1,best2,worst\nA,B,C\nB,C,A\n", unranked="middle", **keys)


def test_a_column_of_choices(read, answers):
    text = "id,alt,choice\n1,A,0\n1,B,1\n1,C,0\n"
    with pytest.raises(InputError, match=r"`missing: \[0\]` and `unranked: last`"):
        read(text, rank="choice")
    assert answers(read(text, rank="choice", missing=[0], unranked="last")) == ["B AC"]


@pytest.mark.parametrize("missing", [[], [0]])
def test_maxdiff_coding(read, answers, missing):
    text = "id,alt,rank\n1,A,-1\n1,B,0\n1,C,1\n1,D,0\n2,A,1\n2,B,-1\n2,E,0\n"
    assert answers(read(text, unranked="middle", missing=missing)) == ["C BD A", "A E B"]
    with pytest.raises(InputError, match="`unranked: middle`"):
        read(text, unranked="last", missing=missing)
    wide = {"layout": "ranks", "rank": list("ABCD"), "unranked": "middle", "missing": missing}
    assert answers(read("A,B,C,D\n-1,0,1,0\n", **wide)) == ["C BD A"]
    with pytest.raises(InputError, match="row 2: this answer has both zeros and blanks"):
        read("A,B,C,D\n-1,,1,0\n", **wide)
