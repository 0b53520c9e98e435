"""Measures what a reply rests on. Start at explanation.py, or at verdict.py for a named fact."""
