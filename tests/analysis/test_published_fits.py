"""The shipped configs and public data sets, against printed tables and other software."""

from pathlib import Path

import numpy as np
import pytest

import rankstudy

CONFIGS = Path(__file__).parents[2] / "configs"
PLATFORMS = ["Xbox", "PlayStation", "PSPortable", "GameCube", "GameBoy"]
BETAS = [*(f"{term}[{name}]" for term in ("intercept", "hours") for name in PLATFORMS), "own"]

# Vijfvinkel (2017), Table 3: the coefficients in BETAS, then the spread or the shares.
TABLE_3 = {
    "MNL": [0.87, 0.49, -0.07, 0.46, -1.47, -0.09, -0.10, -0.10, -0.39, -0.06, 1.74],
    "ROL": [1.37, 0.88, 0.74, -0.03, 0.03, -0.17, -0.12, -0.23, -0.18, -0.23, 0.95],
    "LCROL": [
        *(1.48, 1.05, 0.39, -3.48, -2.71, -0.13, -0.10, -0.35, -0.01, -0.23, 1.69),
        *(0.23, 0.19, 0.07, 0.08, 0.00, 0.44),
    ],
    "Mixed ROL": [1.43, 0.94, 0.79, 0.02, 0.08, -0.18, -0.14, -0.24, -0.19, -0.24, 0.97, 0.75],
}
TABLE_6 = [
    [18, 26, 25, 10, 9, 2],
    [17, 27, 19, 11, 9, 7],
    [7, 9, 18, 28, 16, 12],
    [7, 9, 9, 16, 19, 30],
    [2, 6, 8, 15, 31, 28],
    [39, 13, 11, 10, 6, 11],
]
# Wong, Martín-Baos and Bierlaire (2021): log-likelihood, ρ², accuracy, GMPCA and kappa.
TEMPE = [
    (-17148.449, 0.6653, 0.8388, 0.5812, 0.7582),
    (-13471.316, 0.7371, 0.8423, 0.6534, 0.8054),
    (-16731.045, 0.6734, 0.8257, 0.5899, 0.7866),
]


@pytest.fixture(scope="module")
def published():
    return rankstudy.fit(CONFIGS / "published" / "game.yaml")


def test_game_reaches_the_reference_optima():
    result = rankstudy.fit(CONFIGS / "game.yaml")
    loglik = result.models.set_index("model")["loglik"]
    # From a plain NumPy likelihood; the LCROL is the best of 200 starts.
    expected = {"MNL": -118.8168, "ROL": -517.3694, "LCROL": -499.6769, "Mixed ROL": -515.6249}
    assert loglik[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    own = result.coefficients.query("parameter == 'own'").set_index("model")[["estimate", "se"]]
    assert own.loc["ROL"].tolist() == pytest.approx([0.9644, 0.1889], abs=1e-3)
    assert own.loc["LCROL"].tolist() == pytest.approx([1.7263, 0.3736], abs=1e-3)
    assert own.loc["Mixed ROL"].tolist() == pytest.approx([1.1007, 0.2447], abs=2e-3)
    rol = result.models.set_index("model").loc["ROL"]
    assert rol["bic"] == pytest.approx(2 * 517.3694 + 11 * np.log(91), abs=1e-3)
    assert rol["rho2"] == pytest.approx(1 - 517.3694 / (91 * np.log(720)), abs=1e-6)


def test_table_6(published):
    assert published.counts["count"].to_numpy().reshape(6, 6).tolist() == TABLE_6


@pytest.mark.parametrize("model", TABLE_3)
def test_table_3(published, model):
    fit = published.fits[model]
    assert list(fit.names[:11]) == BETAS
    # Just over half a digit: the LCROL's hours[GameBoy] is -0.22498, and is printed as -0.23.
    assert fit.estimates == pytest.approx(TABLE_3[model], abs=0.0051)


def test_the_published_spread_has_its_outer_product_error(published):
    assert published.fits["Mixed ROL"].se[-1] == pytest.approx(0.74, abs=0.005)


def test_apa_ballots_fit_as_they_are(outside_data):
    data = {"layout": "ordering", "unranked": "last", "missing": [0]}
    models = {"MNL": {"model": "mnl"}, "ROL": {"model": "rol"}, "LCROL": {"model": "lcrol"}}
    result = rankstudy.fit({"data": data, "models": models}, outside_data / "apa1980_orderings.csv")
    assert all(fit.status.succeeded for fit in result.fits.values())
    assert set(result.models["n"]) == {15_449}
    # With intercepts alone, the MNL reproduces the first places.
    first = result.counts.query("rank == 1")["count"].to_numpy()
    assert result.fits["MNL"].loglik == pytest.approx(first @ np.log(first / first.sum()))
    expected = result.fitted_counts.query("model == 'MNL' and rank == 1")["count"]
    assert expected.to_numpy() == pytest.approx(first, abs=0.01)


def test_carconf_fits_as_it_is(outside_data):
    features = ["price", "exterior", "brand", "tech.equip", "country", "interior"]
    config = {
        "data": {"layout": "ranks", "rank": features, "unranked": "last", "categorical": ["sex"]},
        "terms": ["intercept", "sex"],
        "models": {"ROL": {"model": "rol"}},
    }
    result = rankstudy.fit(config, outside_data / "carconf.csv")
    assert result.models[["status", "n", "parameters"]].to_numpy().tolist() == [
        ["converged", 435, 10]
    ]


def test_a_skater_who_always_wins_is_named(outside_data):
    config = {"data": {}, "models": {"ROL": {"model": "rol"}}}
    result = rankstudy.fit(config, outside_data / "skaters.toc")
    (row,) = result.models.itertuples()
    assert row.status == "unidentified"
    assert "Yagudin" in row.message
    assert np.isnan([row.loglik, row.aic, row.bic, *result.coefficients["estimate"]]).all()


def test_the_published_tempe_measures(outside_data):
    result = rankstudy.fit(
        CONFIGS / "published" / "tempe.yaml", outside_data / "tempe_cleaneddata.csv"
    )
    assert set(result.models["n"]) == {31_834}
    models, holdout = result.models, result.holdout
    assert models["loglik"].tolist() == pytest.approx([row[0] for row in TEMPE], abs=0.01)
    measured = np.column_stack([models["rho2"], holdout[["accuracy", "gmpca", "kappa"]][:3]])
    assert measured == pytest.approx(np.array(TEMPE)[:, 1:], abs=0.001)
    held_out = result.confusion.groupby(["model", "observed"], sort=False)["count"].sum()
    assert held_out[:5].tolist() == [5498, 1411, 914, 112, 24]
    # Constants only, by a plain NumPy calculation.
    assert result.baseline.loglik == pytest.approx(-28132.2476)
    assert holdout.iloc[-1][["accuracy", "gmpca"]].tolist() == pytest.approx([0.6907903, 0.4112413])
