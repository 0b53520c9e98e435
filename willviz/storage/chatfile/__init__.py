"""The .willviz file. docs/chat-file.md describes it."""

from willviz.storage.chatfile.decode import decode, is_chat_file
from willviz.storage.chatfile.encode import encode

SUFFIX = ".willviz"

__all__ = ["SUFFIX", "decode", "encode", "is_chat_file"]
