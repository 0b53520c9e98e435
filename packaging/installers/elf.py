"""What a Linux library or program asks of the system that loads it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from willviz.core.errors import Refusal

Version = tuple[int, ...]


@dataclass(frozen=True)
class Needs:
    libraries: tuple[str, ...] = ()
    search: tuple[str, ...] = ()  # the folders that it looks for them in
    glibc: Version = ()
    glibcxx: Version = ()

    @property
    def searches_current_folder(self) -> bool:
        """An empty or relative entry is taken from wherever the program was started."""
        return not all(folder.startswith(("/", "$ORIGIN", "${ORIGIN}")) for folder in self.search)


def parse(headers: str) -> Needs:
    """Reads what `objdump --private-headers` prints."""

    def newest(family: str) -> Version:
        asked = headers.partition("Version References:")[2]
        versions = re.findall(rf"\b{family}_([\d.]+)$", asked, re.MULTILINE)
        return max((tuple(map(int, version.split("."))) for version in versions), default=())

    paths = re.findall(r"(?m)^  R(?:UN)?PATH +(\S.*)$", headers)
    return Needs(
        tuple(re.findall(r"(?m)^  NEEDED +(\S+)", headers)),
        tuple(folder for path in paths for folder in path.split(":")),
        newest("GLIBC"),
        newest("GLIBCXX"),
    )


def needs(path: Path) -> Needs:
    """Nothing, for a file that isn't a library or a program."""
    with path.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return Needs()
    command: list[str | Path] = ["objdump", "--private-headers", path]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    if done.returncode:
        raise Refusal(f"objdump can't read {path}: {done.stderr.strip()}")
    return parse(done.stdout)
