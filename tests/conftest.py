import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of data sets that the project may not hold."""
    folder = os.environ.get("RANKSTUDY_TEST_DATA")
    if not folder:
        pytest.skip("RANKSTUDY_TEST_DATA is not set")
    return Path(folder)
