"""Records what the engine answers, and plays a recording in its place."""
