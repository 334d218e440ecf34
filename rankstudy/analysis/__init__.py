"""Real data in, frozen tables out: the `fit` and `diagnose` workflows."""
