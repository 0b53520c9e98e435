"""Runs a lesson with no window: to check its claims, record it or rehearse it."""
