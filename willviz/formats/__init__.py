"""Chats as files: willviz's own format, and other apps' exports."""
