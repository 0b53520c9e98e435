"""Turns a lesson's acts into the actions that the window's own buttons dispatch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from willviz.app.actions import conversation, navigation, options, why
from willviz.app.actions.attachment import Attach, SendInPassages
from willviz.app.actions.note_edits import AddNotes, DeleteNote
from willviz.app.panes import attention
from willviz.app.state import Action, Cursor, Notice, Spot, State
from willviz.app.view.resolve import resolve
from willviz.app.why.heat_map import attention_at
from willviz.app.why.scheduler import attention_key
from willviz.core.attachment import Attachment
from willviz.core.blocks import Block, Mark
from willviz.core.conversation.document import Document
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr
from willviz.core.settings import Sampling
from willviz.lessons.format.formulas import fill
from willviz.lessons.format.lesson import Act, map_texts
from willviz.lessons.player import shared_notes
from willviz.storage import filler
from willviz.why.facts import mentions
from willviz.why.findings import Failed

GetState = Callable[[], State]


@dataclass(frozen=True)
class _Change:
    """An action for which the window has no button."""

    make: Callable[[Any, State], State]
    value: Any

    def apply(self, state: State) -> State:
        return self.make(self.value, state)


def _watch(given: Any, state: State) -> State:
    """It is one action, so that no unwanted curve starts, and none that failed is tried again."""
    if not given:
        return why.CloseVerdict().apply(why.Watch("").apply(state))
    state = why.Watch(given["fact"], given["stem"] or None, literal=True).apply(state)
    return replace(state, why=replace(state.why, paused=not given["curve"]))


def _why(_: bool, state: State) -> State:
    """Explains the reply, and starts no curve that the lesson didn't ask for."""
    return why.Explain().apply(state if state.why.fact else why.PauseCurve(True).apply(state))


def _add(blocks: tuple[Block, ...], state: State) -> State:
    """Ends the chat with blocks that no call wrote."""
    chat = state.chat.extend(blocks)
    return replace(state.undoable(), chat=chat, cursor=Cursor(), beside=None)


def _set_tokens(given: Mapping[str, Any], state: State) -> State:
    """Unlike a drag, it doesn't ask the last question again."""
    state = replace(state, settings=replace(state.settings, **given))
    why = Later(
        "The budget is lowered from {budget:,} to {most:,} tokens,"
        " the most that the slider reaches."
    )
    return state.with_budget_at_most(state.ceiling, why)


_PLAIN: dict[str, Callable[[Any], Action]] = {
    "type": conversation.Type,
    "again": lambda _: conversation.Regenerate(),
    "start": lambda text: conversation.Regenerate(start=text),
    "system": conversation.SetSystem,
    "attach": lambda given: Attach(Attachment(**given) if given else None),
    "passages": SendInPassages,
    "turn": lambda number: navigation.GoToTurn(number - 1),
    "history": options.SendHistory,
    "tools": partial(options.Switch, "tools"),
    "scratchpad": partial(options.Switch, "think"),
    "keep_reasoning": partial(options.Switch, "keep_reasoning"),
    "memory": partial(options.Switch, "memory"),
    "policy": partial(options.Switch, "policy"),
    "cache": options.SetCacheMode,
    "wipe": lambda _: options.WipeCache(),
    "ceiling": options.SetCeiling,
    "room": lambda tokens: options.SetReplyRoom(tokens, tokens),
    "sampling": lambda given: options.SetSampling(Sampling(**given)),
    "tokens": partial(_Change, _set_tokens),
    "add": lambda blocks: _Change(_add, tuple(Block(**block) for block in blocks)),
    "share": partial(_Change, shared_notes.share),
    "backdate": partial(_Change, shared_notes.backdate),
    "model": options.UseModel,
    "watch": partial(_Change, _watch),
    "explain": lambda _: why.ExplainFact(literal=True),
    "why": partial(_Change, _why),
}


def actions(act: Act, words: Mapping[str, str], get_state: GetState) -> Iterator[Action]:
    """Each is worked out only once the one before has taken effect."""
    verb, value = act.verb, map_texts(act.value, lambda text: fill(text, words))
    if verb in _PLAIN:
        yield _PLAIN[verb](value)
    elif verb == "say":
        yield from (conversation.Type(value), conversation.Send())
    elif verb == "budget":
        yield from (navigation.Drag(value), navigation.Release())
        if value > (top := get_state().ceiling):
            text = tr(
                "The lesson asks for a budget of {budget:,}, and the slider ends at {top:,}.",
                budget=value,
                top=top,
            )
            yield options.Notify(Notice(text, problem=False))
    elif verb == "drop":
        yield from _drop(value, get_state)
    elif verb == "attention":
        yield from _attend(value, get_state)
    elif verb == "marks":
        yield from _marks(value, get_state())
    elif verb == "note":
        yield AddNotes(tuple(line.strip() for line in value.splitlines() if line.strip()))
    elif verb == "new_chat":
        settings = replace(get_state().settings, attachment=None)
        document = Document(settings=settings, title=get_state().title)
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


def _attend(wanted: bool | str, get_state: GetState) -> Iterator[Action]:
    yield from (why.ChooseHead(None), why.ShowAttention(bool(wanted)))
    if not wanted:
        return
    display = resolve(get_state())
    if (found := attention_at(display)) is None:
        failed = display.state.why.found(attention_key(display), Failed)
        raise Refusal(failed.reason if failed else tr("There is no token in view to look from."))
    if isinstance(wanted, str):
        if not (copies := attention.copies_of(display, wanted)):
            raise Refusal(tr("Nothing before the token in view says “{text}”.", text=wanted))
        yield why.ChooseHead(attention.head_for(found, copies))


def _grow(turns: int, state: State) -> Action:
    return conversation.Grow(conversation.trailing_filler(state.chat) + turns, filler.exchanges())


def _fill_with(pairs: list[list[str]], state: State) -> Action:
    made = [(Block("user", q, "filler"), Block("assistant", a, "filler")) for q, a in pairs]
    # Grow goes on round its list from as many turns as the chat already has.
    used = sum(b.origin == "filler" and b.role == "user" for b in state.chat.history) % len(made)
    turns = conversation.trailing_filler(state.chat) + len(made)
    return conversation.Grow(turns, (*made[-used:], *made[:-used]))


def _mark(mark: Mark, text: str, state: State) -> Action:
    for source, block in enumerate(state.chat.history):
        if mentions(block.text, text):
            return options.SetMark(source, mark)
    raise Refusal(tr("No block of the chat says “{text}”.", text=text))


def _marks(given: Mapping[Mark, list[int]], state: State) -> Iterator[Action]:
    wanted = {number - 1: mark for mark, numbers in given.items() for number in numbers}
    if (last := max(wanted, default=-1)) >= len(state.chat.history):
        raise Refusal(tr("The chat has no block {number}.", number=last + 1))
    yield from (options.SetMark(source, "") for source in state.chat.marks if source not in wanted)
    yield from (options.SetMark(source, mark) for source, mark in wanted.items())


def _answer(number: int, state: State) -> Action:
    chat, turn = state.chat, resolve(state).turn
    asked = chat.turns[-1 if turn is None else turn].asked if chat.turns else 0
    answers = chat.children.get(chat.node_before(asked), [])
    if number > len(answers):
        raise Refusal(tr("The question in view has no answer {number}.", number=number))
    return conversation.Choose(answers[number - 1])


def _select(text: str, state: State) -> Action:
    for source, part in resolve(state).prompt.stack:
        if mentions(part.body, text):
            return navigation.Select(Spot(source))
    raise Refusal(tr("No block that is sent says “{text}”.", text=text))


def _token(wanted: int | str, state: State) -> Action:
    if isinstance(wanted, int):
        return navigation.GoToStep(wanted - 1)
    if (call := resolve(state).call) and (spans := mentions(call.block.text, wanted)):
        steps = range(len(call.steps))
        return navigation.GoToStep(next(n for n in steps if len(call.text_at(n + 1)) > spans[0][0]))
    raise Refusal(tr("The reply in view doesn't say “{text}”.", text=wanted))


def _force(rank: int, state: State) -> Action:
    display = resolve(state)
    if display.focus is None or rank > len(top := display.steps[display.focus].top):
        raise Refusal(tr("There is no token in view to replace."))
    return conversation.Force(display.focus, top[rank - 1].id)


def _edit_result(text: str, state: State) -> Action:
    for node in reversed(state.chat.path):
        if state.chat.nodes[node].block.role == "tool":
            return conversation.Edit(node, text)
    raise Refusal(tr("The model has called no tool, so there is no result to edit."))


def _delete_note(text: str, state: State) -> Action:
    for note in state.notes:
        if mentions(note.text, text):
            return DeleteNote(note.id)
    raise Refusal(tr("No note says “{text}”.", text=text))


# These verbs need the state to find what they act on.
_FROM_STATE: dict[str, Callable[[Any, State], Action]] = {
    "grow": _grow,
    "filler": _fill_with,
    "pin": partial(_mark, "pinned"),
    "leave_out": partial(_mark, "left_out"),
    "answer": _answer,
    "select": _select,
    "token": _token,
    "force": _force,
    "edit_result": _edit_result,
    "delete_note": _delete_note,
    "recall": lambda query, state: _Change(_add, (shared_notes.recall(query, state.notes),)),
}
