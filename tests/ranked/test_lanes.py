import numba
import numpy as np
import pytest

from rankstudy.models import lanes


@numba.njit
def apply_all(x, out):
    x, out = lanes.as_lanes(x), lanes.as_lanes(out)
    for i in range(len(x)):
        out[0, i] = lanes.exp(x[i])
        out[1, i] = lanes.exp_and_complement(x[i])[1]
        out[2, i] = lanes.log(out[0, i])


def test_exp_and_log_agree_with_the_c_library():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (3000, lanes.WIDTH)) * np.repeat([1e-9, 1, 690], 1000)[:, None]
    out = np.empty((3, *x.shape))
    apply_all(x, out)
    for found, expected in zip(out, (np.exp(x), -np.expm1(x), np.log(out[0])), strict=True):
        assert np.abs(found / expected - 1).max() == pytest.approx(0, abs=2e-15)


@numba.njit
def split_all(x, out):
    x, out = lanes.as_lanes(x), lanes.as_lanes(out)
    for i in range(len(x)):
        out[0, i], out[1, i] = lanes.split(x[i])
        out[2, i], out[3, i] = lanes.split_exp(-x[i])


def test_split_numbers_reach_far_below_the_smallest_float():
    x = 10 ** np.random.default_rng(0).uniform(-3, 9, (500, lanes.WIDTH))
    out = np.empty((4, *x.shape))
    split_all(x, out)
    mantissa, exponent = np.frexp(x)
    assert np.array_equal(out[:2], [2 * mantissa, exponent - 1])
    np.testing.assert_allclose(np.log1p(out[2]) + out[3] * np.log(2), -x, rtol=1e-15)
