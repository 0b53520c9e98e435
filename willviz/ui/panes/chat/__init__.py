"""The chat pane: the conversation as a chat app shows it."""
