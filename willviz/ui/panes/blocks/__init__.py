"""What the chat and stack panes share: a list of blocks that folds."""
