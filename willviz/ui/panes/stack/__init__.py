"""The stack pane: the role blocks that the model gets."""
