# 91 students rank six gaming platforms (see data/README.md).
#   rankstudy fit configs/game.yaml
#   rankstudy diagnose configs/game.yaml
name: game

data:
  path: data/game.csv
  layout: ranks              # a column per platform, holding its rank

terms: [intercept, hours, own]
base: PC

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}
  Mixed ROL: {model: mixed_rol, random: {own: normal}}
  Mixed LCROL: {model: mixed_lcrol, random: {own: normal}}
