"""The .willviz file. docs/reference/file-formats.md describes it."""

from willviz.formats.chatfile.decode import decode
from willviz.formats.chatfile.encode import encode

__all__ = ["decode", "encode"]
