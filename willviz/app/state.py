"""Everything that the window shows, as one immutable value."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from willviz.app.log_state import LogView
from willviz.app.why_state import WhyRequest, WhyState
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.conversation.log import Log
from willviz.core.conversation.original import Original
from willviz.core.language import Later, sentences, tr
from willviz.core.model import ModelInfo
from willviz.core.notes import Note
from willviz.core.prompt.extras import ExtraInputs, notes_offered
from willviz.core.prompt.prompt import Part, Prompt
from willviz.core.prompt.source import Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.request import TurnRequest
from willviz.core.settings import DEFAULT_BUDGET, LARGEST_WINDOW_BUDGET, Settings
from willviz.privacy.unsent import only_those_sent
from willviz.session.engine_state import EngineState
from willviz.why import keys
from willviz.why.findings import Verdict
from willviz.why.probes import FindVerdict

REMEMBERED = ("details", "motion", "works_ahead")  # in the state and in the preferences alike
_LOWERED_FOR_MODEL = Later(
    "The budget is lowered from {budget:,} to {most:,} tokens, the most that this model can hold."
)
_LOWERED_FOR_WINDOW = Later(
    "The budget is lowered from {budget:,} to {most:,} tokens, the most that the window can show."
)
_UNDO_DEPTH = 100


class Action(Protocol):
    def apply(self, state: "State") -> "State":
        """Pure: the controller sees what changed, and does whatever that calls for."""


@dataclass(frozen=True)
class Notice:
    text: str
    problem: bool = True
    offer: tuple[str, Action] | None = None
    unrecorded: bool = False  # a recording was asked for something that it lacks


@dataclass(frozen=True)
class PendingTurn:
    """A request to the engine. The chat changes only once the engine has accepted it."""

    request: int
    question: TurnRequest
    chat: Chat  # with its head at the question
    beside: int | None = None
    from_draft: bool = False
    began: bool = False
    call: Call | None = None  # the reply being written; None between a turn's calls
    summaries: tuple[Call, ...] = ()  # the calls so far of a summary that is being written first
    served: bool = False  # the server makes it for another app, and the window only watches

    @property
    def summary(self) -> Call | None:
        return self.summaries[-1] if self.summaries else None

    @property
    def calls(self) -> tuple[Call, ...]:
        """Those that aren't in the chat yet."""
        return (*self.call.before, self.call) if self.call else self.summaries


@dataclass(frozen=True)
class Spot:
    """A selected block, or one of its tokens."""

    source: Source
    offset: int | None = None


@dataclass(frozen=True)
class Cursor:
    """Which turn, token and block are in view."""

    turn: int | None = None  # None follows the newest
    ahead: bool = False  # at the next call, which hasn't been made
    trying: bool = False  # at the turn under today's budget, not the one it had
    step: int | None = None  # a token of the reply; None follows the newest
    spot: Spot | None = None
    summary: int | None = None  # one of the calls that wrote this turn's summary


@dataclass(frozen=True)
class Snapshot:
    chat: Chat
    settings: Settings
    beside: int | None


@dataclass(frozen=True, eq=False)
class State:
    engine: EngineState
    chat: Chat = field(default_factory=Chat)
    settings: Settings = field(default_factory=Settings)
    token_counts: TokenCounts = field(default_factory=TokenCounts)
    counted_by: ModelInfo | None = None
    notes: tuple[Note, ...] = ()
    notes_are_planted: bool = False  # by a lesson, so they aren't private as the user's are
    # What a lesson's messages mean in the user's language, by their text. None of it is sent.
    translations: dict[str, str] = field(default_factory=dict)
    title: str = ""
    edited: bool = False  # see Document
    opened: int = 0  # a new number for each chat that the window takes up
    recordings: frozenset[Call] = frozenset()  # the calls that came from a file
    ceiling: int = DEFAULT_BUDGET  # the top of the slider
    log: Log | None = None  # the calls that the imported file recorded
    original: Original | None = None  # the file that the chat was imported from
    log_view: LogView = field(default_factory=LogView)
    draft: str = ""
    draft_part: Part | None = None  # the draft as last measured: a keystroke behind at most
    cursor: Cursor = field(default_factory=Cursor)
    beside: int | None = None  # another answer to the same question, to compare with
    gesture: Literal["none", "drag", "grow"] = "none"  # one gesture is one step of undo
    wants_what_if: bool = False  # asked for while an ordinary reply was still being written
    reply_start: str = ""  # words that the user began a reply with; its other cuts begin so too
    pending: PendingTurn | None = None
    requests: int = 0
    abandoned: tuple[int, ...] = ()  # the prompt sizes of calls that left no reply in the chat
    undo: tuple[Snapshot, ...] = ()
    redo: tuple[Snapshot, ...] = ()
    notice: Notice | None = None
    works_ahead: bool = True  # idle time goes on reading ahead, and on the next cut's answer
    ahead_crashed: bool = False  # the engine died while it read this chat ahead
    gives_way: bool = False  # nothing is measured, while a second model answers
    details: bool = False  # markers, ids, shapes, sampling and cache modes are shown
    motion: bool = True  # the re-send and a dropped turn are animated
    why: WhyState = field(default_factory=WhyState)

    @property
    def shown_chat(self) -> Chat:
        return self.pending.chat if self.pending and self.pending.began else self.chat

    @property
    def document(self) -> Document:
        saved = (self.chat, self.settings, self.token_counts, self.counted_by, self.title)
        return Document(
            *saved,
            log=self.log,
            findings=self.why.findings,
            watched=self.why.watched,
            edited=self.edited,
            original=self.original,
        )

    @property
    def awaits_explanation(self) -> bool:
        return self.pending is not None and self.pending.request == self.why.awaited

    @property
    def obstacle(self) -> str:
        """Says why nothing can be measured, or returns an empty string."""
        if self.engine.status in ("missing", "failed"):
            return tr("There is no model to ask.")
        return tr("It is waiting for the experiment to end.") if self.why.suspended else ""

    @property
    def notes_for_the_fact(self) -> tuple[Note, ...]:
        """What is measured of the watched fact is saved, so it mustn't draw on an unsent note."""
        if self.notes_are_planted or self.why.from_a_note:
            return self.notes
        return only_those_sent(self.notes, self.chat)

    def point_key(self, question: str, prompt: Prompt, untold: bool = False) -> str:
        """The key of the watched fact's score under a prompt. It is empty without a stem."""
        if (stem := self.why.stem_of(question)) is None:
            return ""
        if untold:
            key = keys.untold_key(question, stem, prompt)
        else:
            key = keys.point_key(question, stem, prompt, self.settings)
        # Memory may have been switched on since the last call, and the key hashes the prompt.
        public = self.notes_are_planted or self.chat.notes.issuperset(notes_offered(prompt))
        return self.why.marked(key) if public else keys.FROM_A_NOTE + key

    def asking_why(
        self, history: tuple[Block, ...], reply: Block, call: Call | None, about_fact: bool = False
    ) -> "State":
        """With a request for the verdict on a reply, or on the watched fact's place in it."""
        why = self.why
        if call is None:
            return replace(self, why=replace(why, verdict=WhyRequest(history, reply, None)))
        probe = FindVerdict(history, call, self.notes)
        if about_fact:
            notes = self.notes_for_the_fact
            probe = FindVerdict(history, call, notes, why.fact, why.given_stem, why.literal)
        key = probe.key(self.notes_are_planted)
        key = why.marked(key) if about_fact else key
        if self._is_outdated(why.found(key, Verdict), probe):
            why = replace(why, findings={k: f for k, f in why.findings.items() if k != key})
        request = WhyRequest(history, reply, call, probe, key)
        return replace(self, why=replace(why, verdict=request))

    def _is_outdated(self, kept: Verdict | None, probe: FindVerdict) -> bool:
        """Whether other notes could change a verdict, which can be measured again."""
        model = self.counted_by
        if not (kept and model and model.fingerprint == probe.call.model.fingerprint):
            return False
        holds_beside_any = kept.causes and not kept.used_an_unsent_note
        stands = holds_beside_any or self.notes_are_planted or self.obstacle
        return not stands and kept.notes != probe.notes_in_reach

    @property
    def is_what_if(self) -> bool:
        """Whether the slider goes past the cache that was asked for, as mere arithmetic."""
        return self.ceiling > self.engine.setup.context

    @property
    def runnable(self) -> int:
        """The largest budget that the local model can be run with now."""
        engine = self.engine
        held = engine.context if engine.status == "ready" else engine.setup.context
        return min(held, self.ceiling) if self.is_what_if else self.ceiling

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.chat, self.settings, self.beside)

    @property
    def native_tools(self) -> bool:
        return self.counted_by is not None and self.counted_by.native_tools

    def extra_inputs(self, chat: Chat) -> ExtraInputs:
        return chat.extra_inputs(self.notes, self.native_tools)

    def viewed_like(self, other: "State") -> "State":
        """Takes over the choices that belong to the window, and outlast any chat or lesson."""
        return replace(self, **{name: getattr(other, name) for name in REMEMBERED})

    def without_pending(self) -> "State":
        """Gives up the request, and whatever it has written."""
        sizes = tuple(call.prompt.tokens for call in self.pending.calls) if self.pending else ()
        return replace(self, pending=None, abandoned=self.abandoned + sizes)

    def undoable(self) -> "State":
        """Marks this as a state that Undo comes back to."""
        return replace(self, undo=(*self.undo, self.snapshot)[-_UNDO_DEPTH:], redo=())

    def within_context(self) -> "State":
        """Lowers the slider's top, and the budget, to the model's context window."""
        if self.engine.status != "ready" or self.ceiling <= self.engine.context or self.is_what_if:
            return self
        lowered = replace(self, ceiling=self.engine.context)
        return lowered.with_budget_at_most(self.engine.context, _LOWERED_FOR_MODEL)

    def within_window(self) -> "State":
        return self.with_budget_at_most(LARGEST_WINDOW_BUDGET, _LOWERED_FOR_WINDOW)

    def with_budget_at_most(self, most: int, why: Later) -> "State":
        """`why` has the placeholders `budget` and `most`."""
        if (budget := self.settings.budget) <= most:
            return self
        text = why(budget=budget, most=most)
        lowered = replace(self, settings=replace(self.settings, budget=most))
        return lowered.adding(Notice(text, problem=False))

    def adding(self, notice: Notice) -> "State":
        """Shows a notice after the one in view, which the user may not have read yet."""
        if old := self.notice:
            text = old.text if notice.text in old.text else sentences(old.text, notice.text)
            notice = Notice(text, old.problem or notice.problem, notice.offer or old.offer)
        return replace(self, notice=notice)

    def with_notice(self, text: str, problem: bool = True) -> "State":
        return replace(self, notice=Notice(text, problem))
