"""Cuts text at the tags that models put around reasoning and tool use."""

import re


def split_tags(text: str, *tags: str) -> list[tuple[str, str]]:
    """(tag, its text) in order, with "" for the text between tags. Never an empty list.

    Text with no closed tag comes back whole. Otherwise pieces are trimmed, and blank ones dropped.
    """
    pieces = []
    at, opened = 0, None
    for mark in re.finditer(f"<(/?)({'|'.join(tags)})>", text):
        if opened is None and not mark[1]:
            opened = mark
        elif opened and mark[1] and mark[2] == opened[2]:
            pieces += [
                ("", text[at : opened.start()]),
                (mark[2], text[opened.end() : mark.start()]),
            ]
            at, opened = mark.end(), None
    if not pieces:
        return [("", text)]
    pieces.append(("", text[at:]))
    return [(tag, piece.strip()) for tag, piece in pieces if piece.strip()] or [("", "")]
