"""The memory pane: the saved notes."""
