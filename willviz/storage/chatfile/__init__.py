"""The .willviz file. docs/chat-file.md describes it."""

from willviz.storage.chatfile.decode import decode, is_chat_file
from willviz.storage.chatfile.encode import encode
from willviz.storage.places import CHAT_SUFFIX as SUFFIX

__all__ = ["SUFFIX", "decode", "encode", "is_chat_file"]
