import numpy as np
import pytest
from scipy import stats

from rankstudy.distributions import DISTRIBUTIONS
from rankstudy.models.ranked import draws
from rankstudy.models.ranked.draws import sequence

ROOT_3, ROOT_6 = np.sqrt(3), np.sqrt(6)
OF_SCIPY = {
    "normal": stats.norm(),
    "uniform": stats.uniform(-ROOT_3, 2 * ROOT_3),
    "triangular": stats.triang(0.5, -ROOT_6, 2 * ROOT_6),
}


@pytest.mark.parametrize("halton", [True, False])
@pytest.mark.parametrize("length", [1, 156, 8193, 70_000])
def test_draws_are_scipys_to_single_precision(halton, length):
    names = [*OF_SCIPY] * 3
    if halton:
        shares = stats.qmc.Halton(len(names), scramble=False).random(100 + length)[100:]
    else:
        shares = stats.qmc.Sobol(len(names), rng=0).random(2**17)[:length] + 2.0**-31
    expected = np.column_stack([OF_SCIPY[name].ppf(shares[:, d]) for d, name in enumerate(names)])
    found = sequence(length, tuple(DISTRIBUTIONS[name] for name in names), halton)
    np.testing.assert_allclose(found, expected, rtol=2.0**-24, atol=5e-9)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_every_variate_is_symmetric(name):
    shares, quantile = np.linspace(0.001, 0.5, 50), DISTRIBUTIONS[name].quantile
    assert quantile(shares) == pytest.approx(-quantile(1 - shares), abs=1e-12)


def test_an_interrupted_sequence_is_not_reused(monkeypatch):
    def interrupted(cubics, out):
        out.fill(np.nan)
        raise KeyboardInterrupt

    request = (777, (DISTRIBUTIONS["normal"],), True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as traceback:
        patch.setattr(draws, "_halton", interrupted)
        sequence(*request)
    assert traceback.tb and np.isfinite(sequence(*request)).all()  # a notebook keeps the traceback
