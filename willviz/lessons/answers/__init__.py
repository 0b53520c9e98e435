"""The file that a student hands in, and what a class's files come to."""
