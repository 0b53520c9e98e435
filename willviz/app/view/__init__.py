"""What the panes show, worked out from the state."""
