"""Waiting that is not fitting: start-up, compiling and drawing."""

import os
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.cases import warm_up
from benchmarks.harness import (
    ROOT,
    Process,
    Result,
    duration,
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
    with scratch() as folder:
        configs = [ROOT / "configs" / "published" / f"{name}.yaml" for name in THESIS]
        whole = sum(rankstudy("run", path, "--out", folder / path.stem).seconds for path in configs)
        drawing = sum(rankstudy("report", folder / name).seconds for name in THESIS)
        yield Result("The four studies of `make thesis`", whole, " s", at_most=60)
        detail = f"{duration(drawing)}, as commands of their own"
        yield Result("Their reports' part in that", drawing / whole, "", detail, at_most=0.333)
    yield from _large_grid()


def _typical(command: Callable[[], Process]) -> float:
    return median(command().seconds for _ in range(9))


def _start_up() -> Iterator[Result]:
    pandas = _typical(lambda: python("-c", "import pandas"))
    yield slower(
        "`--help`, over `import pandas`", _typical(lambda: rankstudy("--help")), pandas, 1.5
    )
    with scratch() as folder:
        study, analysis = shipped("taste-grid"), shipped("game")
        study["models"]["ROL"]["dept"] = analysis["models"]["ROL"]["dept"] = 2
        for command, config in (("run", study), ("fit", analysis)):
            path = saved(config, folder / "wrong.yaml")
            seconds = _typical(lambda: rankstudy(command, path, status=2))  # noqa: B023
            yield slower(f"A config error in `{command}`, likewise", seconds, pandas, 1.5)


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
