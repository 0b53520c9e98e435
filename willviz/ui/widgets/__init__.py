"""Controls that panes, dialogs and the stage share."""
