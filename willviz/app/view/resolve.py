"""Derives the display state from the state. It calls no model, so the slider never waits."""

from dataclasses import replace

from willviz.app.state import State
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.view.recorded import shows_log
from willviz.app.why_state import question_key
from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat, Turn
from willviz.core.notes import Note
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import SUMMARY, TEMPLATE, Source
from willviz.core.prompt.token_counts import TokenCounts
from willviz.core.settings import Settings
from willviz.why.findings import Point, PreparedAnswer
from willviz.why.keys import prepared_key

_LONG = 300  # blocks


@cached_on_first
def resolve(state: State) -> DisplayState:
    chat, cursor, pending = state.shown_chat, state.cursor, state.pending
    if cursor.ahead or not chat.turns:
        return _next_call(state, chat)
    display = _turn(state, chat)
    summary = pending.summary if pending and cursor.turn is None and not cursor.trying else None
    if cursor.summary is not None and display.call and display.call.before:
        summary = display.call.before[min(cursor.summary, len(display.call.before) - 1)]
    if summary is None:
        return display
    main = replace(display, state=replace(state, cursor=replace(cursor, step=None, spot=None)))
    request = tuple(part.block for source, part in summary.prompt.stack if isinstance(source, int))
    answer = Answer(None, summary.block, summary)
    settings, prompt = summary.settings, summary.prompt
    return DisplayState(
        state, chat, main.turn, request, settings, main.fitter, prompt, answer, None, None, main
    )


def _turn(state: State, chat: Chat) -> DisplayState:
    cursor, last = state.cursor, len(chat.turns) - 1
    index = last if cursor.turn is None else min(cursor.turn, last)
    turn = chat.turns[index]
    answers = _answers(state, chat, turn, index == last)
    current = answers[0] if answers and (turn.answered or answers[0].node is None) else None

    settings = state.settings
    any_budget = replace(settings, budget=0)
    # Until the token counts arrive, every block would seem to fit and would be laid out.
    counting = (
        turn.asked > _LONG and state.engine.status == "ready" and not state.token_counts.parts
    )
    counting = counting or shows_log(state)  # a log's own calls are in view, not our prompt
    history, fitter = _fitter(
        state.token_counts, chat, turn.asked, any_budget, state.notes, state.native_tools, counting
    )
    prompt, too_long = fitter.at(settings.budget)
    answer = current
    started = [a for a in answers if state.reply_start and a.call and _began(a.call, state)]
    if cursor.trying:
        answer = next((a for a in started or answers if _would_repeat(a.call, prompt, state)), None)
        answer = answer or measured_answer(
            state, fitter, prompt, state.reply_start if started else ""
        )
    if answer and (call := answer.call):
        # The handle stays where the user put it, as long as that makes the same call.
        stays = cursor.trying or (index == last and _has_cut(call, prompt, settings.budget))
        settings = replace(call.settings, budget=settings.budget) if stays else call.settings
        prompt, too_long = call.prompt, None

    other = state.pending.beside if state.pending and state.pending.began else state.beside
    candidates = [a for a in answers if a.node is not None and a.node == other]
    if current and current is not answer:
        # While a new cut is tried, the answer from before any dragging stays to compare with.
        dragged = current.call is not None and current.call.cause == "what_if"
        candidates.insert(len(candidates) if dragged else 0, current)
    beside = next((a for a in candidates if a is not answer), None)
    start = state.reply_start if started else ""
    return DisplayState(
        state, chat, index, history, settings, fitter, prompt, answer, beside, too_long, None, start
    )


def _began(call: Call, state: State) -> bool:
    """Whether a call began with the forced words. An unfinished what-if is assumed to."""
    return call.start == state.reply_start or (call.stop is None and call.cause == "what_if")


def measured_answer(
    state: State, fitter: PromptFitter, prompt: Prompt, start: str
) -> Answer | None:
    """An answer from the second cache: one that was prepared, or else the recall curve's."""
    why, settings = state.why, state.settings
    # Naming a prompt hashes all of its text, and the second cache holds none so long.
    if not why.findings or prompt.tokens > state.runnable:
        return None
    question = question_key(fitter, state.counted_by)
    found: PreparedAnswer | Point | None = why.found(
        prepared_key(question, prompt, settings, start), PreparedAnswer
    )
    if settings.cache != "reuse":  # the user wants to see that mode at work
        found = None
    if found is None and why.fact and not start:
        found = why.found(state.point_key(question, prompt), Point)
    call = found.call if found else None
    return Answer(None, call.block, call) if call and _would_repeat(call, prompt, state) else None


@cached_on_first
def _fitter(
    token_counts: TokenCounts,
    chat: Chat,
    asked: int,
    settings: Settings,
    notes: tuple[Note, ...],
    native_tools: bool,
    only_newest: bool,
) -> tuple[tuple[Block, ...], PromptFitter]:
    """The result is cached, so each step of a drag and each token of a reply reuses it."""
    history, extra_inputs = chat.history[:asked], chat.extra_inputs(notes, native_tools)
    fitter = PromptFitter(
        history, settings, token_counts, extra_inputs, chat.landmarks.before(asked)
    )
    fitter.most = 1 if only_newest else fitter.most
    return history, fitter


def _next_call(state: State, chat: Chat) -> DisplayState:
    history = (*chat.history, state.draft_part.block if state.draft_part else Block("user", ""))
    counts = state.token_counts.including(filter(None, [state.draft_part]))
    fitter = PromptFitter(history, state.settings, counts, state.extra_inputs(chat))
    fitter.most = 1 if shows_log(state) else fitter.most
    prompt, too_long = fitter.at(state.settings.budget)
    return DisplayState(
        state, chat, None, history, state.settings, fitter, prompt, None, None, too_long
    )


def _answers(state: State, chat: Chat, turn: Turn, newest: bool) -> list[Answer]:
    """Lists every answer to a turn's question: this branch's first, then newest to oldest."""
    nodes = chat.children.get(chat.node_before(turn.asked), [])[::-1]
    if turn.answered:
        nodes.sort(key=lambda node: node != chat.path[turn.asked])
    answers = [Answer(node, chat.nodes[node].block, chat.nodes[node].call) for node in nodes]
    answers = [answer for answer in answers if answer.block.role == "assistant"]
    if newest and state.pending and (call := state.pending.call):
        answers.insert(0, Answer(None, call.block, call))
    return answers


def same_blocks(a: Prompt, b: Prompt) -> bool:
    """Whether two prompts send the same blocks. Summaries match if they cover the same turns."""

    def blocks(prompt: Prompt) -> dict[Source, Block]:
        return {s: part.block for s, part in prompt.stack if s not in (SUMMARY, TEMPLATE)}

    return a.covers == b.covers and blocks(a) == blocks(b)


def _has_cut(call: Call, prompt: Prompt, budget: int) -> bool:
    """Whether a call was given these blocks, and would have had room under this budget."""
    if call.stop == "budget":
        return call.settings.budget == budget and same_blocks(call.prompt, prompt)
    return call.prompt.tokens + len(call.steps) <= budget and same_blocks(call.prompt, prompt)


def _would_repeat(call: Call | None, prompt: Prompt, state: State) -> bool:
    """Whether asking again now would only make this call a second time."""
    if call is None or call.stop == "stopped" or call.cause == "forced":
        return False
    now, then = state.settings, call.settings
    sampling = replace(then.sampling, seed=None) if now.sampling.seed is None else then.sampling
    return (
        (sampling == now.sampling or (sampling.greedy and now.sampling.greedy))
        and (then.max_tokens, then.think) == (now.max_tokens, now.think)
        and (state.counted_by is None or call.model.fingerprint == state.counted_by.fingerprint)
        and not (call.cache.shifted and now.cache != "shift")
        and _has_cut(call, prompt, now.budget)
    )
