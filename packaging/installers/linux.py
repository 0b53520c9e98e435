"""The portable archive and the Debian package."""

import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from bootstrap.steps import say

from installers import elf, icons
from installers.contents import link_or_copy
from installers.tools import NOTICES, SUMMARY, run, size_of
from willviz import __version__
from willviz.core.errors import Refusal
from willviz.ui.shell import preflight

MIME_TYPE = "application/x-willviz"

_GLIBC = ("ld-linux", "libc.so", "libdl.so", "libm.so", "libmvec.so", "libpthread.so", "librt.so")
# Small, and missing from many desktops: the archive carries them, so that it just starts.
_CARRIED = ("cursor", "icccm", "image", "keysyms", "render-util", "util")
_QT = preflight.libraries("xcb") | preflight.libraries("wayland")
_PACKAGES = {
    **{
        library: debian
        for library, (debian, _) in _QT.items()
        if library.removeprefix("libxcb-").partition(".")[0] not in _CARRIED
    },
    "libexpat.so.1": "libexpat1",
    "libgcc_s.so.1": "libgcc-s1",
    "libstdc++.so.6": "libstdc++6",
}
_GCC_FOR_GLIBCXX = {29: "11", 30: "12", 31: "13.1", 32: "13.2", 33: "14", 34: "15"}

DESKTOP_ENTRY = f"""\
[Desktop Entry]
Type=Application
Name=willviz
Comment={SUMMARY}
Exec=/usr/bin/willviz open %f
Icon=willviz
Terminal=false
Categories=Education;ComputerScience;
Keywords=chatbot;LLM;context;tokens;lesson;
MimeType={MIME_TYPE};
StartupWMClass=willviz
"""
MIME_INFO = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{MIME_TYPE}">
    <comment>willviz chat</comment>
    <icon name="willviz"/>
    <glob pattern="*.willviz"/>
  </mime-type>
</mime-info>
"""


def given(library: str) -> bool:
    """Whether the learner's system provides it, and the bundle must not."""
    return library in _PACKAGES or library.startswith((*_GLIBC, "libutil.so"))


@dataclass(frozen=True)
class Requirements:
    glibc: str
    packages: list[str]  # as Debian's Depends field has them


def requirements(files: dict[Path, elf.Needs]) -> Requirements:
    """Refuses a bundle that would look in the current folder, or fail for want of a library."""
    inside = {path.name for path in files}
    packages = {"ca-certificates", "fonts-dejavu-core"}
    for path, needs in files.items():
        if needs.searches_current_folder:
            raise Refusal(f"{path.name} would load libraries from the current folder.")
        for library in set(needs.libraries) - inside:
            if not given(library):
                raise Refusal(f"{path.name} needs {library}. Install that here, and build again.")
            packages.add(_PACKAGES.get(library, "libc6"))
    packages.update(_PACKAGES[library] for library in _QT if library in _PACKAGES)
    glibc = ".".join(map(str, max(needs.glibc for needs in files.values())))
    glibcxx = max(needs.glibcxx for needs in files.values())
    least = {"libc6": glibc, "libstdc++6": _GCC_FOR_GLIBCXX.get(glibcxx[-1] if glibcxx else 0)}
    return Requirements(
        glibc,
        [f"{name} (>= {least[name]})" if least.get(name) else name for name in sorted(packages)],
    )


def control(architecture: str, size: int, depends: list[str]) -> str:
    return f"""\
Package: willviz
Version: {__version__}
Architecture: {architecture}
Maintainer: The willviz project
Installed-Size: {-(-size // 1024)}
Depends: {", ".join(depends)}
Suggests: fonts-noto-cjk | fonts-wqy-microhei
Section: education
Priority: optional
Description: {SUMMARY[0].lower()}{SUMMARY[1:]}
 A chat beside what the model is really given: its tokens, its budget, its
 cache and its probabilities. The model runs on this computer, and lessons are included.
"""


def wrap(bundle: Path, work: Path, stem: Path) -> list[Path]:
    needed = requirements({path: elf.needs(path) for path in bundle.rglob("*") if path.is_file()})
    say(f"It needs glibc {needed.glibc} or newer.")
    results = [archive(bundle, Path(f"{stem}.tar.gz"), work)]
    if shutil.which("dpkg-deb"):
        results.append(package(bundle, Path(f"{stem}.deb"), work, needed.packages))
    else:
        say("There is no dpkg-deb here, so no .deb was made.")
    return results


def _mode(mode: int) -> int:
    """Readable by every user, whatever the builder's umask."""
    return 0o755 if mode & 0o100 else 0o644


def archive(bundle: Path, target: Path, work: Path) -> Path:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        entry.mode = _mode(entry.mode)
        return entry

    with tarfile.open(work / target.name, "w:gz", compresslevel=6) as tar:
        tar.add(bundle, "willviz", filter=anonymous)
    return (work / target.name).replace(target)


def package(bundle: Path, target: Path, work: Path, depends: list[str]) -> Path:
    """It has no scripts: the system's triggers update the menus, and removal touches no home."""
    root = work / "deb"
    shutil.copytree(bundle, root / "opt/willviz", symlinks=True, copy_function=link_or_copy)
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    pictures = "usr/share/icons/hicolor"
    for name, content in {
        "usr/share/applications/willviz.desktop": DESKTOP_ENTRY.encode(),
        "usr/share/mime/packages/willviz.xml": MIME_INFO.encode(),
        "usr/share/doc/willviz/copyright": next(bundle.rglob(NOTICES)).read_bytes(),
        f"{pictures}/scalable/apps/willviz.svg": icons.SOURCE.read_bytes(),
        f"{pictures}/256x256/apps/willviz.png": (work / "icons/willviz.png").read_bytes(),
        "DEBIAN/control": control(architecture, size_of(bundle), depends).encode(),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/willviz").symlink_to("/opt/willviz/willviz")
    for path in [root, *root.rglob("*")]:
        if not path.is_symlink():
            path.chmod(_mode(path.stat().st_mode))
    # xz would spend minutes on a model, which hardly shrinks.
    run(["dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", root, work / target.name])
    return (work / target.name).replace(target)
