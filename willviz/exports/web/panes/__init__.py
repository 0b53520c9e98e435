"""The window's panes as HTML. Their words and figures come from `app.panes`."""
