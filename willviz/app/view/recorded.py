"""What the panes of a log or a long chat show, derived from the state."""

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

from willviz.app.log_state import Filling, Matches
from willviz.app.pane_registry import default_panes
from willviz.app.state import State
from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.conversation.document import Document
from willviz.core.conversation.doubts import doubts
from willviz.core.conversation.log import Log, log_of_chat
from willviz.core.conversation.shares import shares
from willviz.why.elsewhere import Pause
from willviz.why.trace import trace

_LONG_CHAT = 200  # blocks
_LEADING_TOOLS = 3
_OF_WHAT_IFS = {"stack", "next_token", "cache", "budget", "memory", "why", "turns"}

_log_of_chat = cached_on_first(log_of_chat)


def shows_log(state: State) -> bool:
    return state.log is not None and state.log_view.recorded


def is_long(state: State) -> bool:
    return len(state.chat.path) >= _LONG_CHAT


def panes_for(state: State, chosen: frozenset[str]) -> frozenset[str]:
    """The panes to show in place of those chosen. A lesson or a stage that chose few keeps them."""
    whole = chosen >= default_panes()
    if whole and shows_log(state):
        chosen = chosen - _OF_WHAT_IFS | {"calls", "search"}
        chosen |= {"compaction"} if log_of(state).compactions else set()
        chosen |= {"recorded_stack"} if state.log_view.compaction is None else set()
    elif state.log_view.searches:
        chosen = chosen - {"why"} | {"search"}
    return chosen | {"chat_map"} if whole and is_long(state) else chosen


def log_of(state: State) -> Log:
    """The calls that the file recorded, or else those that willviz made."""
    return state.log or _log_of_chat(state.chat, state.settings.system)


def picked_call(state: State) -> int:
    last, picked = max(0, len(log_of(state).calls) - 1), state.log_view.call
    return last if picked is None else min(picked, last)


def picked_compaction(state: State) -> int | None:
    """The one that was picked, or else the last before the call in view, or else the first."""
    compactions, picked = log_of(state).compactions, state.log_view.compaction
    if not compactions:
        return None
    if picked is None and state.log_view.call is not None:
        picked = bisect_right(compactions, picked_call(state), key=lambda e: e.before_call) - 1
    return len(compactions) - 1 if picked is None else max(0, min(picked, len(compactions) - 1))


def source_of(state: State, index: int) -> int | None:
    """Where a block of the log stands in the chat, if the branch in view still holds it."""
    blocks, history = log_of(state).blocks, state.chat.history
    # The log lists a leading system prompt, which the chat keeps in its settings.
    source = index - ((blocks[0].role, blocks[0].kind) == ("system", "message"))
    holds = 0 <= source < len(history) and index < len(blocks) and history[source] == blocks[index]
    return source if holds else None


@cached_on_first
def _sent(log: Log, call: int) -> tuple[int, ...]:
    return tuple(log.context(call))


def shows_kinds(state: State) -> bool:
    return bool(log_of(state).calls) and not state.log_view.every_block


def blocks_to_count(state: State) -> list[Block]:
    """Those of the recorded call in view that have no count yet."""
    if not (state.log and shows_log(state)) or shows_kinds(state):
        return []
    blocks = (state.log.blocks[index] for index in _sent(state.log, picked_call(state)))
    return [block for block in blocks if block not in state.token_counts.parts]


class RecordedStack(NamedTuple):
    """A recorded call's blocks, with our own counts."""

    blocks: tuple[int, ...]
    sizes: tuple[int, ...]
    counted: bool  # the sizes are in our model's tokens, and not in characters


def recorded_stack(state: State) -> RecordedStack:
    log = log_of(state)
    sent = _sent(log, picked_call(state))
    parts = [state.token_counts.parts.get(log.blocks[index]) for index in sent]
    counted = state.counted_by is not None and None not in parts
    tokens = (part.content for part in parts if part)
    sizes = tuple(tokens if counted else (len(log.blocks[index].text) for index in sent))
    return RecordedStack(sent, sizes, counted)


def fill_in(log: Log) -> Filling:
    """It reads all of the text, so for a long log the window runs it on another thread."""
    filled, sent = shares(log), Counter[str]()
    for call in filled:
        sent.update(call.by_tool)
    tools = tuple(name for name, _ in sent.most_common() if name)
    return Filling(log, filled, tools[:_LEADING_TOOLS], doubts(log))


_filled_at_once = cached_on_first(fill_in)


def filling_of(state: State) -> Filling | None:
    """None until a long log's has been worked out."""
    log, known = log_of(state), state.log_view.filling
    if len(log.blocks) < _LONG_CHAT:
        return _filled_at_once(log)
    return known if known and known.log is log else None


def search(document: Document, phrase: str, pause: Pause) -> Matches:
    """It reads all of the text, so the window runs it on another thread."""
    wanted, chat = normalize("NFC", phrase).lower(), document.chat
    found, log = trace(document, phrase, pause), document.call_log
    whole = {id(log.blocks[index]) for index in found.blocks}
    sources = (
        source
        for source, block in enumerate(chat.history)
        if id(block) in whole or wanted in normalize("NFC", block.text).lower()
    )
    return Matches(chat, phrase, tuple(sources), found)
