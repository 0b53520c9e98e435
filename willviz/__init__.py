"""See why a chatbot forgets. The public surface is the command line: see docs/commands.md."""

__version__ = "0.1.0"
