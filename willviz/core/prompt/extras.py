"""The blocks that an app adds to the history: tools, documents, notes and what was dropped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from willviz.core.attachment import Attachment
from willviz.core.blocks import Block, Mark
from willviz.core.caching import cached_on_first
from willviz.core.notes import Note
from willviz.core.prompt import client_tools, tools
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.bm25 import TextIndex
from willviz.core.prompt.prompt import CachingValue, Extra, Prompt
from willviz.core.prompt.source import DOCUMENT, TOOLS, Added, Section
from willviz.core.reasoning import without_reasoning
from willviz.core.settings import MemoryMode, Settings

MOST_RECALLED = 3
_NOTE_LEAD = "You know this about the user: "


@dataclass(frozen=True)
class ExtraInputs(CachingValue):
    """What an app has to hand, besides the history."""

    marks: Mapping[int, Mark] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    summaries: Mapping[int, Block] = field(default_factory=dict)  # by the source each ends before
    native_tools: bool = False
    cuts: Mapping[int, AppCut] = field(default_factory=dict)  # by the length of the history asked

    def cut_for(self, asked: int) -> AppCut:
        """What another app left out of a history of this length, or of the last that it sent."""
        latest = max((length for length in self.cuts if length <= asked), default=None)
        return AppCut() if latest is None else self.cuts[latest]

    def marks_for(self, asked: int) -> Mapping[int, Mark]:
        """What another app withheld counts as left out, unless the user has pinned it."""
        sources = (each.source for each in self.cut_for(asked).withheld)
        withheld: dict[int, Mark] = {s: "left_out" for s in sources if isinstance(s, int)}
        return {**withheld, **self.marks}

    @cached_property
    def index_of_notes(self) -> TextIndex:
        return TextIndex(tuple(note.text for note in self.notes))

    @cached_on_first
    def index_of(self, exchanges: tuple[str, ...]) -> TextIndex:
        """It is kept here because each keystroke makes a new fitter from the same inputs."""
        return TextIndex(exchanges)


def tool_extras(settings: Settings, extra_inputs: ExtraInputs) -> tuple[Extra, ...]:
    if settings.client and settings.client.tools:
        return (Extra(TOOLS, client_tools.description(settings.client.tools)),)
    if not settings.tools:
        return ()
    plain = tools.EXAMPLES if settings.memory == "off" else tools.EXAMPLES_WITH_MEMORY
    examples = () if extra_inputs.native_tools else plain
    shown = (Extra(Added(Section.EXAMPLE, index), block) for index, block in enumerate(examples))
    return (Extra(TOOLS, tools.DESCRIPTION), *shown)


def document_extras(attachment: Attachment | None) -> tuple[Extra, ...]:
    """A document that is sent whole."""
    return (Extra(DOCUMENT, attachment.block),) if attachment and not attachment.in_passages else ()


@cached_on_first
def index_of_passages(attachment: Attachment) -> TextIndex:
    return TextIndex(tuple(passage.text for passage in attachment.passages))


def passage_extras(attachment: Attachment | None, message: str) -> tuple[Extra, ...]:
    """The passages that best match a message, in the order in which they get room."""
    if not (attachment and attachment.in_passages):
        return ()
    return tuple(
        Extra(Added(Section.PASSAGE, place), attachment.passages[place], score=score)
        for place, score in index_of_passages(attachment).rank(message)[:MOST_RECALLED]
    )


@cached_on_first
def note_extras(inputs: ExtraInputs, mode: MemoryMode, message: str) -> tuple[Extra, ...]:
    """The notes to send, in the order in which they get room: the best match, or the newest."""
    notes = inputs.notes
    chosen: Sequence[tuple[int, float | None]] = ()
    if mode == "all":
        chosen = [(index, None) for index in reversed(range(len(notes)))]
    elif mode == "recall":
        chosen = inputs.index_of_notes.rank(message)[:MOST_RECALLED]
    found = ((Added(Section.NOTE, index), notes[index], score) for index, score in chosen)
    return tuple(Extra(source, note_block(n), n.author, n.created, s) for source, n, s in found)


def note_block(note: Note) -> Block:
    return Block("system", _NOTE_LEAD + note.text, "memory", "memory")


def note_in(block: Block) -> str | None:
    """The note's own words, if the block is one that `note_block` made."""
    is_note = block.origin == "memory" and block.text.startswith(_NOTE_LEAD)
    return block.text.removeprefix(_NOTE_LEAD) if is_note else None


def notes_offered(prompt: Prompt) -> list[str]:
    """The words of each note that Memory chose for a prompt, whether or not it fitted."""
    return [note for extra in prompt.extras if (note := note_in(extra.block)) is not None]


def summary_block(summary: str) -> Block:
    return Block("system", f"Summary of the earlier chat: {summary}".rstrip(), "summary")


def transcript(history: Sequence[Block], sources: Iterable[int], marks: Mapping[int, Mark]) -> str:
    """Part of a chat as plain lines, without what was left out by hand or is always sent."""
    blocks = (history[s] for s in sources if marks.get(s) != "left_out")
    said = (without_reasoning(block) for block in blocks if block.role != "system")
    return "\n".join(f"{block.role.capitalize()}: {block.text}" for block in said)


def recalled_extra(start: int, text: str, score: float) -> Extra:
    block = Block("system", f"Recalled from earlier in this chat:\n{text}", "memory", "memory")
    return Extra(Added(Section.RECALLED, start), block, score=score)
