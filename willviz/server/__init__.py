"""An OpenAI-compatible server on the loopback address. Start at listener.py."""
