"""Frozen, validated settings. Nothing here imports numba, scipy, pandas or matplotlib."""
