# The severity of 39,793 crashes in Tempe, Arizona, under every ordered model.
# Data: City of Tempe and ADOT, cleaned by Wong, Martín-Baos and Bierlaire (2021). The file is
# downloaded once; `--data FILE` uses a copy instead.
name: tempe

data:
  path: https://raw.githubusercontent.com/mwong009/unimodal-logit/0fea83f2b6b852d186685f1e7b9721b52b1fb05f/dataset/tempe_cleaneddata.csv
  sha256: 939503bbc5315692ee537094d6b6ce700b4a683a2fba37bd388e2cc7c515706f
  outcome: severity          # 0 no injury, 1 possible, 2 minor, 3 major, 4 fatal

# The authors' covariates, less total_injuries, which gives the outcome away.
terms: [
  age, alcohol, hour_afternoon, hour_night, nonintersection, light_darklighted,
  light_darknotlighted, meteo_cloudy, meteo_rain, surf_wet, type_cyclist, type_pedestrian,
  type_driverless, action_turn, action_lanes, action_straight, action_slowing, cause_speeding,
  cause_yield, cause_unsafe, cause_signal, cause_following, cause_distraction, cause_turn,
  acc_rearend, acc_leftturn, acc_sides,
]

seed: 100                    # with this share, the authors' split
holdout: {share: 0.2}

models:
  Ordered: {model: ordered_logit}
  Generalized (gaps):
    model: generalized_ordered_logit
    gaps: [age, alcohol, type_cyclist, type_pedestrian]
  Generalized (slopes):
    model: generalized_ordered_logit
    specific: [age, alcohol, type_cyclist, type_pedestrian]
  Unimodal: {model: unimodal_logit}
  Unimodal (constrained): {model: unimodal_logit, constants: constrained}
  Unimodal (no constants): {model: unimodal_logit, constants: none}
  Negative binomial: {model: unimodal_logit, counts: negative_binomial}
  Authors' unimodal: {model: unimodal_logit, first_utility: zero}
  Authors' zero-truncated: {model: unimodal_logit, first_utility: zero, zero_truncated: true}
  MNL: {model: mnl}          # unidentified: five indicators have no fatal crash to fit on
