"""Colours, fonts, shared wording and the drawing primitives of the panes."""
