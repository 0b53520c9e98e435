"""As much of a checkout as the set-up reads, and programs that stand in for real ones."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def clone(path):
    shutil.copytree(ROOT / "packaging", path / "packaging")
    shutil.copy(ROOT / "pyproject.toml", path)
    (path / "willviz").mkdir()
    shutil.copy(ROOT / "willviz/__init__.py", path / "willviz")
    return path


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path
