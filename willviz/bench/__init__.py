"""Times the product beside its baselines. The window is part of the product."""
