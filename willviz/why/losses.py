"""The user's instructions, names, numbers and paths that a summary doesn't hold word for word."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from unicodedata import normalize

from willviz.core.blocks import Block
from willviz.core.conversation.log import ContextEdit, Log, apply_edit
from willviz.why.facts import candidates, words

DetailKind = Literal["instruction", "name", "number", "path"]
KINDS: tuple[DetailKind, ...] = ("instruction", "name", "number", "path")

CAVEAT = "These are looked for word for word. A paraphrase may survive."

_LONGEST = 300  # characters of an instruction
_MOST_READ = 20_000  # characters of one message: the rest of a long one was pasted, not said
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|<([a-z]+-[a-z-]+)>.*?(?:</\1>|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！]")
_RULE = re.compile(
    r"\b(?:always|never|must|do not|don['’]t (?!know|think|understand|see|have)|make sure|be sure"
    r"|remember|from now on|under no circumstances|you should|i (?:want|need) you to|i prefer)"
    r"(?<![a-z](?=[a-z]))"
    r"|^(?:(?:please|also|and|but|only),? )*(?:use|keep|avoid|prefer|stop|only|leave|call me"
    r"|answer|reply|respond|ignore|skip|stick to)\b",
    re.IGNORECASE,
)
_RUN = re.compile(r"[^\s\"'`“”‘’<>()\[\]{},;|*=]+")
_PATH = re.compile(
    r"(?:[a-z]+://|[~.]{0,2}/|[A-Za-z]:\\).*\w.*|.*\w[/\\].+[/\\].*[A-Za-z].*|\w+/"
    r"|.*[\w-]{2}\.[A-Za-z][A-Za-z0-9]{0,5}(?::\d+)?|\.[a-z]{3,}"
)
_IDENTIFIER = re.compile(r"\w+_\w+|--[a-z][\w-]+")


class Detail(NamedTuple):
    kind: DetailKind
    text: str
    block: int  # of the log: where the user first said it


def unreadable(edit: ContextEdit) -> str:
    """Why a compaction's losses can't be listed, if they can't."""
    if edit.summary is not None:
        return ""
    state = "encrypted" if edit.kind == "encrypted" else "not in the file"
    return f"The summary is {state}, so what it kept can't be known."


def losses(log: Log) -> Iterator[tuple[Detail, ...] | None]:
    """For each compaction, what the context held before it and not after. None is unknown."""
    held: set[int] = set()
    carried: dict[str, Detail] = {}  # the user's details whose own message is gone, but not they
    for joined, step in log.steps():
        held.update(joined)
        if not isinstance(step, ContextEdit):
            continue
        apply_edit(held, step)
        if not step.is_compaction:
            continue
        for index in step.removed:
            for detail in _details(log.blocks[index], index):
                carried.setdefault(_plain(detail.text), detail)
        if step.summary is None:
            yield None
            continue
        text = _plain("\n".join(log.blocks[index].text for index in held))
        whole = set(words(text))
        lost = [key for key in carried if key not in (whole if words(key) == [key] else text)]
        yield tuple(sorted(map(carried.pop, lost), key=lambda d: (KINDS.index(d.kind), d.block)))


def _plain(text: str) -> str:
    return " ".join(normalize("NFC", text).lower().split())


def _details(block: Block, index: int) -> Iterator[Detail]:
    if (block.role, block.kind) != ("user", "message") or block.origin == "summary":
        return
    for line in _SENTENCE_END.split(_NOT_PROSE.sub("\n", block.text[:_MOST_READ])):
        sentence = line.strip().lstrip("-*• ").rstrip(".! ")
        if len(sentence) <= _LONGEST and not sentence.endswith("?") and _RULE.search(sentence):
            yield Detail("instruction", sentence, index)
        rest = sentence
        for run in dict.fromkeys(run.rstrip(".:?!") for run in _RUN.findall(sentence)):
            is_path = len(run) <= _LONGEST and _PATH.fullmatch(run)
            if is_path or (len(run) <= _LONGEST and _IDENTIFIER.fullmatch(run)):
                yield Detail("path" if is_path else "name", run, index)
                rest = rest.replace(run, "it")
        for word in candidates(rest):
            yield Detail("number" if word[0].isdigit() else "name", word, index)
