"""A chat that a lesson is made from, and the model that can fill in what it lacks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from willviz.app.state import State
from willviz.app.view.explained import notes_key
from willviz.app.why_state import question_key, reply_key
from willviz.core.calls import Call
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.model import ModelInfo
from willviz.core.notes import Note
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.source import Section, section_of
from willviz.lessons.maker.chat_replay import notes_of
from willviz.storage.models import catalog
from willviz.why.facts import mentions
from willviz.why.findings import Explanation, Kept, Point, Verdict, is_whole
from willviz.worker.protocol import Setup
from willviz.worker.replay.keys_v1 import digest

MOST_TURNS = 100  # that aren't filler
MOST_BYTES = 200_000  # of the chat's text
_NOTE_LEAD = note_block(Note(0, "", "user", 0)).text


def writer_of(document: Document) -> ModelInfo | None:
    """The model that wrote the last reply, or else the one that counted the tokens."""
    calls = (document.chat.nodes[node].call for node in reversed(document.chat.path))
    return next((call.model for call in calls if call), document.model)


def installed(info: ModelInfo) -> Setup | None:
    """Finds a model's very file among the catalog's."""
    for entry in catalog.entries():
        with suppress(OSError):
            if catalog.fingerprint(entry.path) == info.fingerprint:
                return Setup(entry.name)
    return None


@dataclass(frozen=True)
class Material:
    document: Document
    live: Setup | None = None  # the chat's own model, if it is on this computer
    with_notes: bool = False
    watched: tuple[str, str] = ("", "")  # the fact and stem of the last question's curve
    anew: bool = False  # `live` is another model, which answers every question itself

    @cached_property
    def writer(self) -> ModelInfo | None:
        return writer_of(self.document)

    def check(self) -> None:
        chat = self.document.chat
        if not chat.turns:
            raise Refusal("This chat has no turns yet. Have the conversation first.")
        turns = sum(chat.history[start].origin != "filler" for start in chat.landmarks.starts)
        if turns > MOST_TURNS:
            raise Refusal(
                f"This chat has {turns:,} turns. A lesson can be made from at most {MOST_TURNS},"
                " not counting filler."
            )
        if (size := sum(len(block.text.encode()) for block in chat.history)) > MOST_BYTES:
            raise Refusal(
                f"This chat has {size // 1000:,} kB of text. A lesson can be made from at most"
                f" {MOST_BYTES // 1000} kB."
            )
        if self.live is None and self.withholds_notes:
            raise Refusal(
                f"Some replies were sent your private notes. To answer without them takes"
                f" {self.writer.name if self.writer else 'the model'}, which isn't here."
                " Load it, or choose to include the notes."
            )

    def _is_private(self, note: str) -> bool:
        """A note that the model saved in this chat is spelt out in the chat anyway."""
        calls = (block for block in self.document.chat.history if block.kind == "tool_call")
        return not any(note in block.text for block in calls)

    def notes_for(self, call: Call) -> list[str]:
        """Those of a call's notes that the lesson may hold."""
        return [n for n in _note_texts(call) if self.with_notes or not self._is_private(n)]

    @cached_property
    def has_private_notes(self) -> bool:
        chat = self.document.chat
        calls = (chat.nodes[other].call for node in chat.path for other in chat.siblings(node))
        return any(self._is_private(note) for call in calls if call for note in _note_texts(call))

    @property
    def withholds_notes(self) -> bool:
        return self.has_private_notes and not self.with_notes

    def may_name(self, fact: str) -> bool:
        """A fact that only a note holds is as private as the note."""
        said = any(mentions(block.text, fact) for block in self.document.chat.history)
        return self.with_notes or (said and not self.withholds_notes)

    @cached_property
    def verdicts(self) -> dict[int, dict[Literal["why", "verdict"], Explanation | Verdict]]:
        """What the teacher asked about each reply. Of identical replies, the first has it."""
        chat, counts = self.document.chat, self.document.token_counts
        left = {
            k: f for k, f in self.document.findings.items() if isinstance(f, Explanation | Verdict)
        }
        asked: dict[int, dict[Literal["why", "verdict"], Explanation | Verdict]] = {}
        for source, kept in enumerate(chat.path if left else ()):
            for node in chat.siblings(kept):
                if call := chat.nodes[node].call:
                    fitter = PromptFitter(chat.history[:source], call.settings, counts)
                    for key in [key for key in left if _is_about(key, left[key], call, fitter)]:
                        if isinstance(found := left.pop(key), Explanation):
                            asked.setdefault(node, {})["why"] = found
                        elif self.may_name(found.fact) and not _cites_a_note(found):
                            asked.setdefault(node, {})["verdict"] = found
        return asked

    @cached_property
    def findings(self) -> dict[str, Kept]:
        """What the teacher measured, without anything that may hold a private note's words."""
        if self.withholds_notes or self.anew:
            return {}
        kept: dict[str, Kept] = {}
        for key, found in self.document.findings.items():
            if not isinstance(found, Kept) or not is_whole(found):
                continue
            if self.with_notes or not (
                isinstance(found, Point) and found.call and notes_of(found.call)
            ):
                kept[key] = found
            if isinstance(found, Explanation) and not _cites_a_note(found):
                # Its key names the teacher's notes, which made no difference and the lesson lacks.
                kept[f"{key.rpartition(' ')[0]} {notes_key(())}"] = found
        return kept


def material_in(state: State) -> Material:
    """The window's chat, with its model and the fact that the teacher chose to watch."""
    document, engine, why = state.document, state.engine, state.why
    writer, live = writer_of(document), Setup(engine.setup.model, template=engine.setup.template)
    here = engine.info if engine.info and not engine.info.recorded else None
    is_loaded = writer is None or (here and here.fingerprint == writer.fingerprint)
    watched = ("", "") if why.guessed_for else (why.fact, why.stem or "")
    return Material(
        document, installed(writer) if writer and not is_loaded else live, watched=watched
    )


def _note_texts(call: Call) -> list[str]:
    return [note.block.text.removeprefix(_NOTE_LEAD) for note in notes_of(call)]


def _is_about(key: str, found: Explanation | Verdict, call: Call, fitter: PromptFitter) -> bool:
    """Reads a finding's key but for the part that names the notes, which a chat doesn't hold."""
    if isinstance(found, Explanation):
        return key.startswith(f"why {reply_key(call)} {question_key(fitter, None)} ")
    asked = digest(question_key(fitter, call.model), found.stem.form or found.fact, found.stem.text)
    return key.endswith(asked) and found.reply.strip() == call.reply.strip()


def _cites_a_note(found: Explanation | Verdict) -> bool:
    if isinstance(found, Verdict):
        return any(copy.fate == "unused_note" for copy in found.copies)
    sources = (*found.because, *found.changed, *([found.quote.source] if found.quote else []))
    return any(section_of(source) == Section.NOTE for source in sources)
