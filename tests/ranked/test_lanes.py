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
