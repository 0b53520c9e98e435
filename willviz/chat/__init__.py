"""What an app does around a model."""
