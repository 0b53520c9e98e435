import pickle

from willviz.core.blocks import Block
from willviz.core.caching import cached_on_first
from willviz.core.conversation.chat import Chat


@cached_on_first
def first_blocks(chat, count):
    return list(chat.history[:count])


def test_each_value_keeps_its_own_newest_results():
    chats = [Chat().extend([Block("user", str(number))]) for number in range(9)]
    kept = [first_blocks(chat, 1) for chat in chats]
    assert all(first_blocks(chat, 1) is blocks for chat, blocks in zip(chats, kept, strict=True))
    first_blocks(chats[0], 2), first_blocks(chats[0], 3)
    assert first_blocks(chats[0], 1) is not kept[0]


def test_results_are_not_sent_to_another_process():
    chat = Chat().extend([Block("user", "Hello")])
    cached_on_first(lambda _: lambda: "can't be pickled")(chat)
    assert pickle.loads(pickle.dumps(chat)).history == chat.history
