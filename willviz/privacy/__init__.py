"""Keeps the user's notes out of what is stored (`unsent`), and out of what is shared (`veil`)."""
