"""Stored estimates become measures, then tables, figures and a page."""
