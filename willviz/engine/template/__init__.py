"""Turns blocks into text and token ids. Start at chat_template.py."""
