import pytest

from rankstudy.readers.load import read_data
from rankstudy.settings.source import DataSource


@pytest.fixture
def read(tmp_path):
    """Read text, bytes, a path or a DataFrame. Further keywords are keys of the data section."""

    def read(data, terms=(), base=None, markers=(), name="answers.csv", **keys):
        if isinstance(data, str | bytes):
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
            data = tmp_path / name
        return read_data(DataSource(**keys), terms, base, override=data, markers=markers)

    return read


@pytest.fixture
def answers():
    """Each task of a reading in brief: `A BC D` has B and C tied."""

    def answers(reading):
        data = reading.data
        tasks = [{} for _ in data.task_sizes]
        for task, rank, item in zip(data.task_of_row, data.rank, data.alternative, strict=True):
            ties = tasks[task]
            assert rank in ties or rank == 1 + sum(map(len, ties.values()))
            ties.setdefault(rank, []).append(data.alternatives[item])
        return [" ".join(map("".join, ties.values())) for ties in tasks]

    return answers


@pytest.fixture
def left_out():
    return lambda reading: {group.reason: group.people for group in reading.account.left_out}
