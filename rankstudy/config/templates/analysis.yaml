# Models for your own data. Fill in the file and its columns, then run:
#   rankstudy fit analysis.yaml
#   rankstudy diagnose analysis.yaml    # do people differ in ranking ability, or in taste?
name: my-survey       # the results go to results/my-survey

data:
  path: answers.csv   # relative to this file; CSV, TSV, xlsx, Parquet, Stata, SPSS or PrefLib
  layout: long        # a row per person and alternative. The other layouts:
                      #   ranks     a column per item, holding its rank
                      #   ordering  a column per position, holding an item
                      #   list      one cell, such as B;A;C;
                      #   preflib   a .soc, .soi, .toc or .toi file
  id: id
  alternative: alt    # only in the long layout
  rank: rank          # 1 is best; with several columns, list them or give their prefix
  # unranked: last    # if ranks are missing: last (top-k), middle (best-worst) or absent
  # missing: [0, -99] # codes that mean no rank
  # task: question    # several rankings per person
  # weight: count     # copies of a respondent; for survey weights, use sampling_weight
  # cluster: household

# For an ordered outcome, replace `data` by the line below, and use the models ordered_logit,
# generalized_ordered_logit or unimodal_logit.
# data: {path: answers.csv, outcome: severity, levels: [low, medium, high]}

terms: [intercept]    # add covariates by column name: [intercept, age, price]
# base: car           # the alternative that the others are compared with

models:               # label: settings
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  # Mixed ROL: {model: mixed_rol, random: {price: normal}}
