# The onedir bundle. installers/command.py runs this with the folder that it has prepared.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from installers import macos, notices, trimming

work = Path(sys.argv[1])
analysis = Analysis(
    [os.path.join(SPECPATH, "frozen.py")],
    pathex=[os.path.dirname(SPECPATH)],
    binaries=collect_dynamic_libs("llama_cpp", search_patterns=["*.so*", "*.dylib", "*.dll"]),
    datas=copy_metadata("llguidance"),  # it reads its own version when it is imported
    hiddenimports=collect_submodules("willviz"),
    excludes=trimming.UNUSED_MODULES,
)
files = trimming.trim(analysis.binaries + analysis.datas)
notices.write(work / "data", [source for _, source, _ in analysis.pure + files])
if sys.platform == "linux":
    files = [trimming.stripped(file, work / "stripped") for file in files]
files += Tree(str(work / "data"), prefix=os.path.join("willviz", "_data"))

archive = PYZ(analysis.pure)
# Windows decides by the program's file whether it gets a console, so there it takes two.
consoles = {"win32": {"willviz": True, "willvizw": False}, "darwin": {"willviz": False}}
icons = {"win32": str(work / "icons/willviz.ico")}
programs = [
    EXE(
        archive,
        analysis.scripts,
        [("X utf8", None, "OPTION")],  # paths stay readable whatever the locale
        name=name,
        console=console,
        icon=icons.get(sys.platform),
        exclude_binaries=True,
        upx=False,
    )
    for name, console in consoles.get(sys.platform, {"willviz": True}).items()
]
bundle = COLLECT(*programs, files, name="willviz", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        bundle,
        name="willviz.app",
        icon=str(work / "icons/willviz.icns"),
        bundle_identifier=macos.IDENTIFIER,
        info_plist=macos.info(),
    )
