"""The per-user installer, which Inno Setup makes from willviz.iss."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from installers.tools import ROOT, Command, run
from willviz import __version__
from willviz.core.errors import Refusal
from willviz.storage.writing import publish

SCRIPT = ROOT / "packaging" / "willviz.iss"


def compiler(environment: Mapping[str, str]) -> Path:
    if found := shutil.which("iscc", path=environment.get("PATH", "")):
        return Path(found)
    places = {"PROGRAMFILES(X86)": "", "PROGRAMFILES": "", "LOCALAPPDATA": "Programs"}
    for variable, below in places.items():
        if variable in environment:
            for path in sorted(Path(environment[variable], below).glob("Inno Setup */ISCC.exe")):
                return path
    raise Refusal(
        "The build needs Inno Setup. Install it with: winget install JRSoftware.InnoSetup"
    )


def command(iscc: Path, bundle: Path, icon: Path, target: Path) -> Command:
    defines = {"Version": __version__, "Bundle": bundle, "Icon": icon}
    options = [f"/D{name}={value}" for name, value in defines.items()]
    return [iscc, "/Q", *options, f"/O{target.parent}", f"/F{target.stem}", SCRIPT]


def wrap(bundle: Path, work: Path, target: Path) -> Path:
    run(command(compiler(os.environ), bundle, work / "icons/willviz.ico", work / target.name))
    publish(work / target.name, target)
    return target
