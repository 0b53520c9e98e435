"""Looks for a phrase in all of a file, before anything says that it was never said."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Literal, NamedTuple

from willviz.core.blocks import Block
from willviz.core.conversation.document import Document
from willviz.core.conversation.original import FileParts
from willviz.core.errors import Refusal
from willviz.core.language import ENGLISH, Later, sentences, speaking, tr
from willviz.why.app_drops import UNCHECKED_REQUESTS, may_begin_earlier
from willviz.why.findings import Outcome, Verdict
from willviz.why.phrase import Phrase, unescaped
from willviz.why.report import VerdictReport

Pause = Callable[[], object]  # is called between steps, and raises to end the search

_BRANCH = "on another branch"
_PLACES = {
    _BRANCH: Later("“{phrase}” is on another branch."),
    "in a turn that the log doesn't cover": Later(
        "“{phrase}” is in a turn that the log doesn't cover."
    ),
    "in a record that is no turn of the chat": Later(
        "“{phrase}” is in a record that is no turn of the chat."
    ),
    "in what was added to a prompt": Later("“{phrase}” is in what was added to a prompt."),
    "in an attached document": Later("“{phrase}” is in an attached document."),
}
_PIECE = 1 << 18  # characters at a time, so that a thread that searches never holds the window up
_OVERLAP = 1 << 13  # characters: more than a phrase takes with every letter escaped
_MARGIN = 64  # characters that must follow a copy, to show where its word ends
_EXCERPT = 40  # characters on each side
_KEY = re.compile(r'"([\w$.-]{1,40})\\*"\s*:')
_REST_OF_A_KEY = re.compile(r'[\w$-]{0,40}\\*"\s*:')
_START_OF_A_KEY = re.compile(r'[{,]\s*\\*"[\w$-]{0,40}\Z')


class Elsewhere(NamedTuple):
    """What the rest of a file says of a phrase that the conversation in view lacks."""

    fate: Literal["in_file", "unknown", "never_said"]
    sentence: str = ""
    place: str = ""  # in English, for JSON
    excerpt: str = ""  # it may be of another chat, so it is only for the user's own search
    where: str = ""  # the excerpt's place, in the user's language


def look_elsewhere(document: Document, text: str, pause: Pause = lambda: None) -> Elsewhere:
    """Every block that the document holds is searched, and then the file that it came from."""
    phrase = Phrase(text)
    for place, block in chain(_blocks(document), _added_to_prompts(document), _attached(document)):
        if phrase.is_in(block.text):
            return _found(phrase, place)
    return _in_the_original(document, phrase, pause)


def look_beyond_the_chat(document: Document, fact: str, pause: Pause = lambda: None) -> Elsewhere:
    """For a fact that no message before a reply holds. That reply, and later ones, may have it."""
    phrase, original = Phrase(fact), document.original
    in_view = {document.settings.system, *document.chat.history}
    for place, block in _blocks(document):
        # Another answer of willviz's own model can guess the fact, as the one in view can.
        if block not in in_view and block.origin != "generated" and phrase.is_in(block.text):
            return _found(phrase, place)
    is_imported = any(b and b.origin == "imported" and phrase.is_in(b.text) for b in in_view)
    if is_imported and not (original and original.has_more):
        document = replace(document, original=None)  # it would only show that later message
    found = _in_the_original(document, phrase, pause)
    if is_imported and found.fate == "in_file":
        # Translators: {where} is such as "at line 5".
        sentence = tr(
            "“{phrase}” is in no message before this reply, but the file has it {where}.",
            phrase=phrase.text,
            where=found.where,
        )
        return found._replace(sentence=sentence)
    return found


def needs_a_look(verdict: Verdict | None, document: Document) -> bool:
    """Whether it says "never said" of a chat that isn't all there is to search."""
    if verdict is None or verdict.outcome != Outcome.NEVER_SAID or not verdict.complete:
        return False
    if document.original or document.log or may_begin_earlier(document.settings):
        return True
    path, phrase = set(document.chat.path), Phrase(verdict.fact)
    others = (node.block for at, node in enumerate(document.chat.nodes) if at not in path)
    return any(block.origin != "generated" and phrase.is_in(block.text) for block in others)


def qualified(report: VerdictReport, fact: str, found: Elsewhere | None) -> VerdictReport:
    """A report of "never said", given what the rest of the file holds. None is not yet known."""
    if found is None:
        sentence = tr("“{fact}” is in no message before this reply.", fact=fact)
        return replace(report, title=tr("Not in this chat."), sentence=sentence)
    titles = {"in_file": tr("Elsewhere in the file."), "unknown": tr("Not in this chat.")}
    if found.place == _BRANCH:
        titles["in_file"] = tr("Only on another branch.")
    if found.fate in titles:
        return replace(report, title=titles[found.fate], sentence=found.sentence)
    return report


def _blocks(document: Document) -> Iterator[tuple[str, Block]]:
    chat = document.chat
    path = set(chat.path)
    for number, node in enumerate(chat.nodes):
        yield "in a turn that the log doesn't cover" if number in path else _BRANCH, node.block
    for block in document.log.blocks if document.log else ():
        yield "in a record that is no turn of the chat", block


def _added_to_prompts(document: Document) -> Iterator[tuple[str, Block]]:
    """Such as the tools' descriptions, and a system prompt that has since been changed."""
    calls = (node.call for node in document.chat.nodes if node.call)
    blocks = {part.block for call in calls for _, part in call.prompt.stack}
    return (("in what was added to a prompt", block) for block in blocks)


def _attached(document: Document) -> Iterator[tuple[str, Block]]:
    calls = (node.call for node in document.chat.nodes if node.call)
    settings = (document.settings, *(call.settings for call in calls))
    blocks = {each.attachment.block for each in settings if each.attachment}
    return (("in an attached document", block) for block in blocks)


def _found(phrase: Phrase, place: str) -> Elsewhere:
    return Elsewhere("in_file", _PLACES[place](phrase=phrase.text), place)


def _in_the_original(document: Document, phrase: Phrase, pause: Pause) -> Elsewhere:
    original, unknown = document.original, ""
    if original and original.parts:
        try:
            if found := _search(original.parts(), phrase, pause):
                return found
        except Refusal as cause:
            # Translators: {cause} is a clause, such as "it is not an ordinary file".
            unknown = tr(
                "“{phrase}” is in no message that was read. The rest of the file can't be searched,"
                " since {cause}.",
                phrase=phrase.text,
                cause=str(cause),
            )
    elif original and original.has_more:
        unknown = tr(
            "“{phrase}” is in no message here. This chat was imported from a file that holds more,"
            " so open that file to search all of it.",
            phrase=phrase.text,
        )
    if not unknown and document.log and document.log.starts_late:
        unknown = tr(
            "“{phrase}” is nowhere in the file, but the conversation began before the file does."
            " Whether the model has it can't be known.",
            phrase=phrase.text,
        )
    if not unknown and may_begin_earlier(document.settings):
        absent = tr("“{phrase}” is in no earlier message here.", phrase=phrase.text)
        unknown = sentences(absent, UNCHECKED_REQUESTS())
    return Elsewhere("unknown", unknown) if unknown else Elsewhere("never_said")


def _search(parts: FileParts, phrase: Phrase, pause: Pause) -> Elsewhere | None:
    for member, chunks in parts:
        text, line, searched = "", 1, 0
        for piece in _pieces(chunks):
            pause()
            text += piece
            limit = len(text) - _MARGIN if piece else len(text)
            for start, stop in phrase.spans(text):
                if searched < stop <= limit and not _is_a_key(text, start, stop):
                    at = line + text.count("\n", 0, start)
                    return _in_the_file(phrase, member, at, text, start, stop)
            done = max(0, len(text) - _OVERLAP)
            line, text, searched = line + text.count("\n", 0, done), text[done:], limit - done
    return None


def _pieces(chunks: Iterable[str]) -> Iterator[str]:
    """An empty one marks the end."""
    for chunk in chunks:
        yield from (chunk[at : at + _PIECE] for at in range(0, len(chunk), _PIECE))
    yield ""


def _is_a_key(text: str, start: int, stop: int) -> bool:
    """Nobody said the name of a JSON field."""
    opens = _START_OF_A_KEY.search(text, max(0, start - 200), start)
    return bool(opens and " " not in text[start:stop] and _REST_OF_A_KEY.match(text, stop))


def _in_the_file(
    phrase: Phrase, member: str, line: int, text: str, start: int, stop: int
) -> Elsewhere:
    *_, key = "", *_KEY.findall(text, text.rfind("\n", 0, start) + 1, start)
    where = _place(member, line, key)
    with speaking(ENGLISH):
        place = _place(member, line, key)
    # Translators: {where} is such as "at line 5".
    sentence = tr(
        "“{phrase}” is in the file, {where}, but not in a message of the chat that was read.",
        phrase=phrase.text,
        where=where,
    )
    return Elsewhere("in_file", sentence, place, _excerpt(text, start, stop), where)


def _place(file: str, line: int, key: str) -> str:
    if file and key:
        # Translators: {key} is the name of a JSON field.
        return tr("at line {line:,} of {file} under “{key}”", line=line, file=file, key=key)
    if key:
        # Translators: {key} is the name of a JSON field.
        return tr("at line {line:,} under “{key}”", line=line, key=key)
    if file:
        return tr("at line {line:,} of {file}", line=line, file=file)
    return tr("at line {line:,}", line=line)


def _excerpt(text: str, start: int, stop: int) -> str:
    before = re.split(r'\n|(?<!\\)"', text[max(0, start - _EXCERPT) : start])[-1]
    after = re.split(r'\n|(?<!\\)"', text[stop : stop + _EXCERPT])[0]
    return " ".join(unescaped(before + text[start:stop] + after).split())
