"""A chat that a lesson is made from, and the model that can fill in what it lacks."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from willviz.app.state import State
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.core.model import ModelInfo
from willviz.core.prompt.extras import notes_offered
from willviz.core.prompt.source import Section, section_of
from willviz.lessons.maker.outline import Question, Written, outline
from willviz.privacy.unsent import storable
from willviz.privacy.veil import is_the_models
from willviz.storage.models import catalog
from willviz.why.facts import mentions
from willviz.why.findings import Kept, Point, PreparedAnswer, Verdict, is_whole
from willviz.why.keys import verdicts_on
from willviz.worker.protocol import Setup

MOST_TURNS = 100  # that aren't filler
MOST_BYTES = 200_000  # of the chat's text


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

    @cached_property
    def attached(self) -> list[Block]:
        """Each document that the lesson would have to hold."""
        chat = self.document.chat
        near = (chat.nodes[other] for node in chat.path for other in chat.siblings(node))
        settings = [node.call.settings for node in near if node.call] or [self.document.settings]
        return list(dict.fromkeys(each.attachment.block for each in settings if each.attachment))

    def check(self) -> None:
        chat = self.document.chat
        if self.document.edited:
            raise Refusal(
                tr(
                    "This chat's file was edited by hand, and its tokens still spell the old words."
                    " Export it as .json, and make the lesson from that."
                )
            )
        if not chat.turns:
            raise Refusal(tr("This chat has no turns yet. Have the conversation first."))
        turns = sum(chat.history[start].origin != "filler" for start in chat.landmarks.starts)
        if turns > MOST_TURNS:
            raise Refusal(
                tr(
                    "This chat has {turns:,} turns. A lesson can be made from at most {most},"
                    " not counting filler.",
                    turns=turns,
                    most=MOST_TURNS,
                )
            )
        blocks = (*chat.history, *self.attached)
        if (size := sum(len(block.text.encode()) for block in blocks)) > MOST_BYTES:
            raise Refusal(
                tr(
                    "This chat has {size:,} kB of text. A lesson can be made from at most"
                    " {most} kB.",
                    size=size // 1000,
                    most=MOST_BYTES // 1000,
                )
            )
        if self.live is None and self.writer and self._must_ask_again:
            raise Refusal(
                tr(
                    "Some replies were sent your private notes. To answer without them takes"
                    " {model}, which isn't here. Load it, or choose to include the notes.",
                    model=self.writer.name,
                )
            )

    @cached_property
    def _saved_here(self) -> list[str]:
        """The model's calls to save a note, as far as it had seen no private one by then."""
        chat, saved = self.document.chat, list[str]()
        for node in (chat.nodes[at] for at in chat.path):
            offered = notes_offered(node.call.prompt) if node.call else []
            if not all(any(note in text for text in saved) for note in offered):
                break
            if node.block.kind == "tool_call":
                saved.append(node.block.text)
        return saved

    def _is_private(self, note: str) -> bool:
        """A note that the model saved in this chat is spelt out in the chat anyway."""
        return not any(note in text for text in self._saved_here)

    def notes_for(self, call: Call) -> list[str]:
        """Those of a call's notes that the lesson may hold."""
        offered = notes_offered(call.prompt)
        return [note for note in offered if self.with_notes or not self._is_private(note)]

    @cached_property
    def _first_private(self) -> int | None:
        """The first node that was written beside a private note, on the branch or beside it."""
        chat = self.document.chat
        near = sorted(other for node in chat.path for other in chat.siblings(node))
        calls = ((node, call) for node in near if (call := chat.nodes[node].call))
        noted = (n for n, call in calls if any(map(self._is_private, notes_offered(call.prompt))))
        return next(noted, None)

    @property
    def has_private_notes(self) -> bool:
        return self._first_private is not None

    @property
    def withholds_notes(self) -> bool:
        return self.has_private_notes and not self.with_notes

    def withholds(self, node: int) -> bool:
        """Whether the model wrote a block once it had seen a private note, or a reply to one."""
        first = self._first_private
        late = first is not None and node >= first and not self.with_notes
        return late and is_the_models(self.document.chat.nodes[node].block)

    @cached_property
    def parts(self) -> list[Written | Question]:
        """The chat's outline. A withheld reply is left out if it can't be asked for again."""
        parts = outline(self.document.chat, self.writer.fingerprint if self.writer else "")
        kept = (
            replace(part, nodes=tuple(node for node in part.nodes if not self.withholds(node)))
            for part in parts
        )
        return [part for part in kept if part.nodes or isinstance(part, Question)]

    @property
    def _must_ask_again(self) -> bool:
        questions = (part for part in self.parts if isinstance(part, Question))
        return any(self.withholds(a.nodes[0]) for question in questions for a in question.answers)

    def may_name(self, fact: str) -> bool:
        """A fact that only a note holds is as private as the note."""
        said = any(mentions(block.text, fact) for block in self.document.chat.history)
        return self.with_notes or (said and not self.withholds_notes)

    @cached_property
    def verdicts(self) -> dict[int, dict[Literal["why", "verdict"], Verdict]]:
        """What the teacher asked about each reply. Of identical replies, the first has it."""
        chat = self.document.chat
        left = {k: f for k, f in self._storable.items() if isinstance(f, Verdict)}
        asked: dict[int, dict[Literal["why", "verdict"], Verdict]] = {}
        for source, kept in enumerate(chat.path if left else ()):
            for node in chat.siblings(kept):
                if call := chat.nodes[node].call:
                    about = verdicts_on(chat.history[:source], call)
                    for key in [key for key in left if key.startswith(about)]:
                        if not (found := left.pop(key)).fact:
                            asked.setdefault(node, {})["why"] = found
                        elif self.may_name(found.fact):
                            asked.setdefault(node, {})["verdict"] = found
        return asked

    @cached_property
    def findings(self) -> dict[str, Kept]:
        """What the teacher measured, without anything that may hold a private note's words."""
        if self.withholds_notes or self.anew:
            return {}
        return {
            key: found
            for key, found in self._storable.items()
            if is_whole(found) and (self.with_notes or not _cites_a_note(found))
        }

    @cached_property
    def spare_calls(self) -> dict[str, Call]:
        """The answers that the window wrote for a curve or ahead of a drag, by a finding's key."""
        found = {} if self.withholds_notes or self.anew else self.document.findings
        return {
            key: each.call
            for key, each in found.items()
            if isinstance(each, Point | PreparedAnswer) and each.call
            if not notes_offered(each.call.prompt)
        }

    @cached_property
    def _storable(self) -> dict[str, Kept]:
        return storable(self.document)


def material_in(state: State) -> Material:
    """The window's chat, with its model and the fact that the teacher chose to watch."""
    document, engine, why = state.document, state.engine, state.why
    writer, live = writer_of(document), Setup(engine.setup.model, template=engine.setup.template)
    here = engine.info if engine.info and not engine.info.recorded else None
    is_loaded = writer is None or (here and here.fingerprint == writer.fingerprint)
    watched = ("", "") if why.guessed_for or why.from_a_note else (why.fact, why.stem or "")
    return Material(
        document, installed(writer) if writer and not is_loaded else live, watched=watched
    )


def _cites_a_note(found: Kept) -> bool:
    match found:
        case Point(call=Call() as call):
            return bool(notes_offered(call.prompt))
        case Verdict(quote=quote):
            sources = (*found.because, *found.changed, *([quote.source] if quote else []))
            return any(section_of(source) == Section.NOTE for source in sources)
    return False
