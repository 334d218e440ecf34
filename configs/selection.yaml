# Do AIC and BIC find the true model? The ability shares and the spread of taste of
# Vijfvinkel (2017) are each on or off, so that each of the four models is true in one cell.
name: selection
seed: 2017
replications: 1000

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
    w: {distribution: normal, mean: -0.75, sd: $sigma}
  ability: $ability

grid:
  ability:
    cases:
      equal: [0, 0, 0, 1]
      varies: [0, 0.3, 0.3, 0.4]
  sigma: [0, 1]

models:
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {w: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {w: normal}}

report:
  labels: {sigma: σ}
