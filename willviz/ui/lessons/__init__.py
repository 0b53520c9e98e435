"""Lessons in the window. Nothing here is imported until one is asked for."""
