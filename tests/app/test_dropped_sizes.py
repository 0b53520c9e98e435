"""What isn't sent has one size, or none if it hasn't been counted."""

from dataclasses import replace

import pytest

from willviz.app.actions.options import OpenDocument, SendHistory, SetMark
from willviz.app.panes.axis import segment_name, segments
from willviz.app.panes.budget import in_full
from willviz.app.panes.phrases import cut_label
from willviz.app.view.resolve import resolve
from willviz.core.blocks import Block
from willviz.core.conversation.chat import Chat
from willviz.core.conversation.document import Document
from willviz.core.prompt.token_counts import TokenCounts

REPLY = Block("assistant", "<think>They greet me, so I greet them back.</think>Hello.")
CHAT = Chat().extend([Block("user", "Hi."), REPLY, Block("user", "Bye.")])


def test_a_reply_with_a_scratchpad_has_one_size_sent_or_dropped(rig):
    rig.do(OpenDocument(Document(CHAT)))
    sent = [rig.display.prompt.parts[source].tokens for source in (0, 1)]
    rig.do(SendHistory(False))
    assert [rig.display.part(source).tokens for source in (0, 1)] == sent
    assert rig.display.tokens_of(range(2)) == sum(sent)


def test_no_total_is_given_while_the_oldest_block_is_uncounted(rig):
    rig.do(OpenDocument(Document(CHAT)))
    rig.do(SendHistory(False))
    assert "Dropped" in in_full(rig.display)
    counts = rig.state.token_counts
    newer = {block: part for block, part in counts.parts.items() if block != CHAT.history[0]}
    state = replace(rig.state, token_counts=TokenCounts(counts.frame, newer))
    assert "Dropped" not in in_full(resolve(state))


def test_a_summary_s_request_is_not_called_a_turn(rig):
    rig.do(OpenDocument(Document(CHAT)))
    display = rig.display
    newest = segments(display, 0, 0)[-1]
    assert segment_name(display, newest, "next") == "turn 2"
    assert segment_name(replace(display, turn=None), newest, "next") == "next"
    assert segment_name(replace(display, main=display), newest, "next") == "request"


@pytest.mark.parametrize(
    ("left_out", "words"),
    [
        ((), "Everything sent"),
        ((1,), "1 block dropped"),
        ((0, 1), "1 turn dropped"),
        ((0, 1, 2), "3 blocks dropped"),
    ],
)
def test_what_is_dropped_by_hand_is_counted_in_turns_only_if_they_are_whole(rig, left_out, words):
    rig.say("Say one", "Say two").do(*(SetMark(source, "left_out") for source in left_out))
    display = rig.say("Say three").display
    assert cut_label(display, display.prompt) == words
