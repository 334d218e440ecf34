# How much does the weight of w in utility matter? The mean and spread of its coefficient are
# multiplied by `weight`; a weight of 1 is the taste study of Vijfvinkel (2017).
name: weight-grid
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
    w: $weight

grid:
  weight:
    cases:
      0.1: {distribution: normal, mean: -0.075, sd: 0.1}
      0.2: {distribution: normal, mean: -0.15, sd: 0.2}
      0.3: {distribution: normal, mean: -0.225, sd: 0.3}
      0.4: {distribution: normal, mean: -0.3, sd: 0.4}
      0.6: {distribution: normal, mean: -0.45, sd: 0.6}
      0.8: {distribution: normal, mean: -0.6, sd: 0.8}
      1.0: {distribution: normal, mean: -0.75, sd: 1.0}
      1.2: {distribution: normal, mean: -0.9, sd: 1.2}
      1.6: {distribution: normal, mean: -1.2, sd: 1.6}
      2.0: {distribution: normal, mean: -1.5, sd: 2.0}

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {w: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {w: normal}}

report:
  labels: {weight: Weight of w}
