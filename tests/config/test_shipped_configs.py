import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from rankstudy.config.analysis import load_analysis
from rankstudy.config.document import read_document
from rankstudy.config.schema import schemas
from rankstudy.config.study import load_study
from rankstudy.config.templates import TEMPLATES, write_template
from rankstudy.errors import InputError

ROOT = Path(__file__).parents[2]
CONFIGS = sorted((ROOT / "configs").rglob("*.yaml"))


def schema_faults(content):
    name = "study.json" if "dgp" in content else "analysis.json"
    schema = json.loads((ROOT / "docs/schema" / name).read_text(encoding="utf-8"))
    return [fault.message for fault in Draft7Validator(schema).iter_errors(content)]


def check(path):
    content = read_document(path).content
    assert schema_faults(content) == []
    settings = load_study(path) if "dgp" in content else load_analysis(path)[0]
    assert settings.name == content["name"]


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.relative_to(ROOT)))
def test_shipped_configs_load_and_suit_the_schema(path):
    check(path)


def test_shipped_configs_have_distinct_names():
    assert len({read_document(path).content["name"] for path in CONFIGS}) == len(CONFIGS)


@pytest.mark.parametrize("name", TEMPLATES)
def test_templates_load_and_overwrite_nothing(tmp_path, name):
    path = write_template(name, tmp_path)
    check(path)
    path.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        write_template(name, tmp_path)
    assert path.read_text() == "mine"


def test_the_starter_shows_a_grid_that_works(tmp_path):
    path = write_template("study", tmp_path)
    text = path.read_text(encoding="utf-8")
    assert "rankstudy init grid" in text
    text = text.replace("# grid:", "grid:").replace("individuals: 500", "individuals: $people")
    path.write_text(text, encoding="utf-8")
    assert [cell.dgp.individuals for cell in load_study(path).cells] == [250, 500, 1000]


def test_an_unknown_template_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'grid'"):
        write_template("grids", tmp_path)


def test_the_schemas_are_current():
    for name, text in schemas().items():
        Draft7Validator.check_schema(json.loads(text))
        stored = (ROOT / "docs/schema" / name).read_text(encoding="utf-8")
        assert stored == text, "run: python -m rankstudy.config.schema docs/schema"


@pytest.mark.parametrize("change", [{"individuals": 0}, {"individuals": "many"}, {"abilty": [1]}])
def test_the_schema_marks_mistakes(change):
    content = read_document(ROOT / "configs/taste-grid.yaml").content
    assert schema_faults(content | {"dgp": content["dgp"] | change})
