"""What `run.py build` does: freeze willviz, then wrap it for the system that this runs on."""
