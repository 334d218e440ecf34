# Figures 1 and 2 of Vijfvinkel (2017), as its text describes them, plus the mixed LCROL:
# the triangle of 66 ways to share people over the ability classes 1, 2 and 3.
name: ability-grid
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
    w: -0.75
  ability: [0, $p1, rest, $p3]

grid:
  p1: {from: 0, to: 1, step: 0.1}
  p3: {from: 0, to: 1, step: 0.1}

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {w: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {w: normal}}

report:
  figures:
    - {kind: contour, models: [ROL, LCROL, Mixed ROL, Mixed LCROL]}
    - {kind: difference, models: [ROL, LCROL]}
    - {kind: best}
