"""Runs pip so that it leaves llama.cpp's web app and examples packed. The build uses neither.

Their paths are so long that Windows, with its default limit of 259 characters, can't hold them in
any temporary folder. pip has no option for this, and asks tarfile what an archive holds.
"""

import re
import runpy
from tarfile import TarFile, TarInfo

_UNUSED = re.compile(r"[^/]+/vendor/llama\.cpp/(ui|examples)/")
_all_members = TarFile.getmembers


def _used_members(self: TarFile) -> list[TarInfo]:
    return [member for member in _all_members(self) if not _UNUSED.match(member.name)]


if __name__ == "__main__":
    TarFile.getmembers = _used_members  # type: ignore[method-assign]
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
