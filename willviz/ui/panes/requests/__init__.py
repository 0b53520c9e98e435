"""The pane of requests that other apps send."""
