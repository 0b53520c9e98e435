"""The strip that steps through turns and tokens, and grows the chat."""
