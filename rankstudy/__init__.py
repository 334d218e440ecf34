"""Monte Carlo studies and survey fits of ranked and ordered choice models."""

from rankstudy.api import check, diagnose, fit, rebuild_report, run, simulate
from rankstudy.errors import InputError

__all__ = ["InputError", "check", "diagnose", "fit", "rebuild_report", "run", "simulate"]
