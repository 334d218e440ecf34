import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankstudy.config.document import read_document
from rankstudy.config.yaml_reader import read_yaml
from rankstudy.errors import InputError


def read(text):
    return read_yaml(text.encode(), "s.yaml")[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-6", 1e-6),
        ("-.5", -0.5),
        ("010", "010"),
        ("0x1f", 31),
        ("no", "no"),
        ("on", "on"),
        ("true", True),
        ("~", None),
        ("1_000", "1_000"),
        ("12:30", "12:30"),
        ("2017-07-01", "2017-07-01"),
        ("'007'", "007"),
        ("!!str 1", "1"),
        ("my_file.py:fit", "my_file.py:fit"),
    ],
)
def test_scalars_follow_yaml_1_2(text, value):
    found = read(f"{{key: {text}}}")["key"]
    assert (found, type(found)) == (value, type(value))


def test_keys_are_text_as_typed():
    assert list(read("1.50: a\nnull: b\nno: c")) == ["1.50", "null", "no"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_survive_byte_order_marks_and_windows_line_ends(encoding):
    text = "# σ\r\na:\r\n  b:\r\n    - 1\r\n    - é\r\n"
    value, lines = read_yaml(text.encode(encoding), "s.yaml")
    assert value == {"a": {"b": [1, "é"]}}
    assert [lines[path] for path in [("a",), ("a", "b"), ("a", "b", 1)]] == [2, 3, 5]


def test_merged_keys_yield_to_a_mappings_own():
    assert read("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}")["b"] == {"x": 1, "y": 3}


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(25))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' repeats line 1"),
        ("a:\n  b: {sd: 0,5}", "line 2: .*decimal point"),
        ("a:\n\tb: 1", "line 2: .*spaces, not tabs"),
        ("a: {intercept[1]: normal}", "line 1: .*quotes around a name with brackets"),
        ("a: [1, 2\nb: 3", "starts on line 1.*Close every bracket"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: !!python/name:print", "tags are not read"),
        ("a: &a [*a]", "no finished &a"),
        ("a: {<<: 1}", "merges mappings"),
        ("[a]: 1", "a key must be text"),
        pytest.param("a: " + "[" * 5000, "more than 30 levels", id="nesting"),
        pytest.param(ALIASES, "more than 100,000 values", id="aliases"),
    ],
)
def test_refusals_give_the_line_and_a_remedy(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "expected a config of `key: value` lines"),
        (b"id,alt\n1,2\n", "expected a config of `key: value` lines"),
        ("a: 1\nb: café".encode("cp1252"), "line 2: .*UTF-8"),
        pytest.param(b"#" * (2**20 + 1), "1 MB", id="large"),
    ],
)
def test_files_that_are_no_config(tmp_path, content, message):
    if content is not None:
        (tmp_path / "s.yaml").write_bytes(content)
    with pytest.raises(InputError, match=rf"s\.yaml.*{message}"):
        read_document(tmp_path / "s.yaml")


def test_a_data_file_in_place_of_a_config_points_to_the_option(tmp_path):
    (tmp_path / "answers.CSV").write_bytes("id;Wärmepumpe\n1;2\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"expected a YAML config.* --data .*answers\.CSV"):
        read_document(tmp_path / "answers.CSV")


def test_python_values_become_plain(tmp_path):
    config = {"a": np.arange(2), 1: (np.float64(0.5), range(2)), "path": tmp_path}
    expected = {"a": [0, 1], "1": [0.5, [0, 1]], "path": str(tmp_path)}
    assert json.dumps(read_document(config).content) == json.dumps(expected)


def test_python_values_that_cannot_be_stored_are_refused():
    with pytest.raises(InputError, match=r"models\.a: a config cannot hold a function"):
        read_document({"models": {"a": read}})
    loop = {}
    loop["again"] = loop
    with pytest.raises(InputError, match="30 levels"):
        read_document(loop)


words = st.text(st.characters(max_codepoint=0xD000), max_size=8)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | words
keys = st.text("abc $é", max_size=4)


@given(st.recursive(scalars, lambda part: st.lists(part) | st.dictionaries(keys, part)))
def test_json_reads_as_json(value):
    assert read(json.dumps(value)) == value
