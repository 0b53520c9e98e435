"""Chats as files: willviz's own format, other apps' exports, and what willviz exports."""
