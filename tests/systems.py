"""Marks for tests that can't apply on every system."""

import shutil
import sys

import pytest

WINDOWS = sys.platform == "win32"

needs_pipes = pytest.mark.skipif(WINDOWS, reason="Windows has no pipes among its files")
needs_links = pytest.mark.skipif(WINDOWS, reason="on Windows only an administrator may make links")
needs_scripts = pytest.mark.skipif(WINDOWS, reason="the stand-ins are shell scripts")


def needs_programs(*names):
    """CI installs them all. A learner's machine needs none."""
    missing = [name for name in names if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")
