"""Likelihood in, frozen result out: optimiser, starts, status and covariance."""
