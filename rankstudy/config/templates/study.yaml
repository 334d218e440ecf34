# A Monte Carlo study. Run it with:  rankstudy run study.yaml
name: my-study        # the results go to results/my-study
seed: 1
replications: 100     # data sets; raise it later, and only the new ones are run

dgp:                  # how the data are generated
  individuals: 500
  alternatives: [bus, train, bike, car]    # or a count; the last is the base
  covariates:                              # normal, lognormal, uniform or bernoulli
    income: {distribution: normal, mean: 0, sd: 1}                     # per person
    price: {distribution: uniform, low: 1, high: 4, per: alternative}
  coefficients:
    intercept: [0.5, 0.25, -0.5]           # one for each alternative but the base
    income: [-0.6, 0.3, -0.2]
    price: {distribution: normal, mean: -1, sd: 0.8}   # or a plain number, for a fixed one
  # The shares of people who rank only their top 0, 1, 2 or all 3 by utility, and guess the rest.
  ability: [0, 0.2, 0.2, rest]
  # depth: 2          # people name only their top 2
  # subset: 3         # each task offers 3 of the alternatives
  # tasks: 4          # rankings per person

models:               # label: settings. Each takes the DGP's terms unless it lists `terms`
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {price: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {price: normal}}

# To compare settings, write `individuals: $people` above, and list the values in a grid.
# `rankstudy init grid` writes a full example.
# grid: {people: [250, 500, 1000]}

# holdout: 500        # also score each fit on 500 fresh people
