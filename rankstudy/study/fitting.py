"""One way to fit a model, whether it is built in or a user's function."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from rankstudy.estimation.result import Fit
from rankstudy.settings.any_model import AnyModel
from rankstudy.settings.user_code import UserModel
from rankstudy.study import user_calls
from rankstudy.study.seeds import Use, stream
from rankstudy.study.user_methods import fit_with
from rankstudy.study.user_source import read_function

if TYPE_CHECKING:
    from rankstudy.estimation.fitter import Fitter


def fit_any(fitter: Fitter, model: AnyModel, folder: Path, seed: int) -> Fit:
    """Raises InputError if the settings do not suit the data or the user's code does not load."""
    if not isinstance(model, UserModel):
        return fitter.fit(model)
    function = read_function(model.model, folder)
    try:
        return fit_with(function, model, fitter.data, stream(seed, "", 1, Use.ESTIMATOR))
    finally:
        user_calls.release()
