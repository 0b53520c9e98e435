"""Decides which measurements to make for “Why?”, and reads their results for the panes."""
