"""The app without its window: state, the actions that change it, and their effects."""
