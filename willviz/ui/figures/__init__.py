"""Panes and experiments as figures for slides: SVG, PDF, PNG or the clipboard."""
