# A first study: people differ both in how well they rank and in their taste for w.
# Only the mixed LCROL allows for both.
name: quickstart
seed: 2017
replications: 50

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
    w: {distribution: normal, mean: -0.75, sd: 1}
  ability: [0, 0.3, 0.3, 0.4]

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {w: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {w: normal}}
