"""Turns a lesson's acts into the actions that the window's own buttons dispatch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from willviz.app.actions import conversation, navigation, options, why
from willviz.app.actions.note_edits import AddNotes, DeleteNote
from willviz.app.state import Action, Cursor, Notice, Spot, State
from willviz.app.view.resolve import resolve
from willviz.core.blocks import Block, Mark
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.settings import Sampling
from willviz.lessons.format.formulas import fill
from willviz.lessons.format.lesson import Act
from willviz.storage import filler
from willviz.why.facts import mentions

GetState = Callable[[], State]


@dataclass(frozen=True)
class _Watch:
    """Watches a fact and pauses its curve in one action, so that no unwanted curve starts."""

    fact: str
    stem: str
    curve: bool

    def apply(self, state: State) -> State:
        state = why.Watch(self.fact, self.stem or None, literal=True).apply(state)
        return replace(state, why=replace(state.why, paused=not self.curve))


@dataclass(frozen=True)
class _StopWatching:
    """Closes the verdict in the same action, so that a curve that failed isn't tried again."""

    def apply(self, state: State) -> State:
        return why.CloseVerdict().apply(why.Watch("").apply(state))


@dataclass(frozen=True)
class _Why:
    """Explains the reply, and starts no curve that the lesson didn't ask for."""

    def apply(self, state: State) -> State:
        return why.Explain().apply(state if state.why.fact else why.PauseCurve(True).apply(state))


@dataclass(frozen=True)
class _Add:
    """Ends the chat with blocks that no call wrote."""

    blocks: tuple[Block, ...]

    def apply(self, state: State) -> State:
        chat = state.chat.extend(self.blocks)
        return replace(state.undoable(), chat=chat, cursor=Cursor(), beside=None)


@dataclass(frozen=True)
class _SetTokens:
    """Unlike a drag, it doesn't ask the last question again."""

    given: Mapping[str, Any]

    def apply(self, state: State) -> State:
        state = replace(state, settings=replace(state.settings, **self.given))
        return state.with_budget_at_most(state.ceiling, "the slider reaches")


_SWITCHES: dict[str, options.Setting] = {
    "tools": "tools",
    "scratchpad": "think",
    "keep_reasoning": "keep_reasoning",
    "memory": "memory",
    "policy": "policy",
}
_PLAIN: dict[str, Callable[[Any], Action]] = {
    "type": conversation.Type,
    "again": lambda _: conversation.Regenerate(),
    "start": lambda text: conversation.Regenerate(start=text),
    "system": conversation.SetSystem,
    "turn": lambda number: navigation.GoToTurn(number - 1),
    "history": options.SendHistory,
    "cache": options.SetCacheMode,
    "wipe": lambda _: options.WipeCache(),
    "ceiling": options.SetCeiling,
    "room": lambda tokens: options.SetReplyRoom(tokens, tokens),
    "sampling": lambda given: options.SetSampling(Sampling(**given)),
    "tokens": _SetTokens,
    "add": lambda blocks: _Add(tuple(Block(**block) for block in blocks)),
    "model": options.UseModel,
    "watch": lambda given: _Watch(given["fact"], given["stem"], given["curve"]),
    "explain": lambda _: why.ExplainFact(literal=True),
    "why": lambda _: _Why(),
}


def filled(value: Any, words: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: filled(item, words) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, words) for item in value]
    return fill(value, words) if isinstance(value, str) else value


def actions(act: Act, words: Mapping[str, str], get_state: GetState) -> Iterator[Action]:
    """Each is worked out only once the one before has taken effect."""
    verb, value = act.verb, filled(act.value, words)
    if verb == "watch" and not value:
        yield _StopWatching()
    elif verb in _PLAIN:
        yield _PLAIN[verb](value)
    elif verb in _SWITCHES:
        yield options.Switch(_SWITCHES[verb], value)
    elif verb == "say":
        yield from (conversation.Type(value), conversation.Send())
    elif verb == "budget":
        yield from (navigation.Drag(value), navigation.Release())
        if value > (top := get_state().ceiling):
            text = f"The lesson asks for a budget of {value:,}, and the slider ends at {top:,}."
            yield options.Notify(Notice(text, problem=False))
    elif verb == "drop":
        yield from _drop(value, get_state)
    elif verb == "marks":
        yield from _marks(value, get_state())
    elif verb == "note":
        yield AddNotes(tuple(line.strip() for line in value.splitlines() if line.strip()))
    elif verb == "new_chat":
        document = Document(settings=get_state().settings, title=get_state().title)
        yield from (conversation.Type(""), options.OpenDocument(document))
    else:
        yield _FROM_STATE[verb](value, get_state())


def _drop(text: str, get_state: GetState) -> Iterator[Action]:
    def sent() -> bool:
        return any(mentions(part.body, text) for _, part in resolve(get_state()).prompt.stack)

    budget = None
    while sent() and budget != (budget := get_state().settings.budget):
        yield navigation.DragByCut(-1)
    yield navigation.Release()


def _grow(turns: int, state: State) -> Action:
    return conversation.Grow(conversation.trailing_filler(state.chat) + turns, filler.exchanges())


def _fill_with(pairs: list[list[str]], state: State) -> Action:
    made = [(Block("user", q, "filler"), Block("assistant", a, "filler")) for q, a in pairs]
    # Grow goes on round its list from as many turns as the chat already has.
    used = sum(b.origin == "filler" and b.role == "user" for b in state.chat.history) % len(made)
    turns = conversation.trailing_filler(state.chat) + len(made)
    return conversation.Grow(turns, (*made[-used:], *made[:-used]))


def _marking(mark: Mark) -> Callable[[str, State], Action]:
    def action(text: str, state: State) -> Action:
        for source, block in enumerate(state.chat.history):
            if mentions(block.text, text):
                return options.SetMark(source, mark)
        raise Refusal(f"No block of the chat says “{text}”.")

    return action


def _marks(given: Mapping[Mark, list[int]], state: State) -> Iterator[Action]:
    wanted = {number - 1: mark for mark, numbers in given.items() for number in numbers}
    if (last := max(wanted, default=-1)) >= len(state.chat.history):
        raise Refusal(f"The chat has no block {last + 1}.")
    yield from (options.SetMark(source, "") for source in state.chat.marks if source not in wanted)
    yield from (options.SetMark(source, mark) for source, mark in wanted.items())


def _answer(number: int, state: State) -> Action:
    chat, turn = state.chat, resolve(state).turn
    asked = chat.turns[-1 if turn is None else turn].asked if chat.turns else 0
    answers = chat.children.get(chat.node_before(asked), [])
    if number > len(answers):
        raise Refusal(f"The question in view has no answer {number}.")
    return conversation.Choose(answers[number - 1])


def _select(text: str, state: State) -> Action:
    for source, part in resolve(state).prompt.stack:
        if mentions(part.body, text):
            return navigation.Select(Spot(source))
    raise Refusal(f"No block that is sent says “{text}”.")


def _token(wanted: int | str, state: State) -> Action:
    if isinstance(wanted, int):
        return navigation.GoToStep(wanted - 1)
    if (call := resolve(state).call) and (spans := mentions(call.block.text, wanted)):
        steps = range(len(call.steps))
        return navigation.GoToStep(next(n for n in steps if len(call.text_at(n + 1)) > spans[0][0]))
    raise Refusal(f"The reply in view doesn't say “{wanted}”.")


def _force(rank: int, state: State) -> Action:
    display = resolve(state)
    if display.focus is None or rank > len(top := display.steps[display.focus].top):
        raise Refusal("There is no token in view to replace.")
    return conversation.Force(display.focus, top[rank - 1].id)


def _edit_result(text: str, state: State) -> Action:
    for node in reversed(state.chat.path):
        if state.chat.nodes[node].block.role == "tool":
            return conversation.Edit(node, text)
    raise Refusal("The model has called no tool, so there is no result to edit.")


def _delete_note(text: str, state: State) -> Action:
    for note in state.notes:
        if mentions(note.text, text):
            return DeleteNote(note.id)
    raise Refusal(f"No note says “{text}”.")


# These verbs need the state to find what they act on.
_FROM_STATE: dict[str, Callable[[Any, State], Action]] = {
    "grow": _grow,
    "filler": _fill_with,
    "pin": _marking("pinned"),
    "leave_out": _marking("left_out"),
    "answer": _answer,
    "select": _select,
    "token": _token,
    "force": _force,
    "edit_result": _edit_result,
    "delete_note": _delete_note,
}
