"""Presenter mode. Nothing here is imported until somebody presents."""
