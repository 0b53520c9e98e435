"""Reads chats from other apps. Content decides the format, and every failure is a Refusal."""

from willviz.formats.importers import limits
from willviz.formats.importers.reader import (
    list_chats,
    read_chat,
    read_file_text,
    read_text,
    survey,
)
from willviz.formats.importers.results import Imported, Listing, Unclear

__all__ = [
    "Imported",
    "Listing",
    "Unclear",
    "limits",
    "list_chats",
    "read_chat",
    "read_file_text",
    "read_text",
    "survey",
]
