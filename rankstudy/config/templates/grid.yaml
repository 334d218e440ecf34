# A study over a grid. Run it with:  rankstudy run grid.yaml
# Add --dry-run to see the cells, and how long they will take.
name: my-grid
seed: 1
replications: 50      # per cell

dgp:
  individuals: $people                     # `$name` stands for a grid variable
  alternatives: 4                          # or a list of names; the last is the base
  covariates:
    price: {distribution: uniform, low: 1, high: 4, per: alternative}
  coefficients:
    intercept: [0.5, 0.25, -0.5]           # one for each alternative but the base
    price: {distribution: normal, mean: -1, sd: $sigma}

grid:                 # every combination is a cell
  sigma: {from: 0, to: 1.5, step: 0.5}
  people: [250, 500, 1000]
  # A variable can also stand for a whole list or mapping, as in `ability: $skill`:
  # skill: {cases: {low: [0, 0.5, 0.3, 0.2], high: [0, 0, 0.1, 0.9]}}

models:
  ROL: {model: rol}
  Top 2: {model: rol, depth: 2}
  Mixed ROL: {model: mixed_rol, random: {price: normal}}

report:               # optional; by default the tables and figures suit the grid
  labels: {sigma: σ, people: People}
