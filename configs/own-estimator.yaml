# How much precision is lost by fitting pairwise comparisons in place of whole rankings?
# Running this config runs the Python code in own-estimator.py.
name: own-estimator
seed: 1
replications: 200

dgp:
  individuals: $people
  alternatives: 5
  covariates:
    price: {distribution: normal, mean: [0, 0, 0, 0, 0], sd: [1, 1, 1, 1, 1]}
    quality: {distribution: normal, mean: [0, 0, 0, 0, 0], sd: [1, 1, 1, 1, 1]}
  coefficients:
    price: -1
    quality: 0.5

grid:
  people: [50, 100, 200]

models:
  ROL: {model: rol}
  Pairwise:
    model: own-estimator.py:pairwise_logit
    options: {terms: [price, quality]}
    time_limit: 30
