"""Each pane draws one view of a DisplayState and dispatches actions. See app/pane_registry.py."""
