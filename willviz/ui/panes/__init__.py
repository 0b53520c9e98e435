"""Each pane draws one view of a Moment and sends actions. No pane knows another."""
