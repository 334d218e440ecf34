# A study of an ordered outcome. Run it with:  rankstudy run ordered.yaml
# To fit these models to a data file instead, start from:  rankstudy init analysis
name: my-ordered-study
seed: 1
replications: 100

dgp:
  individuals: 1000
  covariates:
    speed: {distribution: normal, mean: 0, sd: 1}
    night: {distribution: bernoulli, p: 0.3}
  outcome:
    model: ordered_logit     # or generalized_ordered_logit, unimodal_logit, mnl
    levels: [none, slight, serious, fatal]    # lowest first; or a count
    coefficients: {speed: 0.8, night: 0.5}
    thresholds: [-1, 0.5, 2]

models:
  Ordered: {model: ordered_logit}
  Generalized: {model: generalized_ordered_logit}
  Unimodal: {model: unimodal_logit}

holdout: 1000         # fresh people, on whom families are compared by their predictions
