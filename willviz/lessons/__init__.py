"""Lessons: their format, the player that drives the app through one, and their recordings."""
