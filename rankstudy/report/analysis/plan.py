"""The files of the planning study. Users edit them, so an edited plan is never replaced."""

from hashlib import sha256
from pathlib import Path

from rankstudy.analysis.planning import COVARIATES_FILE, NoPlan, Plan
from rankstudy.report.csv import csv_text
from rankstudy.report.page import yaml_block
from rankstudy.written import written_names

PLAN_FILE = "plan.yaml"
HEADING = """\
# Plans a survey: `rankstudy run` gives power and RMSE by sample size and ranks asked for.
# The truth is a fitted model, and people's covariates are resampled from the data.
# Edit it freely: once edited, `rankstudy fit` leaves it alone.
"""


def plan_files(
    plan: Plan | NoPlan | None, folder: Path
) -> tuple[dict[str, str | bytes], list[str]]:
    """The contents by name, and a notice if they are not those of this plan."""
    ours = written_names(folder)
    present = [name for name in (PLAN_FILE, COVARIATES_FILE) if (folder / name).is_file()]
    earlier = {name: (folder / name).read_bytes() for name in present if name in ours}
    if PLAN_FILE in earlier and _edited(earlier[PLAN_FILE], earlier.get(COVARIATES_FILE, b"")):
        notice = f"{PLAN_FILE} or its covariates were edited, so they were kept. "
        return dict(earlier), [notice + f"Delete {PLAN_FILE} to get a plan from these estimates."]
    if plan is None:
        return {}, []
    if isinstance(plan, NoPlan):
        return {}, [f"{plan.reason}. For a planning study, name another model under `plan`."]
    body = f"{HEADING}{yaml_block(plan.config).text}\n".encode()
    covariates = csv_text(plan.covariates).encode()
    return {PLAN_FILE: _sealed(body, covariates), COVARIATES_FILE: covariates}, []


def _sealed(body: bytes, covariates: bytes) -> bytes:
    return body + f"# as written: {sha256(body + covariates).hexdigest()[:16]}\n".encode()


def _edited(config: bytes, covariates: bytes) -> bool:
    body = b"".join(config.splitlines(keepends=True)[:-1])
    return config != _sealed(body, covariates)
