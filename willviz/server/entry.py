"""One request to the server, and what has become of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.prompt.app_cut import AppCut
from willviz.core.settings import DEFAULT_RESERVE, Settings
from willviz.server.alignment import Conversation
from willviz.server.changes import Changes, PrefixBreak
from willviz.server.client_request import ClientRequest
from willviz.server.reply import ClientReply


@dataclass(frozen=True, eq=False)
class Entry:
    """It holds none of the request's headers."""

    number: int
    conversation: int  # a side request is listed with the conversation that came before it
    request: ClientRequest
    history: tuple[Block, ...]  # of its conversation, even what the app no longer sends
    side: str = ""  # what a side request is for
    app_cut: AppCut = field(default_factory=AppCut)
    changes: Changes | None = None  # None for the first of a conversation
    call: Call | None = None
    reply: ClientReply = field(default_factory=ClientReply)
    prefix_break: PrefixBreak | None = None
    problem: str = ""
    read_alone: frozenset[int] = frozenset()  # see CacheRecord

    @property
    def running(self) -> bool:
        return not (self.problem or self.reply.finish)

    @property
    def settings(self) -> Settings:
        """Those to go on with. A smaller budget drops turns, even where the server would refuse."""
        asked = self.call.settings if self.call else with_room(self.request.settings, None)
        return replace(asked, policy="oldest")

    @property
    def cut(self) -> tuple[Block, ...]:
        """The messages that willviz dropped to fit the budget. The client was never told."""
        sent = self.call.prompt.parts if self.call else range(len(self.history))
        by_app = {each.source for each in self.app_cut.withheld}
        unsent = (at for at in range(len(self.history)) if at not in sent and at not in by_app)
        return tuple(self.history[at] for at in unsent)

    @property
    def answered(self) -> Conversation:
        """What the next request goes on from."""
        reply = [self.call.block] if self.call and self.reply.finish else []
        return Conversation(self.request.settings.system, (*self.history, *reply), self.app_cut)

    @cached_property
    def texts(self) -> frozenset[str]:
        """Of every message that the client may send again."""
        blocks = (*self.history, *self.request.blocks)
        said = (block.text for block in blocks if block.role != "system")
        return frozenset(map(str.strip, (*said, self.request.start + self.reply.words))) - {""}

    def added_to(self, chat: Chat) -> Chat:
        """A chat with this request in view, and its reply if that has ended."""
        held = (index for index, node in enumerate(chat.nodes) if node.call is self.call)
        if self.call and (node := next(held, None)) is not None:
            return chat.at(node)
        chat = chat.reaching(self.history)
        if self.problem and not (self.call and self.call.steps):
            return chat.refusing(self.app_cut)
        chat = chat.refusing(None)
        return chat.answered(self.call) if self.call and not self.running else chat


def with_room(settings: Settings, sent: int | None) -> Settings:
    """With the room that the reply has after so many tokens: all that the client allowed it.

    One that has no limit but the budget gets the usual room, as in a chat of willviz's own.
    """
    room = settings.max_tokens
    if sent is None or room >= settings.budget:
        room = min(room, DEFAULT_RESERVE, max(1, settings.budget // 4))
    return replace(
        settings, reserve=max(settings.reserve, min(room, settings.budget - (sent or 0)))
    )
