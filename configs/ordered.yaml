# Each family of ordered models is the truth in one cell, and all four are fitted in every cell.
# Bias and coverage show where the families agree. Elsewhere, compare the hold-out measures.
name: ordered
seed: 2021
replications: 1000
holdout: 500                 # fresh people to score each fit on

dgp:
  individuals: 1000
  covariates:
    x1: {distribution: normal, mean: 0, sd: 1}
    x2: {distribution: bernoulli, p: 0.5}
  outcome: $truth

grid:
  truth:
    cases:
      ordered:
        model: ordered_logit
        levels: 4
        coefficients: {x1: 1.0, x2: -0.5}
        thresholds: [-1, 0, 2]
      generalized:
        model: generalized_ordered_logit
        levels: 4
        coefficients: {x1: 1.0, x2: -0.5}
        thresholds: [-1, 0, 2]
        gaps: {x1: [0.3, -0.2], x2: [-0.4, 0.3]}
      unimodal:
        model: unimodal_logit
        levels: 4
        coefficients: {x1: 1.0, x2: -0.5}
        constants: [1.5, 3.0, 4.0]
      multinomial:
        model: mnl
        levels: 4
        coefficients: {x1: [1.0, 0.5, 1.5], x2: [-0.5, 0.5, -1.0]}
        constants: [0.5, 0.25, -0.25]

models:
  Ordered: {model: ordered_logit}
  Generalized: {model: generalized_ordered_logit}
  Unimodal: {model: unimodal_logit}
  MNL: {model: mnl}
