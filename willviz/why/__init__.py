"""Measures why a reply has a fact or lacks it. Start at verdict.py."""
