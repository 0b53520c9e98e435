"""The KV cache pane."""
