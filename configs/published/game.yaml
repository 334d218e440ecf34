# Tables 3 and 6 of Vijfvinkel (2017), with the settings that give the printed numbers.
# They were inferred from those numbers. ../game.yaml follows the thesis' equations instead.
name: published-game

data:
  path: ../data/game.csv
  layout: ranks
  exclude: {rows: [49]}      # the only single omission that gives Table 6

terms: [intercept, hours, own]
base: PC

models:
  MNL: {model: mnl}
  ROL: {model: rol}
  LCROL: {model: lcrol}      # the printed standard errors differ from the Hessian's
  Mixed ROL:
    model: mixed_rol
    random: {own: normal}
    redraw: stage            # equation 11 draws once per person; the printed column does not
    draws: {halton: 500}
    errors: outer_product
