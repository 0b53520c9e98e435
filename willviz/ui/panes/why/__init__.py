"""What answers “Why?”: the verdict card, and the causes and attention panes."""
