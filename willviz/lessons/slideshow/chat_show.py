"""The interface of a slideshow, and the slideshow that steps through a chat turn by turn."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Protocol

from willviz.app.actions.navigation import Drag, GoToTurn, Release
from willviz.app.actions.options import OpenDocument
from willviz.app.actions.requests import interrupt
from willviz.app.state import State
from willviz.app.store import Store
from willviz.app.view.resolve import resolve
from willviz.core.calls import Call
from willviz.core.conversation.document import Document
from willviz.core.language import sentences, tr, tr_count
from willviz.privacy.veil import for_others


@dataclass(frozen=True)
class Slide:
    """The words and the figure of one stop. `notes` and `upcoming` are for the speaker alone."""

    title: str
    text: str
    number: int  # from 1
    count: int
    figure: str  # the one pane that makes the point; empty where the words stand alone
    point: str = ""
    view: str = ""  # of the stack
    fact: str = ""  # the answers are marked by whether they have it
    greeting: tuple[str, ...] = ()  # shown in an empty chat
    question: str = ""
    choices: tuple[str, ...] = ()
    warning: str = ""
    notes: str = ""
    upcoming: str = ""
    passing: bool = False  # on the way to a stop, and expected there at once


class Show(Protocol):
    """`forward` alone reaches every stop: a clicker can give no answers."""

    @property
    def slide(self) -> Slide: ...
    def forward(self) -> None: ...
    def back(self) -> None: ...
    def reset(self) -> None: ...


@dataclass(frozen=True)
class _Stop:
    turn: int
    budget: int | None = None  # another cut of that turn, which the chat has an answer for


@dataclass(frozen=True)
class _ComeBack:
    """Returns to the saved branch and settings. Answers given since stay in the tree."""

    document: Document

    def apply(self, state: State) -> State:
        state, saved = interrupt(state), self.document
        chat = state.chat.at(saved.chat.head)
        state = replace(state, chat=chat, settings=saved.settings, beside=None, gesture="none")
        return replace(state, notice=None).within_context()


class ChatShow:
    """Each turn, a run of filler as one, and then each cut that changed the last answer."""

    def __init__(self, store: Store, document: Document) -> None:
        # A log holds turns that the branch on stage may not, and a curve would slow the talk.
        shown = replace(for_others(document), log=None, watched=None)
        self._store, self._document = store, _at_its_widest(shown)
        self._stops, self._at = _stops(self._document), 0
        self.reset()

    def reset(self) -> None:
        self._at = 0
        self._store.dispatch(OpenDocument(self._document))
        self._go(0)

    def forward(self) -> None:
        if self._at + 1 < len(self._stops):
            self._go(self._at + 1)

    def back(self) -> None:
        self._go(max(0, self._at - 1))

    def _go(self, at: int) -> None:
        self._at, stop, dispatch = at, self._stops[at], self._store.dispatch
        dispatch(_ComeBack(self._document))
        dispatch(GoToTurn(stop.turn))
        if stop.budget is not None:
            dispatch(Drag(stop.budget))
            dispatch(Release())

    @property
    def slide(self) -> Slide:
        display, later = resolve(self._store.state).of_chat, self._stops[self._at + 1 :]
        unsent, text = display.unsent_turns(display.prompt), ""
        if display.counted and not display.too_long:
            text = tr_count(
                "For this reply the model is given {count:,} token.",
                "For this reply the model is given {count:,} tokens.",
                display.prompt.tokens,
            )
            if unsent:
                dropped = tr_count(
                    "The app has dropped {count:,} earlier turn.",
                    "The app has dropped {count:,} earlier turns.",
                    unsent,
                )
                text = sentences(text, dropped)
        stop, title = self._stops[self._at], self._document.name
        if stop.budget is not None:
            title = tr(
                "The same question, with a budget of {budget:,}", budget=display.settings.budget
            )
        elif display.turn is not None:
            turn = bisect_right(display.chat.landmarks.starts, display.newest)
            asked = display.history[display.newest]
            title = tr("Turn {turn:,}: {message}", turn=turn, message=asked.text[:200])
            if asked.origin == "filler":
                title = tr("Prepared filler, up to turn {turn:,}", turn=turn)
        return Slide(
            title,
            text,
            self._at + 1,
            len(self._stops),
            "stack" if stop.budget is None else "budget",
            upcoming=self._describe(later[0]) if later else "",
        )

    def _describe(self, stop: _Stop) -> str:
        if stop.budget is not None:
            return tr("The same question with a budget of {budget:,}.", budget=stop.budget)
        chat = self._document.chat
        block = chat.history[chat.turns[stop.turn].start]
        return tr("Filler turns.") if block.origin == "filler" else block.text


def _cuts(document: Document) -> list[tuple[int, Call]]:
    """The answers to the last question that differ only in their budget, the widest first."""
    chat, cuts = document.chat, []
    for node in chat.siblings(chat.head) if chat.turns else ():
        call = chat.nodes[node].call
        if not call or call.stop == "stopped" or call.cause == "forced":
            continue
        if replace(call.settings, budget=0) == replace(document.settings, budget=0):
            cuts.append((node, call))
    return sorted(cuts, key=lambda cut: (-cut[1].prompt.tokens, cut[0] != chat.head))


def _at_its_widest(document: Document) -> Document:
    """A chat is often saved just after it forgot. The story begins before that."""
    cuts = _cuts(document)
    if document.chat.head not in [node for node, _ in cuts]:
        return document
    node, call = cuts[0]
    return replace(document, chat=document.chat.at(node), settings=call.settings)


def _stops(document: Document) -> list[_Stop]:
    chat = document.chat
    if not chat.turns:
        return [_Stop(0)]
    filler = [chat.history[turn.start].origin == "filler" for turn in chat.turns]
    stops = [_Stop(i) for i in range(len(filler)) if filler[i : i + 2] != [True, True]]
    shown = chat.nodes[chat.head].call
    for _, call in _cuts(document):
        if shown and call.prompt.tokens < shown.prompt.tokens and call.reply != shown.reply:
            stops.append(_Stop(len(filler) - 1, call.settings.budget))
            shown = call
    return stops
