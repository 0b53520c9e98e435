"""The panes of a file that recorded its calls, and of a long chat."""
