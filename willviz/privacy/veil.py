"""Hides the user's notes in a chat that is about to be shown to others.

Whatever is hidden keeps its place and its size in tokens, and loses its words and ids. That goes
for each note, and for whatever the model wrote that repeats one, unless it hadn't yet seen any. A
reply that was written beside a note loses its other candidates too, since they can spell the note.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from willviz.core.blocks import Block
from willviz.core.calls import HIDDEN_TOKEN, Call, Choice, Step, spoken
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document, Watched
from willviz.core.language import Later
from willviz.core.notes import Note
from willviz.core.prompt.extras import note_block, note_in, notes_offered
from willviz.core.prompt.prompt import Part, Placed, Prompt
from willviz.core.prompt.token_counts import TokenCounts
from willviz.privacy.secret_words import SecretWords
from willviz.privacy.unsent import owes_to_an_unsent_note, storable
from willviz.why.findings import Failed, Point, PreparedAnswer, Stem, Verdict

F = TypeVar("F")

HIDDEN = Later("(hidden: it repeats a private note)")
HIDDEN_TEXT = HIDDEN.message  # in a block, which may be saved or sent, it is always English


def is_the_models(block: Block) -> bool:
    """Whether willviz's model had a hand in it. It did in a reply that the user then edited."""
    if block.kind in ("tools", "example") or block.origin in ("imported", "filler", "template"):
        return False
    return block.role in ("assistant", "tool") or block.origin in ("summary", "memory")


def is_hidden(call: Call) -> bool:
    return any(step.chosen.piece == HIDDEN_TOKEN for step in call.steps)


def has_hidden_candidates(call: Call) -> bool:
    return any(choice.piece == HIDDEN_TOKEN for step in call.steps for choice in step.top)


def has_hidden_tokens(prompt: Prompt) -> bool:
    return any(HIDDEN_TOKEN in part.pieces for _, part in prompt.stack)


def reply_of(call: Call) -> str:
    return HIDDEN() if is_hidden(call) else call.reply


class Veil:
    """Each method gives its argument as others may see it: the same object, if nothing is hidden.

    `more_notes` are any that the model has been offered outside the document's own calls.
    """

    def __init__(self, document: Document, more_notes: Iterable[str] = ()) -> None:
        self._document = document
        notes = [*document.chat.notes, *more_notes]
        self._words = SecretWords(notes, _typed(document.chat))
        self._notes: dict[str, str] = {}
        self._blocks: dict[Block, Block] = {}
        self._calls: dict[Call, Call] = {}
        self._early = _written_before_any_note(document.chat) if notes else set()

    def hides(self, text: str) -> bool:
        return self._words.are_in(text)

    def text(self, text: str) -> str:
        return HIDDEN_TEXT if self.hides(text) else text

    def note(self, note: Note) -> Note:
        label = f"(private note {len(self._notes) + 1}, hidden)"
        return replace(note, text=self._notes.setdefault(note.text, label))

    def block(self, block: Block) -> Block:
        if block not in self._blocks:
            hidden = block
            if (note := note_in(block)) is not None:
                hidden = note_block(self.note(Note(0, note, "user", 0)))
            elif is_the_models(block) and block not in self._early and self.hides(block.text):
                # Token counts are looked up by block, so two hidden ones must still differ.
                own_id = block.call_id or f"hidden_{len(self._blocks)}"
                hidden = replace(block, text=HIDDEN_TEXT, call_id=own_id)
            self._blocks[block] = hidden
        return block if self._blocks[block] == block else self._blocks[block]

    def _part(self, part: Part) -> Part:
        if (block := self.block(part.block)) is part.block:
            return part
        start, stop = part.head, part.tokens - part.tail
        ids = (*part.ids[:start], *[0] * part.content, *part.ids[stop:])
        pieces = (*part.pieces[:start], *[HIDDEN_TOKEN] * part.content, *part.pieces[stop:])
        return replace(part, block=block, body=block.text, ids=ids, pieces=pieces)

    def prompt(self, prompt: Prompt) -> Prompt:
        stack = tuple(Placed(source, self._part(part)) for source, part in prompt.stack)
        extras = tuple(extra._replace(block=self.block(extra.block)) for extra in prompt.extras)
        same = (stack, extras) == (prompt.stack, prompt.extras)
        return prompt if same else replace(prompt, stack=stack, extras=extras)

    def call(self, call: Call) -> Call:
        if call not in self._calls:
            prompt, before = self.prompt(call.prompt), tuple(map(self.call, call.before))
            repeats = call not in self._early and self.hides(spoken(call.steps))
            self._calls[call] = call
            if repeats or prompt is not call.prompt or before != call.before:
                steps = tuple(_step(step, repeats) for step in call.steps)
                self._calls[call] = replace(call, prompt=prompt, steps=steps, before=before)
        return self._calls[call]

    def chat(self, chat: Chat) -> Chat:
        if not chat.notes:
            return chat
        nodes = tuple(
            replace(node, block=self.block(node.block), call=node.call and self.call(node.call))
            for node in chat.nodes
        )
        return Chat(nodes, chat.head)

    def token_counts(self, counts: TokenCounts) -> TokenCounts:
        return TokenCounts(counts.frame).including(map(self._part, counts.parts.values()))

    def watched(self, watched: Watched | None) -> Watched | None:
        return None if watched and self.hides(f"{watched.stem or ''} {watched.fact}.") else watched

    def findings(self, findings: Mapping[str, F]) -> dict[str, F | Point]:
        """A point of the curve keeps its figure, even where its answer can't be shown."""
        shown: dict[str, F | Point] = {}
        for key, finding in findings.items():
            if isinstance(finding, Point) and finding.call and self._changes(finding.call):
                kept: F | Point = Point(finding.score)
            elif (
                isinstance(finding, PreparedAnswer) and finding.call and self._changes(finding.call)
            ):
                continue
            else:
                kept = finding
            private = owes_to_an_unsent_note(key, kept, self._document.chat)
            if not (private or any(map(self.hides, _texts(kept)))):
                shown[key] = kept
        return shown

    def _changes(self, call: Call) -> bool:
        return self.call(call) is not call

    def document(self) -> Document:
        document = self._document
        return replace(
            document,
            chat=self.chat(document.chat),
            token_counts=self.token_counts(document.token_counts),
            findings=self.findings(storable(document)),
            watched=self.watched(document.watched),
        )


def for_others(document: Document, with_notes: bool = False) -> Document:
    """A chat as anything that is made for other people gets it.

    Even `with_notes`, it holds nothing of a note that was never sent, or of an unsent message.
    """
    document = replace(document, draft="", findings=storable(document))
    return (document if with_notes else Veil(document).document()).without_stale_tokens()


def _first_with_notes(chat: Chat) -> int:
    """The first node that was written beside a note. Nodes are in the order of their writing."""
    noted = (at for at, n in enumerate(chat.nodes) if n.call and notes_offered(n.call.prompt))
    return next(noted, len(chat.nodes))


def _written_before_any_note(chat: Chat) -> set[Block | Call]:
    """The replies and summaries that can share a word with a note only by chance.

    A tool call isn't one of them, since it may be what saved the note. Nor is a reply that was
    given again later, word for word, since equal blocks are hidden together.
    """
    first = _first_with_notes(chat)
    later = {node.block for node in chat.nodes[first:]}
    early: set[Block | Call] = set()
    for node in chat.nodes[:first]:
        block, call = node.block, node.call
        if call:
            early.update(call.before, (extra.block for extra in call.prompt.extras))
        if block not in later and block.kind != "tool_call" and block.origin != "memory":
            early.update([block, call] if call else [block])
    return early


def _typed(chat: Chat) -> Iterator[str]:
    """What the user wrote themselves, here or in another app."""
    for block in chat.history:
        own = block.kind == "message" and block.origin in ("typed", "imported")
        if own and block.role == "user":
            yield block.text


def _step(step: Step, repeats: bool) -> Step:
    def hidden(choice: Choice) -> Choice:
        stays = choice.id == step.chosen.id and (step.ends or not repeats)
        # Panes find the chosen token among the candidates by its id, so it alone gets 0.
        unreal = 0 if choice.id == step.chosen.id else -1
        return choice if stays else replace(choice, id=unreal, piece=HIDDEN_TOKEN)

    return replace(step, chosen=hidden(step.chosen), top=tuple(map(hidden, step.top)))


def _texts(finding: object) -> list[str]:
    """Every text that a finding could put on a page."""
    match finding:
        case Stem(fact, text, _, form):
            return [fact, text, form]
        case Point(score):
            return [score.stem, score.word]
        case Verdict(sent=sent, quote=quote, correction=later):
            proved = f"{sent.stem} {sent.word}" if sent else ""
            cited = [quote.text if quote else "", later.value if later else "", finding.passage]
            return [finding.reply, finding.other_reply or "", finding.fact, proved, *cited]
        case Failed(reason):
            return [reason]
    return []
