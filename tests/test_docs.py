"""The manual's examples run as written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import rankstudy

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages are followed from top to bottom. The others' commands need a cluster or a download.
WALKED = ("README.md", "tutorial.md")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def file_name(block):
    """A complete config opens with its name."""
    match = re.match(r"# (\S+\.yaml)\n", block)
    return match and match[1]


CONFIGS = [
    pytest.param(block, id=f"{page.name}: {file_name(block)}")
    for page in PAGES
    if page.name not in WALKED
    for _, block in blocks(page)
    if file_name(block)
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the data files that the examples mention."""
    rng = np.random.default_rng(0)
    ranks = rng.gumbel([0, 0.5, 1], size=(200, 3)).argsort().argsort() + 1
    answers = pd.DataFrame(ranks, columns=["Tea", "Coffee", "Water"])
    answers.assign(age=rng.integers(18, 80, 200)).to_csv(tmp_path / "answers.csv", index=False)
    shutil.copy(ROOT / "configs" / "data" / "game.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", WALKED)
def test_a_reader_can_follow(name, folder):
    (page,) = (page for page in PAGES if page.name == name)
    for language, block in blocks(page):
        if language == "yaml":
            (folder / file_name(block)).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, {})
        for line in block.splitlines() if language == "sh" else ():
            if (words := shlex.split(line, comments=True))[0] == "rankstudy":
                done = subprocess.run([sys.executable, "-m", *words], capture_output=True)
                assert done.returncode == 0, done.stderr.decode()
    assert len(list(folder.glob("results/*/report.html"))) >= 3


@pytest.mark.parametrize("block", CONFIGS)
def test_every_complete_config_runs(block, folder):
    path = folder / file_name(block)
    path.write_text(block, encoding="utf-8")
    if "dgp" in yaml.safe_load(block):
        models = rankstudy.run(path, jobs=1, replications=3, figures=False).models
        assert (models["n"] == 3).all()
    else:
        assert rankstudy.fit(path).models["status"].isin(["converged", "boundary"]).all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            slugs = {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
            assert anchor in slugs
