import pandas as pd
import pytest

from rankstudy.errors import InputError
from rankstudy.readers.load import read_new_data
from rankstudy.settings.source import DataSource

TEXT = "injury,x\nsevere,1\nNone,2\nmild,3\n,4\nMild ,5\n"
LEVELS = ["None", "mild", "severe"]


def test_text_levels_are_declared(read, left_out):
    with pytest.raises(InputError, match=r"cannot be guessed \(severe, None, mild\).*`levels`"):
        read(TEXT, outcome="injury")
    reading = read(TEXT, ["x"], outcome="injury", levels=LEVELS)
    assert reading.data.level.tolist() == [2, 0, 1, 1]
    assert reading.data.covariates["x"].tolist() == [1, 2, 3, 5]
    assert left_out(reading) == {"with no outcome": 1}


def test_numbers_order_themselves(read):
    data = read("y,x\n10,1\n9,1\nNA,1\n11.0,1\n-99,1\n", outcome="y", missing=-99).data
    assert (data.levels, data.level.tolist()) == (("9", "10", "11"), [1, 0, 2])


def test_an_ordered_categorical_declares_its_levels(read):
    frame = pd.DataFrame({"y": pd.Categorical(["low", "high"], ["low", "high"], ordered=True)})
    assert read(frame, outcome="y").data.levels == ("low", "high")
    with pytest.raises(InputError, match="cannot be guessed"):
        read(frame.assign(y=frame["y"].cat.as_unordered()), outcome="y")


@pytest.mark.parametrize(
    ("text", "levels", "message"),
    [
        (TEXT, [*LEVELS, "fatal"], "chose the level 'fatal'"),
        (TEXT, LEVELS[1:], "row 3, column 'injury': 'None' is not one of the levels"),
        ("injury\n1\n2\n4\n", None, "nobody chose the level '3'"),
        ("injury\n1\n2\n2x\n", None, "row 4, column 'injury'"),
        ("injury\n1\n1\n", None, "everyone chose '1'"),
    ],
)
def test_levels_that_do_not_suit(read, text, levels, message):
    with pytest.raises(InputError, match=message):
        read(text, outcome="injury", levels=levels)


def test_new_data_need_no_outcome(read):
    earlier = read("y,x\n1,1\n2,2\n3,3\n", ["x"], outcome="y")
    for new, counts in [({"x": [7]}, [1, 0, 0]), ({"x": [7], "y": [3]}, [0, 0, 1])]:
        reading = read_new_data(DataSource(outcome="y"), ["x"], earlier, pd.DataFrame(new))
        assert reading.data.levels == ("1", "2", "3")
        assert reading.data.level_counts().tolist() == counts


def test_tempe(read, outside_data):
    data = read(outside_data / "tempe_cleaneddata.csv", ["age"], outcome="severity").data
    assert data.level_counts().tolist() == [27473, 7251, 4411, 559, 99]
