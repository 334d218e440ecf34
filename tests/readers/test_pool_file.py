"""A file to resample, as people save it."""

import numpy as np
import pandas as pd
import pytest

from rankstudy.api import read_study
from rankstudy.errors import InputError
from rankstudy.simulation.ranked import simulate

CLEAN = """\
id,task,alt,price,age,count
007,1,Bike,1.50,30,3
007,1,Café,-2.25,30,3
7,1,Bike,0,50,1
7,1,Café,0.5,50,1
7,1,NA,12,50,1
007,2,NA,5,30,3
007,2,Bike,5.75,30,3
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")


def config(path, **keys):
    dgp = {
        "individuals": 30,
        "alternatives": ["Bike", "NA", "Café"],
        "resample": {"path": str(path), "weight": "count"},
        "coefficients": {"price": -1, "age": [0, 0]},
    }
    return {"replications": 1, "dgp": dgp | keys, "models": {"ROL": {"model": "rol"}}}


@pytest.fixture
def read(tmp_path):
    def dgp_of(text, encoding="utf-8", **keys):
        path = tmp_path / "people.csv"
        path.write_bytes(text.encode(encoding))
        return read_study(config(path, **keys)).cells[0].dgp

    return dgp_of


def drawn(dgp):
    return simulate(dgp, np.random.default_rng(1)).to_frame()


SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": COMMAS,
    "typographic minus": CLEAN.replace("-", "−"),
    "capitals in the header": f"{HEADER.upper()}\n{BODY}",
    "capital in a covariate": CLEAN.replace("price", "Price"),
    "capital in the task": CLEAN.replace("task", "Task"),
    "spaces": CLEAN.replace(",", ", "),
    "title": f"Travel survey\n\n{CLEAN}",
    "empty rows": SEMICOLONS.replace("\n7;", "\n;;;;;\n\n7;"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spellings": CLEAN.replace("Bike,0", "BIKE,0").replace("Bike,5", " Bike ,5"),
    "quotes and an empty last row": CLEAN.replace("Bike", '"Bike"') + "\n,,,,,\n",
    "padded ids": CLEAN.replace("007,2", "007 ,2"),
    "other digits": CLEAN.replace("1.50", "1.5").replace("Bike,0,", "Bike,-0.0,"),
    "capitals throughout": CLEAN.upper(),
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(pytest.param(text, "utf-8", id=name) for name, text in SAVED.items()),
        *(pytest.param(CLEAN, name, id=name) for name in ("utf-8-sig", "cp1252", "utf-16")),
    ],
)
def test_a_file_saved_otherwise_gives_the_clean_one_s_seeds_and_draws(read, text, encoding):
    clean, other = read(CLEAN), read(text, encoding)
    assert other.fingerprint == clean.fingerprint
    pd.testing.assert_frame_equal(drawn(other), drawn(clean))


@pytest.mark.parametrize("text", [CLEAN, COMMAS])
def test_spellings_that_the_config_tells_apart_stay_apart(read, text):
    dgp = read(text.replace("NA", "BIKE"), alternatives=["Bike", "BIKE", "Café"])
    assert dgp.resample.pool.rows.alternatives == ("BIKE", "Bike", "Café")


def test_guarded_labels_are_read_as_meant(read):
    keys = {"alternatives": ["=1+1", "NA", "Café"], "coefficients": {"-price": 1}}
    plain, other = (
        read(text.replace("Bike", "'=1+1").replace("price", "'-price"), **keys)
        for text in (CLEAN, COMMAS)
    )
    assert plain.fingerprint == other.fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id;alt;price;age;count\n1;Bike;1.500;3;1\n1;NA;2;3;1\n1;Café;2;3;1\n",
            r"row 2, column 'price': the mark in '1\.500' could .* thousands\. Save it as",
        ),
        (COMMAS.replace("5,75", "5.75"), "row 8, column 'price': '5.75' is not a number"),
        ("Title\n\n" + COMMAS.replace("Café;0", "BIKE;0"), "row 7, column 'alt': repeats 'Bike'"),
        (COMMAS.replace("7;1;NA", ";1;NA"), "row 6, column 'id': this cell is empty"),
        (COMMAS.replace("alt", "item"), "no column 'alt'"),
        (COMMAS.replace("2;NA", "2;Tram"), "also has 'Tram'"),
        (COMMAS.replace("age", "price"), "'price' is taken"),
        ("", "no header row"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
