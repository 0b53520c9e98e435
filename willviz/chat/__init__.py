"""What a chat app does around a model. Start at turn.py, then read call.py."""
