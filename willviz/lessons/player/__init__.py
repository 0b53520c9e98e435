"""Plays a lesson, by dispatching the same actions as the window's buttons."""
