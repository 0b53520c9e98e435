"""The app's effects beside the engine: saving, downloads, notes and experiments."""
