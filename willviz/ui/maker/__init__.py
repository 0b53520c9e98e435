"""The window in which a teacher makes a lesson from a chat."""
