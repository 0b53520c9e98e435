"""The user's instructions, names, numbers and paths that a summary doesn't hold word for word."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from unicodedata import normalize

from willviz.core.blocks import Block
from willviz.core.chat_language import lexicons
from willviz.core.conversation.log import ContextEdit, Log, apply_edit
from willviz.core.language import Later, tr
from willviz.why.facts import SPACED_WORD, UNSPACED, candidates

DetailKind = Literal["instruction", "name", "number", "path"]
KINDS: dict[DetailKind, Later] = {  # in the order that they are listed
    "instruction": Later("instruction", "a kind of detail that a summary lost"),
    "name": Later("name", "a kind of detail that a summary lost"),
    "number": Later("number", "a kind of detail that a summary lost"),
    # Translators: a file's path, or a web address.
    "path": Later("path", "a kind of detail that a summary lost"),
}

CAVEAT = Later("These are looked for word for word. A paraphrase may survive.")

_LONGEST = 300  # characters of an instruction
_MOST_READ = 20_000  # characters of one message: the rest of a long one was pasted, not said
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|<([a-z]+-[a-z-]+)>.*?(?:</\1>|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=？)|[\n。！]")
_IN_A_RUN = rf"[^\s\"'`“”‘’<>()\[\]{{}},;|*=¿¡{UNSPACED}\u3000-\u303f\uff00-\uffef]"
# Chinese words touch a path, so they are part of it only after one of its slashes.
_RUN = (
    rf"(?:{_IN_A_RUN}|(?<=[/\\])[{UNSPACED}]+(?=[/\\.]))+"  # slow to compile, so left to first use
)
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
    if edit.kind == "encrypted":
        return tr("The summary is encrypted, so what it kept can't be known.")
    return tr("The summary is not in the file, so what it kept can't be known.")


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
        whole = set(re.findall(SPACED_WORD, text))
        lost = [k for k in carried if k not in (whole if re.fullmatch(SPACED_WORD, k) else text)]
        yield tuple(sorted(map(carried.pop, lost), key=_order))


def _order(detail: Detail) -> tuple[int, int]:
    return list(KINDS).index(detail.kind), detail.block


def _plain(text: str) -> str:
    return " ".join(normalize("NFC", text).lower().split())


def _details(block: Block, index: int) -> Iterator[Detail]:
    if (block.role, block.kind) != ("user", "message") or block.origin == "summary":
        return
    cues = [lexicon.pattern("instruction") for lexicon in lexicons().values()]
    for line in _SENTENCE_END.split(_NOT_PROSE.sub("\n", block.text[:_MOST_READ])):
        sentence = line.strip().lstrip("-*•¡ ").rstrip(".! ")
        asks = sentence.endswith(("?", "？"))
        if len(sentence) <= _LONGEST and not asks and any(cue.search(sentence) for cue in cues):
            yield Detail("instruction", sentence, index)
        rest = sentence
        for run in dict.fromkeys(run.rstrip(".:?!") for run in re.findall(_RUN, sentence)):
            is_path = len(run) <= _LONGEST and _PATH.fullmatch(run)
            if is_path or (len(run) <= _LONGEST and _IDENTIFIER.fullmatch(run)):
                yield Detail("path" if is_path else "name", run, index)
                rest = rest.replace(run, "it")
        for word in candidates(rest):
            yield Detail("number" if word[0].isdigit() else "name", word, index)
