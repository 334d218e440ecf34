# The three columns of Wong, Martín-Baos and Bierlaire (2021), with the settings of their code.
# total_injuries gives the outcome away. ../tempe.yaml leaves it out, and follows their equations.
# Data: City of Tempe and ADOT, cleaned by the authors. The file is downloaded once; `--data FILE`
# uses a copy instead.
name: published-tempe

data:
  path: https://raw.githubusercontent.com/mwong009/unimodal-logit/0fea83f2b6b852d186685f1e7b9721b52b1fb05f/dataset/tempe_cleaneddata.csv
  sha256: 939503bbc5315692ee537094d6b6ce700b4a683a2fba37bd388e2cc7c515706f
  outcome: severity          # 0 no injury, 1 possible, 2 minor, 3 major, 4 fatal

terms: [
  age, total_injuries, alcohol, hour_afternoon, hour_night, nonintersection, light_darklighted,
  light_darknotlighted, meteo_cloudy, meteo_rain, surf_wet, type_cyclist, type_pedestrian,
  type_driverless, action_turn, action_lanes, action_straight, action_slowing, cause_speeding,
  cause_yield, cause_unsafe, cause_signal, cause_following, cause_distraction, cause_turn,
  acc_rearend, acc_leftturn, acc_sides,
]

seed: 100                    # with this share, the authors' split
holdout:
  share: 0.2
  class_rules: {Ordered: median, Unimodal: last_rise, Zero-truncated: last_rise}

models:
  Ordered:
    model: ordered_logit
    first_threshold: zero
    intercept: false         # so the zero is a real restriction
    errors: robust
  Unimodal:
    model: unimodal_logit
    first_utility: zero      # the slides' equation has the Poisson term in every utility
    errors: robust
  Zero-truncated:
    model: unimodal_logit
    first_utility: zero
    zero_truncated: true
    errors: robust
