"""The next-token pane: the probabilities behind each token of the reply."""
