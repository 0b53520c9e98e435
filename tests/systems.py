"""Marks for tests that can't apply on Windows."""

import sys

import pytest

WINDOWS = sys.platform == "win32"

needs_pipes = pytest.mark.skipif(WINDOWS, reason="Windows has no pipes among its files")
needs_links = pytest.mark.skipif(WINDOWS, reason="on Windows only an administrator may make links")
needs_scripts = pytest.mark.skipif(WINDOWS, reason="the stand-ins are shell scripts")
