"""The notes that outlast a chat, and their backups."""
