"""Everything on disk: models, chat files and preferences."""
