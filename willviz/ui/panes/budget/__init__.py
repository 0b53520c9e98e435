"""The budget pane: the token sum, the slider and the recall curve."""
