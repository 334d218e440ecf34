# Figures 3 and 4 of Vijfvinkel (2017), with its 10 replications per cell.
# The settings are inferred from the printed numbers, and depart from the text:
#   - w is left out of alternative 4's utility, in the data, the MNL and the LCROL;
#   - the ROL and the mixed ROL put it back in, though it has no effect there;
#   - the mixed ROL redraws the coefficient at every stage of a ranking.
# Those give the thesis' tables. Its text on the figures has the ROL equal the LCROL when everyone
# ranks fully with one taste, which holds only for a ROL that leaves w out as the data do.
name: published-taste-grid
seed: 2017
replications: 10

dgp:
  individuals: 1000
  alternatives: 4
  covariates:
    x1: {distribution: normal, mean: 0, sd: 1}
    x2: {distribution: bernoulli, p: 0.5}
    w: {distribution: normal, mean: [3, 4, 5, 2], sd: [1, 2, 3, 0.5]}
  coefficients:
    intercept: [1.0, 0.25, -0.25]
    x1: [0.75, -0.5, 1.0]
    x2: [-0.3, 0.45, 0.8]
    w: {distribution: normal, mean: -0.75, sd: $sigma, alternatives: [1, 2, 3]}

grid:
  sigma: {from: 0, to: 2, step: 0.2}

models:
  MNL: {model: mnl}
  ROL: {model: rol, terms: [intercept, x1, x2, w]}
  ROL (w as in the data): {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, terms: [intercept, x1, x2, w], random: {w: normal}, redraw: stage}

report:
  labels: {sigma: σ}
  figures:
    - {kind: lines, parameters: [p0], models: [LCROL]}
    - {kind: lines, measure: mean_rmse}
