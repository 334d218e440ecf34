"""Newton's method with exact Hessians and lower bounds, safe on any curvature."""

from functools import lru_cache
from math import isfinite
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import idamax
from scipy.linalg.lapack import dposv, dpotrf

from rankstudy.data import Flags, Floats
from rankstudy.models.likelihood import Evaluation, Likelihood

MAX_ITERATIONS = 200
MAX_STALLS = 8  # long steps that gain nothing: the mark of a flat or ever-rising likelihood
ON_BOUND = 1e-6
FIRST_RADIUS = 3.0
TRUSTED_STEP = 0.3  # may be taken without a look at where it leads


class Tolerance(NamedTuple):
    """An ascent ends with a step that is within both."""

    gain: float  # gradient × step: the squared distance to the optimum, in standard errors
    step: float  # the last step is still taken, which leaves about the square of this


EXACT = Tolerance(gain=1e-7, step=1e-4)
ROUGH = Tolerance(gain=0.01, step=0.025)  # enough for a start


class Point(NamedTuple):
    likelihood: Likelihood
    theta: Floats
    evaluation: Evaluation

    @property
    def free(self) -> Flags:
        return self.theta > self.likelihood.lower

    @property
    def information(self) -> Floats:
        """For the parameters that are not on a bound."""
        return -submatrix(self.evaluation.hessian, self.free)


class Ascent(NamedTuple):
    end: Point
    converged: bool


def maximise(likelihood: Likelihood, theta: Floats, tolerance: Tolerance = EXACT) -> Ascent:
    point = _point(likelihood, np.maximum(theta, likelihood.lower))
    radius, stalls = FIRST_RADIUS, 0
    if not _is_finite(point):
        return Ascent(point, False)
    for iteration in range(MAX_ITERATIONS):
        step = _bounded_step(point)
        gain, length = float(point.evaluation.gradient.dot(step)), _longest(step)
        stalls = stalls + 1 if gain < EXACT.gain else 0
        if gain < tolerance.gain and length < tolerance.step:
            following = None if likelihood.concave else _escape(point)
            if following is None:
                return Ascent(_after_last_step(point, step, gain), True)
        elif stalls > MAX_STALLS:
            break
        else:
            if iteration == 0:
                stretch = _first_stretch(likelihood, gain)
                step, length = step * stretch, length * stretch
            following = _line_search(point, step if length < radius else step * (radius / length))
            if following is None:
                break
            if length > radius:
                radius = max(FIRST_RADIUS, 2 * np.abs(following.theta - point.theta).max())
        point = following
        if likelihood.runaway(point.theta):
            break
    return Ascent(point, False)


def transferred(rough: Ascent, likelihood: Likelihood) -> Floats:
    """From an approximation's optimum, a step with its Hessian towards that of `likelihood`."""
    _, theta, evaluation = rough.end
    if not rough.converged or not isfinite((gradient := likelihood.gradient(theta)).sum()):
        return theta
    point = Point(likelihood, theta, evaluation._replace(gradient=gradient))
    step = _bounded_step(point)
    return _moved(point, step) if _longest(step) < TRUSTED_STEP else theta


def submatrix(matrix: Floats, kept: Flags) -> Floats:
    if np.count_nonzero(kept) == len(kept):
        return matrix
    return matrix.compress(kept, 0).compress(kept, 1)


@lru_cache(maxsize=8)
def identity(size: int) -> Floats:
    """Shared, and so read-only. A small fit would spend a few percent of its time in `np.eye`."""
    matrix = np.eye(size)
    matrix.flags.writeable = False
    return matrix


def is_positive_definite(matrix: Floats) -> bool:
    return not (matrix.size and dpotrf(matrix)[1])


def _first_stretch(likelihood: Likelihood, gain: float) -> float:
    """From no slopes, Newton's step is least squares. A logit's are 1 / (1 - R²) times that."""
    return 1 / (1 - min(gain / likelihood.null_chi_square, 0.5))


def _longest(step: Floats) -> float:
    return abs(step[idamax(step)])


def _least(values: Floats) -> float:
    return values[values.argmin()]  # several times quicker than `min` on a short array


def _point(likelihood: Likelihood, theta: Floats) -> Point:
    likelihood = likelihood.adapted(theta)
    return Point(likelihood, theta, likelihood.evaluate(theta))


def _is_finite(point: Point) -> bool:
    value, _, hessian = point.evaluation
    return isfinite(value + np.vdot(hessian, hessian))


def _moved(point: Point, step: Floats) -> Floats:
    theta, lower = point.theta + step, point.likelihood.lower
    if not point.likelihood.is_bounded or _least(theta - lower) >= ON_BOUND:
        return theta
    return np.where((theta < lower + ON_BOUND) & (step <= 0), lower, theta)


def _after_last_step(point: Point, step: Floats, gain: float) -> Point:
    value, gradient, hessian = point.evaluation
    evaluation = Evaluation(value + gain / 2, gradient + hessian.dot(step), hessian)
    theta, lower = _moved(point, step), point.likelihood.lower
    if point.likelihood.is_bounded and _least(room := theta - lower) < EXACT.step:
        # Where the likelihood is nearly flat, steps only creep towards a bound.
        is_as_good = room**2 * np.abs(hessian.diagonal()) < EXACT.gain
        theta = np.where((room < EXACT.step) & is_as_good, lower, theta)
    return Point(point.likelihood, theta, evaluation)


def _newton(information: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    """The Newton step, and the positive definite matrix that it was solved with."""
    _, step, failed = dposv(information, gradient)
    if not failed and _longest(step) < 1e6:
        return step, information
    # Where the likelihood curves upwards, turning the curvature round keeps the step uphill.
    values, vectors = np.linalg.eigh(information)
    values = np.maximum(np.abs(values), 1e-12 * max(np.abs(values).max(), 1))
    return vectors @ (gradient @ vectors / values), (vectors * values) @ vectors.T


def _bounded_step(point: Point) -> Floats:
    """Follow the Newton step to the first bound, hold that parameter there, and solve again."""
    _, gradient, hessian = point.evaluation
    if not point.likelihood.is_bounded:
        return _newton(-hessian, gradient)[0]
    room = point.theta - point.likelihood.lower
    if _least(room) > 0 and _least(room + (step := _newton(-hessian, gradient)[0])) >= 0:
        return step
    step = np.zeros(len(room))
    loose = (room > 0) | (gradient > EXACT.gain)
    free, information, slope = loose.nonzero()[0], -submatrix(hessian, loose), gradient[loose]
    while len(free):
        direction, information = _newton(information, slope)
        reach = (room + step)[free] / np.maximum(-direction, 1e-200)
        reach[direction >= 0] = np.inf
        first = reach.argmin()
        step[free] += min(reach[first], 1) * direction
        if reach[first] >= 1:
            break
        rest = np.arange(len(free)) != first
        slope = (1 - reach[first]) * slope[rest]
        free, information = free[rest], submatrix(information, rest)
    return step


def _line_search(point: Point, step: Floats, least_gain: float = 0.0) -> Point | None:
    value = point.evaluation.value
    margin = least_gain or -1e-12 * abs(value)  # rounding must not stop a step close to the top
    for halvings in range(6 if least_gain else 30):
        trial = _point(point.likelihood, _moved(point, step / 2**halvings if halvings else step))
        if not _is_finite(trial):
            continue
        if trial.evaluation.value >= value + margin:
            return trial
        if trial.likelihood is not point.likelihood:  # compare on one integration rule
            same_rule = trial.likelihood.evaluate(point.theta).value
            if trial.evaluation.value >= same_rule + margin:
                return trial
    return None


def _escape(point: Point) -> Point | None:
    """A higher point near a stationary one that is no maximum, such as a spread of zero."""
    _, gradient, hessian = point.evaluation
    if is_positive_definite(-hessian):
        return None
    # A bound holds a parameter if the slope there outweighs any upward curvature close by.
    loose = point.free | (gradient + 0.1 * np.maximum(np.diag(hessian), 1) > 0)
    information = -submatrix(hessian, loose)
    if is_positive_definite(information):
        return None
    step = np.zeros(len(gradient))
    step[loose] = 0.5 * np.linalg.eigh(information)[1][:, 0]
    step *= -1 if step[~point.free].sum() < 0 else 1
    return _line_search(point, step, least_gain=1e-6)
