from tests.engine.chats import chat, tokenize_blocks
from tests.fakes import FakeEngine
from willviz.core.blocks import Block, exchange_starts
from willviz.core.conversation.chat import Chat, Turn
from willviz.core.prompt.source import OPEN

TALK = Chat().extend(chat("user:a", "assistant:b", "user:c"))


def texts(tree):
    return "".join(block.text for block in tree.history)


def test_turns():
    assert TALK.turns == (Turn(0, 0, 1, True), Turn(2, 2, 3, False))


def test_a_branch_leaves_the_other_whole():
    branched = TALK.add(TALK.node_before(1), Block("assistant", "x"))
    assert (texts(branched), branched.siblings(branched.head)) == ("ax", [1, 3])
    assert texts(branched.through(1)) == "abc"
    assert texts(branched.retract(2).through(0)) == "abc"


def test_half_an_emoji_becomes_encodable():
    assert Block("user", "a\ud83e").text == "a\ufffd"


def test_every_position_belongs_to_one_block():
    prompt = tokenize_blocks(FakeEngine().template, TALK.history)
    for position, token in enumerate(prompt.ids):
        source, offset = prompt.locate(position)
        assert prompt.parts[source].ids[offset] == token
    assert prompt.locate(prompt.tokens + 5)[0] == OPEN


def test_a_result_fetched_before_the_first_message_belongs_to_its_turn():
    asked = [Block("user", "What broke?"), Block("assistant", "A fuse."), Block("user", "Why?")]
    assert exchange_starts([Block("tool", "A log.", "tool"), *asked]) == [0, 3]
    assert exchange_starts([Block("tool", "Of a lost call.", "imported"), *asked]) == [0, 1, 3]
