"""An estimator for own-estimator.yaml: the rank-ordered logit from all pairwise comparisons."""

import numpy as np
import pandas as pd


def pairwise_logit(data, terms):
    """A binary logit on every pair of alternatives, with errors clustered by person.

    `data` has a row for each person and alternative: id, alt, rank and the covariates.
    `terms` comes from the config's `options`.
    """
    pairs = data.merge(data, on="id", suffixes=("", "_worse"))
    pairs = pairs[pairs["rank"] < pairs["rank_worse"]]
    x = np.column_stack([pairs[term] - pairs[f"{term}_worse"] for term in terms])

    beta = np.zeros(len(terms))
    for _ in range(50):
        upset = 1 / (1 + np.exp(x @ beta))
        information = (x.T * upset * (1 - upset)) @ x
        step = np.linalg.solve(information, x.T @ upset)
        beta += step
        if np.abs(step).max() < 1e-9:
            break
    else:
        raise RuntimeError("no convergence")  # recorded as a failed fit

    scores = pd.DataFrame(x * upset[:, None]).groupby(pairs["id"].to_numpy()).sum().to_numpy()
    influence = np.linalg.solve(information, scores.T)
    se = np.sqrt((influence**2).sum(axis=1))
    return dict(zip(terms, beta, strict=True)), dict(zip(terms, se, strict=True))
