"""Waiting that is not fitting: start-up, compiling and drawing."""

import os
from collections.abc import Iterator
from statistics import median

from benchmarks.cases import warm_up
from benchmarks.harness import (
    ROOT,
    Pair,
    Result,
    duration,
    in_turns,
    median_round,
    python,
    rankstudy,
    saved,
    scratch,
    shipped,
    slower,
)

THESIS = ("ability", "taste", "ability-grid", "taste-grid")


def results() -> Iterator[Result]:
    warm_up()
    yield from _start_up()
    yield from _compiling("run", "quickstart.yaml", "--fresh")
    yield from _compiling("diagnose", "game.yaml")
    rounds = [_thesis() for _ in range(3)]
    seconds = median(whole for _, whole in rounds)
    yield Result("The four studies of `make thesis`", seconds, " s", at_most=60)
    drawing, whole = median_round(rounds)
    detail = f"{duration(drawing)}, as commands of their own"
    yield Result("Their reports' part in that", drawing / whole, "", detail, at_most=0.333)
    yield from _large_grid()


def _thesis() -> Pair:
    """The reports alone, and the studies with their reports."""
    whole = drawing = 0.0
    for name in THESIS:
        with scratch() as folder:
            config = ROOT / "configs" / "published" / f"{name}.yaml"
            whole += rankstudy("run", config, "--out", folder / name).seconds
            drawing += rankstudy("report", folder / name).seconds
    return drawing, whole


def _over_pandas(work: str, *arguments: object, status: int = 0) -> Result:
    times = in_turns(
        lambda: rankstudy(*arguments, status=status).seconds,
        lambda: python("-c", "import pandas").seconds,
        rounds=9,
    )
    return slower(work, *times, 1.5)


def _start_up() -> Iterator[Result]:
    yield _over_pandas("`--help`, over `import pandas`", "--help")
    with scratch() as folder:
        study, analysis = shipped("taste-grid"), shipped("game")
        study["models"]["ROL"]["dept"] = analysis["models"]["ROL"]["dept"] = 2
        for command, config in (("run", study), ("fit", analysis)):
            path = saved(config, folder / "wrong.yaml")
            yield _over_pandas(f"A config error in `{command}`, likewise", command, path, status=2)


def _compiling(name: str, config: str, *options: str) -> Iterator[Result]:
    with scratch() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        command = (name, ROOT / "configs" / config, "--out", folder / "out", *options)
        first = rankstudy(*command, env=environment)
        compiled = {path: path.stat().st_mtime for path in (folder / "kernels").rglob("*.nb?")}
        second = rankstudy(*command, env=environment)
        assert "Compiling" in first.errors and "Compiling" not in second.errors
        again = sum(
            compiled.get(path) != path.stat().st_mtime
            for path in (folder / "kernels").rglob("*.nb?")
        )
    detail = f"first run {duration(first.seconds)}; second {duration(second.seconds)}"
    yield Result(
        f"Compiling, on the first `{name}`",
        first.seconds - second.seconds,
        " s",
        detail,
        at_most=20,
    )
    yield Result("Kernels compiled by the second", again, "", at_most=0)


def _large_grid() -> Iterator[Result]:
    config = shipped("taste-grid") | {"replications": 10, "report": {}}
    config["dgp"]["individuals"] = "$people"
    config["models"] = {label: config["models"][label] for label in ("MNL", "ROL")}
    times = []
    for sizes in ([200, 300], list(range(200, 300, 5))):
        config["grid"] = {"sigma": {"from": 0, "to": 2.4, "step": 0.1}, "people": sizes}
        with scratch() as folder:
            path = saved(config, folder / "grid.yaml")
            times.append(rankstudy("run", path, "--out", folder / "out").seconds)
    yield slower("A grid of 500 cells over one of 50, with the report", *times[::-1], 12)
