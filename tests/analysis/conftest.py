from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture
def answers():
    """300 people whose tastes for `w` differ, in the long layout."""
    return pd.read_csv(DATA / "taste.csv").query("id <= 300").copy()


@pytest.fixture
def config():
    def build(**keys):
        models = {"ROL": {"model": "rol"}}
        return {"terms": ["intercept", "x1", "x2", "w"], "models": models} | keys

    return build
