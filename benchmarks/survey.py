"""Large surveys, through `rankstudy fit`."""

import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import attributes, mixed, ours, survey_data, term_names, warm_up
from benchmarks.harness import (
    Process,
    Result,
    duration,
    faster,
    python,
    rankstudy,
    saved,
    scratch,
    slower,
)
from benchmarks.peers import xlogit
from rankstudy.data import Rankings

RANDOM, DRAWS = attributes(4), 500


def results() -> Iterator[Result]:
    warm_up()
    data = survey_data(5000, 10, random=4)
    with scratch() as folder:
        own = by_command("fit", data, mixed(RANDOM, DRAWS), folder)
        (folder / "data.pickle").write_bytes(pickle.dumps(data))
        peer = python("-m", "benchmarks.survey", folder / "data.pickle", watch=True)
        peer = peer._replace(seconds=float(peer.errors))  # its fit alone
        work = "5,000 people × 10 alternatives, 4 random coefficients, 500 draws"
        yield faster(work, ours(data, mixed(RANDOM, DRAWS)).seconds, peer.seconds, 30)
        whole = "The whole command, with its predictions and report"
        yield Result(whole, peer.seconds / own.seconds, "×", duration(own.seconds))
        detail = f"{own.megabytes:,.0f} MB; xlogit {peer.megabytes:,.0f} MB"
        yield Result("Its memory", own.megabytes / peer.megabytes, "×", detail, at_most=0.1)

        small, large = (
            by_command("fit", survey_data(people, 5), {"model": "rol"}, folder)
            for people in (100_000, 1_000_000)
        )
    yield slower("ROL from a CSV: 1,000,000 people over 100,000", large.seconds, small.seconds, 12)
    yield Result("Its memory", large.megabytes, " MB", at_most=2000)


def by_command(command: str, data: Rankings, model: dict, folder: Path) -> Process:
    data.to_frame().to_csv(folder / "data.csv", index=False)
    config = {"data": {"path": "data.csv"}, "terms": term_names(data), "models": {"Model": model}}
    path = saved(config, folder / "survey.yaml")
    return rankstudy(command, path, "--out", folder / "out", watch=command == "fit")


if __name__ == "__main__":  # xlogit in a process of its own, so that its memory can be watched
    seconds, _ = xlogit(pickle.loads(Path(sys.argv[1]).read_bytes()), 9, RANDOM, DRAWS)
    print(seconds, file=sys.stderr)
