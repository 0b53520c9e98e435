"""A wheel that gives an environment the `willviz` command, and points it at the checkout.

pip's own editable install would first set up a build tool, and keep the first lesson waiting.
"""

import os
import runpy
import zipfile
from pathlib import Path


def write(root: Path, library: Path, folder: Path) -> Path:
    version = runpy.run_path(str(root / "willviz/__init__.py"))["__version__"]
    about = f"willviz-{version}.dist-info"
    files = {
        # Before 3.12.4, Python reads this in Windows' code page. A relative path is ASCII.
        "willviz.pth": os.path.relpath(root, library),
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: willviz\nVersion: {version}",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        f"{about}/entry_points.txt": "[console_scripts]\nwillviz = willviz.cli:main",
    }
    record = f"{about}/RECORD"
    files[record] = "\n".join(f"{name},," for name in [*files, record])
    with zipfile.ZipFile(path := folder / f"willviz-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, f"{text}\n")
    return path
