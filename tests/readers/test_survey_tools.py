import csv
import io

import openpyxl
import pandas as pd
import pytest

from rankstudy.errors import InputError

QUALTRICS = """\
ResponseId,Finished,Q3_4,Q3_1,Q3_7,Q3_7_TEXT,Q4_1,Q4_2,Q5
Response ID,Finished,"Rank - best
first - Bus - express","Rank - best
first - Car","Rank - best
first - Other","Rank - best
first - Other - Text",Tick - Rain,Tick - Snow,Age
"{""ImportId"":""_recordId""}","{""ImportId"":""finished""}","{""ImportId"":""QID3_4""}",\
"{""ImportId"":""QID3_1""}","{""ImportId"":""QID3_7""}","{""ImportId"":""QID3_7_TEXT""}",\
"{""ImportId"":""QID4_1""}","{""ImportId"":""QID4_2""}","{""ImportId"":""QID5""}"
R_1,1,2,1,3,Skates,1,,30
R_2,1,1,-99,,,1,1,41
R_3,0,3,2,1,Boat,,1,-99
"""

SURVEYMONKEY = """\
Respondent ID,Collector ID,Rank these,,,Age
,,A,B,C,Open-Ended Response
11,5,2,3,1,30
12,5,N/A,2,1,41
"""


def as_workbook(text, path):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append(row)
    book.save(path)
    return path


@pytest.fixture(params=["csv", "utf-16 tsv", "xlsx", "DataFrame"])
def export(request, tmp_path):
    def export(text):
        frame = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        if request.param == "xlsx":
            return as_workbook(text, tmp_path / "export.xlsx")
        if request.param == "utf-16 tsv":
            tabbed = io.StringIO()
            csv.writer(tabbed, delimiter="\t").writerows(csv.reader(io.StringIO(text)))
            return tabbed.getvalue().encode("utf-16")
        return frame if request.param == "DataFrame" else text

    return export


@pytest.mark.parametrize("keys", [{}, {"rank": "Q3"}, {"rank": ["Q3_4", "Q3_1", "Q3_7"]}])
def test_qualtrics(read, answers, left_out, export, keys):
    reading = read(export(QUALTRICS), ["Age"], layout="ranks", unranked="last", **keys)
    assert answers(reading) == ["Car Bus - express Other", "Bus - express CarOther"]
    assert left_out(reading) == {"with no value for Age": 1}


def test_qualtrics_rows_are_numbered_as_a_spreadsheet_shows_them(read):
    with pytest.raises(InputError, match="row 5, column 'Q3_1'"):
        read(QUALTRICS, layout="ranks")


@pytest.mark.parametrize("keys", [{}, {"rank": "Rank these"}, {"unranked": "last"}])
def test_surveymonkey(read, answers, export, keys):
    reading = read(export(SURVEYMONKEY), ["age"], layout="ranks", **keys)
    assert answers(reading) == ["C A B", "C B"]
    assert reading.data.covariates["age"].tolist() == [30, 30, 30, 41, 41]


@pytest.mark.parametrize("name", ["G1Q2[{}]", "Which is best? [Rank {}]"])
def test_limesurvey(read, answers, name):
    positions = ",".join(name.format(number) for number in (1, 2, 3))
    text = f"id,lastpage,{positions},G1Q3[SQ001],G1Q3[SQ002]\n1,1,B,A,C,Y,Y\n2,1,C,,,Y,Y\n"
    assert answers(read(text, layout="ordering", unranked="last")) == ["B A C", "C AB"]


def test_microsoft_forms(read, answers, tmp_path):
    text = 'ID,Email,Rank these,Why?\n1,anonymous,B;A;C;,"Cheap, fast"\n2,anonymous,C;B;A;,\n'
    path = as_workbook(text, tmp_path / "forms.xlsx")
    assert answers(read(path, layout="list")) == ["B A C", "C B A"]


def test_preflib(read, answers):
    names = "".join(f"# ALTERNATIVE NAME {n}: {name}\n" for n, name in enumerate("ABCD", 1))
    text = f"# NUMBER VOTERS: 11\n{names}9: 3,{{1,2,4}}\n2: {{4, 1}}, {{2}}, 3\n"
    reading = read(text, name="votes.toc")
    assert answers(reading) == ["C ABD", "AD B C"]
    assert reading.data.people.weights.tolist() == [9, 2]
    assert reading.account.people == 11
    for old, new, message in [
        ("9:", "8:", "11 voters, but the counts add up to 10"),
        ("4}\n", "4\n", "line 6: this is not a count and an order"),
        ("9: 3", "9: 7", "line 6: '7' is not one of the alternatives"),
    ]:
        with pytest.raises(InputError, match=message):
            read(text.replace(old, new), name="votes.toc")


@pytest.mark.parametrize("first_column", ["Respondent ID", "Nummer"])
def test_anonymous_surveymonkey(read, answers, export, first_column):
    text = (
        f"{first_column},Collector ID,Start Date,End Date,IP Address,Email Address,Rank these,,,\n"
        ",,,,,,A,B,C,D\n"
        "11,5,01/02/2024,01/02/2024,,,2,3,1,4\n"
        "12,5,01/03/2024,01/03/2024,,,4,2,1,3\n"
        "13,5,01/03/2024,01/04/2024,,,1,2,3,4\n"
    )
    assert answers(read(export(text), layout="ranks")) == ["C A B D", "C B D A", "A B C D"]


TOP, LABELS = "Respondent ID,Collector ID,Rank these,,,,Sex", ",,A,B,C,D,Response"
ROWS = "11,5,2,3,1,4,F\n12,5,4,2,1,3,M\n13,5,1,2,3,4,F\n14,5,3,1,4,2,M\n"


@pytest.mark.parametrize("keys", [{}, {"rank": "Rank these"}])
@pytest.mark.parametrize(
    ("top", "labels", "message"),
    [
        (TOP, ",,,B,C,D,Response", "first column of 'Rank these' has no label"),
        (TOP, ",,A,,C,D,Response", "after 'Rank these - A' holds answers, but has no label"),
        (TOP, ",,A,B,C", "after 'Rank these - C' holds answers, but has no label"),
        (TOP, ",A,B,C,D,Response", "'Response' does not seem to name an item"),
        (TOP, ",A,B,C,D,Open-Ended Response", "stands among the items of 'Rank these'"),
        (TOP, ",,,A,B,C,D", "first column of 'Rank these' has no label"),
        (TOP.replace("Collector ID,", "") + ",", LABELS, "first column of 'Rank these'"),
    ],
)
def test_surveymonkey_header_rows_that_do_not_line_up(read, export, top, labels, message, keys):
    with pytest.raises(InputError, match=f"{message}.*Line up the header's rows"):
        read(export(f"{top}\n{labels}\n{ROWS}"), layout="ranks", **keys)


def test_a_surveymonkey_item_under_the_next_question(read, export):
    data = export(f"Respondent ID,Collector ID,Rank these,,,Sex,\n{LABELS}\n{ROWS}")
    with pytest.raises(InputError, match="header's rows line up"):
        read(data, layout="ranks")
    with pytest.raises(InputError, match=r"column 6 \('Sex - D'\) holds ranks"):
        read(data, layout="ranks", rank="Rank these")


def test_an_item_called_response_is_read_once_listed(read, answers):
    text = f"{TOP}\n{LABELS.replace('D', 'Response')}\n{ROWS}"
    items = [f"Rank these - {item}" for item in ("A", "B", "C", "Response")]
    assert answers(read(text, layout="ranks", rank=items))[0] == "C A B Response"


@pytest.mark.parametrize("place", [3, 7])
def test_an_empty_column_makes_no_difference_to_surveymonkey(read, answers, place):
    rows = [row.split(",") for row in f"{TOP}\n{LABELS}\n{ROWS}".splitlines()]
    text = "\n".join(",".join([*row[:place], "", *row[place:]]) for row in rows)
    reading = read(text, ["Sex"], layout="ranks")
    assert (answers(reading)[0], list(reading.data.covariates)) == ("C A B D", ["Sex=M"])


@pytest.mark.parametrize(
    ("keys", "message"), [({}, "header's rows line up"), ({"rank": "Q1"}, "'Q1_1': its")]
)
def test_a_qualtrics_item_without_its_text(read, keys, message):
    text = "ResponseId,Q1_1,Q1_2,Q1_3\nResponse ID,,Rank - B,Rank - C\na,1,2,3\nb,3,1,2\nc,2,3,1\n"
    with pytest.raises(InputError, match=message):
        read(text, layout="ranks", **keys)
