"""What each pane says and in which colours, without Qt. The window and the web pages draw it."""
