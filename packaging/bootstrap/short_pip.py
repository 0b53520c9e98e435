"""Runs pip so that it leaves llama.cpp's web app, examples and benchmarks packed.

The build uses none of them, and Windows' default limit of 259 characters has no room for their
paths in any temporary folder. pip has no option for this, but asks tarfile what an archive holds.
"""

import gc
import re
import runpy
from tarfile import TarFile, TarInfo

_UNUSED = re.compile(r"[^/]+/vendor/llama\.cpp/(ui|examples|benches)/")
_all_members = TarFile.getmembers


def used_members(self: TarFile) -> list[TarInfo]:
    members = _all_members(self)  # the archive's own list, which a newer pip extracts whole
    members[:] = [member for member in members if not _UNUSED.match(member.name)]
    return members


if __name__ == "__main__":
    gc.disable()  # a tenth of pip's time would go on looking through the index's links
    TarFile.getmembers = used_members  # type: ignore[method-assign]
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
