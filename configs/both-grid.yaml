# Both kinds of heterogeneity at once. Those who cannot rank fully are split evenly over
# the classes 1 and 2, so that p3 = 0.4 gives the shares of Vijfvinkel (2017).
name: both-grid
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
  ability: $p3

grid:
  sigma: [0, 0.5, 1, 1.5]
  p3:
    cases:
      0.1: [0, 0.45, 0.45, 0.1]
      0.4: [0, 0.3, 0.3, 0.4]
      0.7: [0, 0.15, 0.15, 0.7]
      1.0: [0, 0, 0, 1]

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {w: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {w: normal}}

report:
  labels: {sigma: σ}
