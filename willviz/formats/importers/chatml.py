"""Raw ChatML: the prompt as a model receives it."""

import re

from willviz.core.blocks import Role
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.formats.importers.draft import Draft
from willviz.formats.importers.fields import as_role, parsed
from willviz.formats.importers.parts import add_call
from willviz.formats.importers.tags import split_tags

START, END = "<|im_start|>", "<|im_end|>"
_HEADER = re.compile(r"<\|im_start\|>[ \t]*+([^\s<]*+)[ \t]*+(?:<\|im_sep\|>|\n)?")
_SPECIAL = r"</?s>|<[be]os>|<[|｜](?!im_start)[^\s<>]{1,40}[|｜]>"
_BETWEEN = re.compile(rf"(?:\s++|\x1a|```\w*+|{_SPECIAL})*+")
_OPENING = re.compile(rf"(?:^|(?<=\r))[ \t]*+(?:{_SPECIAL})?[ \t]*+<\|im_start\|>", re.MULTILINE)


def find(text: str) -> int | None:
    """Where the first line that opens a ChatML message begins."""
    match = _OPENING.search(text)
    return match.start() if match else None


def read(text: str, first_line: int = 1) -> Draft:
    draft = Draft("ChatML")
    # A carriage return in a message is its own, unless the markers' lines end in one too.
    if re.search(r"<\|im_start\|>\w+[ \t]*\r", text):
        text = re.sub(r"\r+\n|\r", "\n", text)
    at = 0
    while True:
        between = _BETWEEN.match(text, at)
        at = between.end() if between else at
        if at == len(text):
            return draft
        try:
            at = _add_message(draft, text, at)
        except Refusal as refusal:
            line = first_line + text.count("\n", 0, at)
            raise type(refusal)(tr("line {line}: {reason}", line=line, reason=refusal)) from None


def _add_message(draft: Draft, text: str, at: int) -> int:
    header = _HEADER.match(text, at)
    if not header:
        raise Refusal(tr("there is text outside any message, where {start} should be", start=START))
    role = as_role(header[1])
    end = text.find(END, header.end())
    body = text[header.end() : end if end >= 0 else None]
    if body.startswith(START) or f"\n{START}" in body:
        raise Refusal(tr("this message has no {end} before the next one begins", end=END))
    if end >= 0:
        _add_body(draft, role, body)
        return end + len(END)
    if role == "assistant" and not re.sub("</?think>|```", "", body).strip():
        draft.skip(tr("generation prompts"))
    else:
        _add_body(draft, role, body)
    return len(text)


def _add_body(draft: Draft, role: Role, body: str) -> None:
    if role == "assistant":
        if "</think>" in body and "<think>" not in body.partition("</think>")[0]:
            body = "<think>" + body  # the prompt supplied the opener
        pieces = split_tags(body, "think", "tool_call")
    else:
        pieces = [("", body)] if role == "system" else split_tags(body, "tool_response")
    for tag, text in pieces:
        if tag == "think":
            draft.reasoning(text)
        elif tag == "tool_call":
            _add_call(draft, text)
        elif tag == "tool_response" or role == "tool":
            draft.result(text)
        else:
            draft.add(role, text)


def _add_call(draft: Draft, text: str) -> None:
    call = parsed(text)
    if isinstance(call, dict) and call.get("name"):
        add_call(draft, call)
    else:  # models do write broken calls, and some templates don't use JSON
        draft.add("assistant", f"<tool_call>{text}</tool_call>", "tool_call")
