"""Reads chats from other apps. Content decides the format, and every failure is a Refusal."""

from willviz.storage.importers import limits
from willviz.storage.importers.labels import mark
from willviz.storage.importers.reading import list_chats, read_chat, read_file_text, read_text
from willviz.storage.importers.results import Imported, Listing, Unclear
from willviz.storage.importers.transcript import read_transcript, speakers

__all__ = [
    "Imported",
    "Listing",
    "Unclear",
    "limits",
    "list_chats",
    "mark",
    "read_chat",
    "read_file_text",
    "read_text",
    "read_transcript",
    "speakers",
]
