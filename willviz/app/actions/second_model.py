"""Actions that bring a second model's answer into the chat."""

from dataclasses import dataclass, replace

from willviz.app.state import Notice, State
from willviz.core.calls import Call
from willviz.why.keys import reply_id


@dataclass(frozen=True)
class AddSecondAnswer:
    """It goes beside the question's other answers, and the chat goes on from the same one."""

    question: int  # its node
    call: Call
    contrast: str

    def apply(self, state: State) -> State:
        chat, wanted = state.chat, reply_id(self.call)
        answers = ((node, chat.nodes[node].call) for node in chat.children.get(self.question, []))
        node = next((node for node, call in answers if call and reply_id(call) == wanted), None)
        if node is None:
            added = chat.add(self.question, self.call.block, self.call)
            state, node = replace(state.undoable(), chat=added.at(chat.head)), added.head
        return replace(state, beside=node, notice=Notice(self.contrast, problem=False))
