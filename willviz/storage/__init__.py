"""What willviz stores on disk: models, notes, preferences and progress."""
