"""Reads chats from other apps. Content decides the format, and every failure is a Refusal."""

from willviz.storage.importers.reading import list_chats, read_chat, read_file_text, read_text
from willviz.storage.importers.results import Imported, Listing
from willviz.storage.importers.transcript import read_transcript, speakers

__all__ = [
    "Imported",
    "Listing",
    "list_chats",
    "read_chat",
    "read_file_text",
    "read_text",
    "read_transcript",
    "speakers",
]
