import pytest
from study.support import estimates, run


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The small study's estimates, from one uninterrupted run in this process."""
    folder = tmp_path_factory.mktemp("reference")
    run(folder)
    return estimates(folder)
