import hashlib
import io
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pyreadstat
import pytest

from rankstudy.errors import InputError
from rankstudy.readers import delimited
from rankstudy.readers.load import read_data
from rankstudy.settings.source import DataSource

CLEAN = """\
id,alt,rank,price,region
1,Café,1,1250.5,Süd
1,Tea,2,-0.25,Süd
2,Café,2,3,Nord
2,Tea,1,4.75,Nord
3,Café,1,5,Süd
3,Tea,2,6,Süd
"""
TERMS = ["price", "region"]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_AS_CLEAN = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands": EUROPEAN.replace("1250", "1.250"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.5"'),
    "sep line": "sep=;\n" + EUROPEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "header case": CLEAN.replace("id,alt,rank,price", "ID,Alt ,RANK,Price"),
    "label case": CLEAN.replace("3,Tea", "3,TEA").replace("6,Süd", "6,süd"),
    "decomposed accent": CLEAN.replace("3,Café", "3,Cafe\u0301"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces and quotes": CLEAN.replace(",Café", ',"Café"').replace(",", ", "),
    "title rows": "Drinks, 2024\n# id,none\n\n" + CLEAN,
    "empty rows": CLEAN.replace("2,Café", "\n  \n,,,,\n2,Café") + "\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("d\n", "d,\n"),
    "whole numbers with a point": CLEAN.replace("3,Tea,2", "3.0,Tea,2.0"),
    "full stop": CLEAN.replace("3,Tea", "3,Tea."),
    "quoted decimal commas": CLEAN.replace("1250.5,", '"1250,5",')
    .replace("-0.25", '"-0,25"')
    .replace("4.75", '"4,75"'),
    "ticked boxes": CLEAN.replace("region", "region,boxes").replace("d\n", 'd,"1,3"\n'),
    "typeset minus": CLEAN.replace("-", "−"),
}


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_FILE_BYTES", 120)


def clean_frame():
    return pd.read_csv(io.StringIO(CLEAN))


def assert_clean(reading):
    expected = clean_frame()
    expected["region=Süd"] = (expected.pop("region") == "Süd") * 1.0
    found = reading.data.to_frame().astype({"id": int})
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_exact=True)


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_untidy_text_gives_the_clean_result(read, any_size, variant):
    assert_clean(read(SAME_AS_CLEAN[variant], TERMS))


def test_the_account_says_what_was_found(read):
    form = read(f"Drinks\n\n{EUROPEAN}".encode("cp1252"), TERMS).account.form
    assert form[:4] == (
        "CP1252 text",
        "separated by semicolons",
        "decimal commas",
        "header in row 3",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        (CLEAN.encode("utf-16-le"), "set `encoding`"),
        ("id,alt,rank\n", "no rows of data"),
        (b"\x81\x8d\x00\xff\x90" * 9, "not text in a known encoding"),
        ("Title\n\n" + CLEAN.replace("2,Tea,1,4.75", "\n2,Tea,1,4.7.5"), "row 8, column 'price'"),
        (CLEAN.replace("4.75", "4,75"), "row 5: 6 cells, where the header has 5"),
        ("id,alt,rank,price\n1,A,1,4,75\n1,B,2,3,50\n", "row 2: 5 cells"),
        (CLEAN[:-8], "row 7: 3 cells"),
        (CLEAN.replace("3,Nord", '3,"Nord'), "line 4.*quotation marks"),
        (CLEAN.replace("region", "price"), "2 columns are named 'price'"),
        (CLEAN.replace("2,Tea", ",Tea"), "row 5, column 'id': this cell is empty"),
        (CLEAN + "Total,,9,1269,\n", "row 8.*totals"),
        ("A,B\n1,2\n", "set `layout`"),
    ],
)
def test_faults_are_named(read, any_size, text, message):
    with pytest.raises(InputError, match=message):
        read(text, TERMS)


def test_an_ambiguous_mark_is_not_guessed(read):
    text = "y;x\n1;1.250\n2;2.500\n"
    with pytest.raises(InputError, match=r"row 2, column 'x'.*`decimal"):
        read(text, ["x"], outcome="y")
    assert read(text, ["x"], outcome="y", decimal=",").data.covariates["x"].tolist() == [1250, 2500]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav"])
def test_other_formats(read, tmp_path, suffix):
    path, frame = tmp_path / f"answers.{suffix}", clean_frame()
    {
        "xlsx": partial(frame.to_excel, startrow=2, startcol=1),
        "parquet": frame.to_parquet,
        "dta": partial(pyreadstat.write_dta, frame),
        "sav": partial(pyreadstat.write_sav, frame),
    }[suffix](path)
    assert_clean(read(path, TERMS))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match=f"not a readable .{suffix} file"):
        read(path, TERMS)


def test_frames_with_an_index_categories_and_mixed_cells(read):
    frame = clean_frame().astype({"alt": "category", "price": object, "rank": "Int8"})
    frame.loc[2, "price"] = "3"
    assert_clean(read(frame.set_index(["id", "alt"]), TERMS))


def test_a_frame_of_lists(read, answers):
    assert answers(read(pd.DataFrame({"order": [["B", "A"]]}), layout="list")) == ["B A"]


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels(read, answers, tmp_path, suffix):
    path = tmp_path / f"labelled.{suffix}"
    frame = pd.DataFrame({"p1": [1, 2, 2], "p2": [2, 1, 9], "y": [2, 1, 3], "age": [18, 30, 40]})
    items = {1: "Bus", 2: "Car", 9: "no answer"}
    labels = {"p1": items, "p2": items, "y": {1: "low", 2: "mid", 3: "high"}, "age": {18: "adult"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    keys = {"layout": "ordering", "unranked": "last", "missing": [9]}
    reading = read(path, ["y", "age"], numeric=["age"], **keys)
    assert answers(reading) == ["Bus Car", "Car Bus", "Car Bus"]
    assert list(reading.data.covariates) == ["y=mid", "y=high", "age"]
    assert list(read(path, ["y"], numeric=["y"], **keys).data.covariates) == ["y"]
    assert read(path, outcome="y").data.levels == ("low", "mid", "high")


def test_utf8_is_not_mistaken_for_windows_text(read):
    assert read("id,alt,rank\n1,€5,1\n1,Tea,2\n").account.first_answer == "€5 > Tea"


def test_a_workbook_with_stored_and_typed_numbers(read, tmp_path):
    path = tmp_path / "book.xlsx"
    pd.DataFrame({"y": [1, 2], "a": [1.125, 2.375], "b": ["1\xa0506,5", "2"]}).to_excel(path)
    for decimal in (None, ","):
        values = read(path, ["a", "b"], outcome="y", decimal=decimal).data.covariates
        assert (values["a"].tolist(), values["b"].tolist()) == ([1.125, 2.375], [1506.5, 2])


def test_sheets(read, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Exported"]}).to_excel(book, sheet_name="Notes", index=False)
        clean_frame().to_excel(book, sheet_name="Wave 1", index=False)
        clean_frame()[:2].to_excel(book, sheet_name="Wave 2", index=False)
    with pytest.raises(InputError, match=r"sheets Wave 1, Wave 2 could.*`sheet`"):
        read(path, TERMS)
    assert_clean(read(path, TERMS, sheet="wave 1"))


def test_too_many_items_on_offer(read):
    frame = pd.DataFrame({"id": 1, "alt": range(151), "rank": range(1, 152)})
    with pytest.raises(InputError, match="more than 150 alternatives"):
        read(frame)


def test_a_path_is_relative_to_the_config_and_checked(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    assert_clean(read_data(DataSource(path="a.csv"), TERMS, folder=tmp_path))
    with pytest.raises(InputError, match="SHA-256"):
        read_data(DataSource(path="a.csv", sha256="0" * 64), folder=tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_data(DataSource(path="b.csv"), folder=tmp_path)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The address of a folder served on loopback, and the paths requested from it."""
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.csv").write_bytes(CLEAN.encode())
    requested = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}", requested
        http.shutdown()


def test_an_address_is_downloaded_once_unless_overridden(server):
    address, requested = server
    source = DataSource(path=f"{address}/a.csv", sha256=hashlib.sha256(CLEAN.encode()).hexdigest())
    assert_clean(read_data(source, TERMS, override=clean_frame()))
    assert not requested
    for _ in range(2):
        assert_clean(read_data(source, TERMS))
    assert requested == ["/a.csv"]


@pytest.mark.parametrize(("name", "message"), [("a.csv", "does not match"), ("b.csv", "404")])
def test_a_bad_download_is_not_kept(server, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_data(DataSource(path=f"{server[0]}/{name}", sha256="0" * 64))
    assert not any((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(
    ("layout", "text"),
    [("ranks", "1,2,3\n2,1,3\n3,2,1\n"), ("ordering", "A,B,C\nB,A,C\nA,C,B\nC,B,A\n")],
)
def test_a_row_of_data_is_no_header(read, layout, text):
    with pytest.raises(InputError, match="`header_row`"):
        read(text, layout=layout)
    assert read(text, layout=layout, header_row=1).account.people == text.count("\n") - 1


@pytest.mark.parametrize("text", ["who,1,2\n7,1,2\n8,2,1\n", "2023,2024\n1,2\n2,1\n"])
def test_items_may_be_named_by_numbers(read, text):
    assert read(text, layout="ranks").account.people == 2


def test_a_guessed_header_is_named_when_a_column_is_not_found(read):
    with pytest.raises(InputError, match=r"no column 'age'.*Row 3.*`header_row`"):
        read(f"Drinks\n\n{CLEAN}", ["age"])
