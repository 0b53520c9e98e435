"""The .willviz file. docs/reference/file-formats.md describes it."""

from willviz.formats.chatfile.decode import decode
from willviz.formats.chatfile.encode import encode
from willviz.storage.paths import CHAT_SUFFIX as SUFFIX

__all__ = ["SUFFIX", "decode", "encode"]
