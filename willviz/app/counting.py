"""Which blocks the window needs the size of, and in what order."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from willviz.app import engine_events as heard
from willviz.app.actions.options import Notify, SetField
from willviz.app.state import Action, Notice, State
from willviz.app.view.recorded import blocks_to_count, shows_log
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import uncounted
from willviz.core.blocks import Block
from willviz.core.prompt.extras import summary_block
from willviz.core.reasoning import without_reasoning
from willviz.session.counting import BLOCKS_AT_ONCE
from willviz.session.session import Session

# Characters: more than the largest budget holds. Older blocks are counted when they come into view.
_MOST_COUNTED = 8_000_000


def chat_blocks(state: State) -> Iterator[Block]:
    """Every block of the chat that a preview may need the size of, the newest first."""
    yield from filter(None, [state.settings.system, summary_block("")])
    room = _MOST_COUNTED
    for node in () if shows_log(state) else reversed(state.chat.nodes):
        yield from (node.block, without_reasoning(node.block))
        if (room := room - len(node.block.text)) < 0:
            return


def extra_blocks(state: State) -> list[Block]:
    """What the app adds to the prompt in view and to the recall curve's, and what it lacks."""
    display = resolve(state).of_chat
    in_view = display.prompt.uncounted()
    waiting = islice((b for b in in_view if b.origin == "imported"), BLOCKS_AT_ONCE)
    added = (extra.block for extra in display.prompt.extras)
    return [*added, *uncounted(display), *blocks_to_count(state), *waiting]


def count_what_is_new(state: State, session: Session, apply: Callable[[Action], None]) -> None:
    """Has each block counted once, and the draft as it changes. Each answer leads back here."""
    counter = session.counter_for(state.opened, state.settings.date)
    counter.counted = lambda: apply(heard.CountsAre(counter.counts))
    counter.refused = lambda refusal: apply(Notify(Notice(str(refusal))))
    version = (state.chat.nodes, state.settings.system, shows_log(state))
    counter.count([*extra_blocks(state), *counter.next_of(version, partial(chat_blocks, state))])
    counter.count_draft(state.draft, lambda part: apply(SetField("draft_part", part)))
