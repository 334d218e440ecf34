"""Monte Carlo studies and survey fits of ranked and ordered choice models."""
