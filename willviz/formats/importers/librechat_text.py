"""A conversation that LibreChat exported as Markdown or as plain text."""

import re

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers import librechat
from willviz.formats.importers.draft import ABOVE
from willviz.formats.importers.fields import Fields, parsed
from willviz.formats.importers.log_draft import LogDraft

HEADER = re.compile(r"(?:# Conversation\s++- |Conversation\s++#{24}\s++)conversationId: ")

_HISTORY = re.compile(r"^(?:## History|History\n#{24})$", re.MULTILINE)
_OPTION = re.compile(r"^(?:- )?(\w+): ", re.MULTILINE)
_SENDER = r"(?:\*\*([^*\n]{1,80})\*\*|>> ([^\n]{1,80}):)\n"
_FAILED = ("*(This is an error message)*", "(This is an error message)")


def read(text: str) -> LogDraft:
    top, *history = _HISTORY.split(re.sub("\r+\n", "\n", text), 1)
    if not history:
        raise Refusal(tr('it begins as an export of LibreChat does, but has no "History"'))
    _, *pairs = _OPTION.split(top)
    values = (value.strip() for value in pairs[1::2])
    options = {
        k: v for k, v in zip(pairs[::2], values, strict=True) if v not in ("null", "undefined")
    }
    draft = librechat.read_export({"options": options, "messages": _messages(history[0])})
    draft.title = options.get("title", "").partition("\n")[0]
    draft.skip(ABOVE(), len(pairs) // 2)
    return draft


def _messages(history: str) -> list[Fields]:
    """The user speaks first. A bold line is a sender only if it has answered the user."""
    history = f"\n\n\n{history.strip()}\n"
    # Two blank lines set the messages apart, unless a formatter has been over the file.
    gap = "\n\n\n" if re.search(f"\n\n\n{_SENDER}", history[3:]) else "\n\n"
    turns: list[tuple[str, int, int]] = []  # the sender, and where its line begins and ends
    senders = {"User", "Tool", "Image"}
    for found in re.finditer(gap + _SENDER, history):
        name = found[1] or found[2]
        if name in senders or not turns or turns[-1][0] == turns[0][0]:
            senders.add(name)
            turns.append((name, *found.span()))
    ends = [start for _, start, _ in turns[1:]] + [len(history)]
    return [
        _message(name in (turns[0][0], "User"), history[start:end].strip())
        for (name, _, start), end in zip(turns, ends, strict=False)
    ]


def _message(is_users: bool, text: str) -> Fields:
    """A part that isn't text is written as its JSON."""
    message = {"isCreatedByUser": is_users, "text": text, "error": text.endswith(_FAILED)}
    if text.startswith('{"type":') and isinstance(part := parsed(text), dict):
        return message | {"content": [part]}
    return message
