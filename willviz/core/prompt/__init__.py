"""Fits blocks into a token budget. Start at fitter.py, where a turn is dropped."""
