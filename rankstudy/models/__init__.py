"""Likelihood families: data and settings in, derivatives out."""
