"""A lesson or a chat as the slides that the stage steps through."""
