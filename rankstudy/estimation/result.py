"""The frozen result of fitting one model to one data set."""

from dataclasses import dataclass, field
from enum import StrEnum
from math import log, nan

import numpy as np

from rankstudy.data import Floats
from rankstudy.models.likelihood import Solution
from rankstudy.settings.model import ErrorKind


class Status(StrEnum):
    CONVERGED = "converged"
    BOUNDARY = "boundary"
    NOT_CONVERGED = "not_converged"
    UNIDENTIFIED = "unidentified"
    ERROR = "error"

    @property
    def succeeded(self) -> bool:
        return self in (Status.CONVERGED, Status.BOUNDARY)


@dataclass(frozen=True, eq=False)
class Fit:
    """A failed fit has nan estimates. A parameter on its bound has a nan standard error."""

    status: Status
    names: tuple[str, ...] = ()
    estimates: Floats = field(default_factory=lambda: np.empty(0))
    covariance: Floats = field(default_factory=lambda: np.empty((0, 0)))
    message: str = ""  # why it failed or has no errors, or what lies on a bound
    loglik: float = nan
    sample_size: int = 0  # people, counting frequency weights
    free_parameters: int = 0
    depth: int | None = None
    errors: ErrorKind | None = None
    starts: int = 0
    starts_at_best: int = 0
    solution: Solution | None = None  # for predictions; users' own estimators have none
    theta_covariance: Floats | None = None

    @property
    def se(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        return log(max(self.sample_size, 1)) * self.free_parameters - 2 * self.loglik
