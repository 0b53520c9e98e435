"""Hints that tell a newcomer what to try next. A hint states only what really happened."""

from bisect import bisect_left
from dataclasses import replace
from typing import Literal, NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.chat_language import language_of, language_of_chat
from willviz.core.conversation.chat import Chat
from willviz.core.language import tr
from willviz.core.lexicon import Lexicon
from willviz.core.settings import Settings
from willviz.why import recall_questions as questions
from willviz.why.facts import mentions
from willviz.why.forms import forms
from willviz.why.recall_questions import Told

# An empty chat has no language yet, so it is begun in the default model's.
INTRODUCTION, QUESTION = "My name is Priya.", "What did I say my name was?"

_MOST_MESSAGES = 4  # a user who has sent more needs no hints
_MOST_LOOKED_AT = 50


class Hint(NamedTuple):
    text: str = ""
    button: str = ""
    does: Literal["", "say", "grow", "start", "explain"] = ""
    words: str = ""  # to say, or to start the reply with


def next_hint(display: DisplayState) -> Hint | None:
    state, chat = display.state, display.state.chat
    if state.pending or state.engine.status in ("missing", "failed"):
        return None
    if state.settings.attachment:
        return None
    if not chat.nodes:
        return Hint("", tr("Try: “{message}”", message=INTRODUCTION), "say", INTRODUCTION)
    if chat.history[0].origin == "imported" or display.recorded:
        return None
    if not _lexicon(chat).is_known:
        return None
    if missed := _missed(display):
        return missed
    usual = Settings(system=state.settings.system, date=state.settings.date)
    if state.recordings or replace(state.settings, budget=usual.budget) != usual:
        return None
    typed = typed_before(display, len(chat.history))
    if not 0 < len(typed) <= _MOST_MESSAGES:
        return None
    if chat.history[-1].origin == "filler":
        if any(map(questions.surely_gives_a_name, typed)):
            question = _lexicon(chat).says("name_question")
            return Hint("", tr("Ask: “{question}”", question=question), "say", question)
        return Hint(tr("Now ask about what you told it."))
    if len(typed) == 1 or not questions.is_question(typed[-1]):
        grown = any(block.origin == "filler" for block in chat.history)
        return None if grown else Hint("", tr("Next: grow the chat"), "grow")
    return _after_the_answer(display)


def fact_in_question(display: DisplayState) -> Told | None:
    """Returns the earlier fact that the question in view asks for, or else the watched one."""
    if display.exchange is None or display.newest >= len(display.history):
        return None
    said, question = typed_before(display, display.newest), display.history[display.newest].text
    why = display.state.why
    return _fact(display.chat, said, question, "" if why.guessed_for else why.fact)


def fact_at_stake(display: DisplayState) -> str:
    """The named fact, or else the one that the question asks for."""
    told = None if display.state.why.fact else fact_in_question(display.of_chat)
    return told.fact if told else display.state.why.fact


@cached_on_first
def _fact(_: Chat, said: tuple[str, ...], question: str, watched: str) -> Told | None:
    if (told := questions.asked_for(said, question)) or not watched:
        return told
    if not questions.asks_to_recall(question):
        return None
    return questions.told_in(said, watched, language_of(question))


@cached_on_first
def _lexicon(chat: Chat) -> Lexicon:
    return language_of_chat(chat.history)


def typed_before(display: DisplayState, stop: int) -> tuple[str, ...]:
    typed = _typed(display.chat)
    sources = typed[: bisect_left(typed, stop)][-_MOST_LOOKED_AT:]
    return tuple(display.chat.history[source].text for source in sources)


@cached_on_first
def _typed(chat: Chat) -> list[int]:
    return [s for s, b in enumerate(chat.history) if (b.role, b.origin) == ("user", "typed")]


def _newest_answer(display: DisplayState) -> Call | None:
    return display.call if display.turn == len(display.chat.turns) - 1 else None


def _is_sent(display: DisplayState, fact: str) -> bool:
    return any(mentions(part.body, fact) for _, part in display.prompt.stack)


def _missed(display: DisplayState) -> Hint | None:
    """Returns a hint if the fact was in the prompt but the greedy answer doesn't have it."""
    call = _newest_answer(display)
    if not (call and call.stop in ("end", "max_tokens") and call.settings.sampling.greedy):
        return None
    if call.cause == "forced" or not (told := fact_in_question(display)):
        return None
    said, question = typed_before(display, display.newest), display.history[display.newest].text
    if not (
        _is_sent(display, told.fact) and questions.surely_missed(told, said, question, call.reply)
    ):
        return None
    text = tr(
        "“{fact}” was sent, but this small model missed it. That is the other way to forget.",
        fact=told.fact,
    )
    if call.start or not told.start:
        return Hint(text, tr("Why?"), "explain")
    return Hint(text, tr("Start its reply with “{words}”", words=told.start), "start", told.start)


def _after_the_answer(display: DisplayState) -> Hint | None:
    call, told = _newest_answer(display), fact_in_question(display)
    if call is None or display.verdict_request:
        return None
    if told and _is_sent(display, told.fact) and forms(call.reply, told.fact):
        if display.dropped:
            return Hint(
                tr(
                    "It read “{fact}”. Now drag the budget's handle further to the left ↓",
                    fact=told.fact,
                )
            )
        return Hint(
            tr("It read “{fact}”. Now drag the budget's handle to the left ↓", fact=told.fact)
        )
    if display.dropped:
        cut = told and not _is_sent(display, told.fact)
        text = tr("“{fact}” was dropped.", fact=told.fact) if told and cut else ""
        return Hint(text, tr("Why?"), "explain")
    return Hint(tr("If it got that right, drag the budget's handle to the left ↓"))
