"""The requests so far, grouped into conversations by the messages that they share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat, split_system
from willviz.core.conversation.document import Document
from willviz.core.prompt.client_tools import description
from willviz.core.prompt.tools import read_call
from willviz.core.settings import DEFAULT_RESERVE, Settings
from willviz.server.changes import Changes, PrefixBreak, compare
from willviz.server.client_request import ClientRequest
from willviz.server.config import MOST_KEPT
from willviz.server.reply import ClientReply
from willviz.server.side_requests import purpose_of


@dataclass(frozen=True, eq=False)
class Entry:
    """One request, and what has become of it. It holds none of the request's headers."""

    number: int
    conversation: int  # a side request is listed with the conversation that came before it
    request: ClientRequest
    history: tuple[Block, ...]  # its messages, with the model's own replies recognised
    side: str = ""  # what a side request is for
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
        return tuple(block for source, block in enumerate(self.history) if source not in sent)

    def added_to(self, chat: Chat) -> Chat:
        """A chat with this request in view, and its reply if that has ended."""
        held = (index for index, node in enumerate(chat.nodes) if node.call is self.call)
        if self.call and (node := next(held, None)) is not None:
            return chat.at(node)
        chat = chat.reaching(self.history)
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


@dataclass(frozen=True, eq=False)
class TurnedAway:
    """A request that never reached the queue, so it has no number and no conversation."""

    route: str  # its method and path, without any query, which may hold a key
    status: int
    cause: str


@dataclass(frozen=True, eq=False)
class RequestLog:
    entries: tuple[Entry, ...] = ()
    turned_away: tuple[TurnedAway, ...] = ()
    newest: Entry | TurnedAway | None = None  # the one that changed last

    def thread(self, entry: Entry) -> list[Entry]:
        """The requests that make one chat with this one. A side request stands alone."""
        return [entry] if entry.side else self._of(entry.conversation)

    def document(self, entry: Entry) -> Document:
        """A request's conversation as an ordinary chat. What the client changed is a branch."""
        chat = Chat()
        for other in (*self.thread(entry), entry):
            chat = other.added_to(chat)
        return Document(chat, entry.settings)

    def last_answered(self) -> Entry | None:
        answered = [entry for entry in self.entries if entry.call and entry.call.steps]
        return max(answered, key=lambda entry: (not entry.side, entry.number), default=None)

    def earlier_call(self, entry: Entry) -> Call | None:
        calls = [e.call for e in self.thread(entry) if e.call and e.number < entry.number]
        return calls[-1] if calls else None

    def read_alone(self, entry: Entry) -> frozenset[int] | None:
        """How the same request was read when it last came, if it has and isn't left to chance."""
        request, sampling = entry.request, entry.request.settings.sampling
        if not sampling.greedy and sampling.seed is None:
            return None
        same = (e for e in reversed(self.entries) if e.call and e.request == request)
        return next((other.read_alone for other in same), None)

    def including(self, entry: Entry | TurnedAway) -> "RequestLog":
        """Requests are answered in order, so only the newest can have changed."""
        if isinstance(entry, TurnedAway):
            return RequestLog(self.entries, (*self.turned_away, entry)[-MOST_KEPT:], entry)
        is_update = bool(self.entries) and self.entries[-1].number == entry.number
        entries = (*self.entries[: -1 if is_update else None], entry)[-MOST_KEPT:]
        return RequestLog(entries, self.turned_away, entry)

    def entry_for(self, request: ClientRequest) -> Entry:
        number = self.entries[-1].number + 1 if self.entries else 1
        history = split_system(request.blocks)[1]
        highest = max((entry.conversation for entry in self.entries), default=0)
        if side := purpose_of(request.blocks):
            latest = self.entries[-1].conversation if self.entries else 1
            return Entry(number, latest, request, history, side)
        if not (thread := self._of(self._conversation_of(history))):
            return Entry(number, highest + 1, request, history)
        changes = compare(_compared(thread[-1].request), _compared(request))
        history = tuple(_recognised(history, thread))
        return Entry(number, thread[-1].conversation, request, history, changes=changes)

    def _of(self, conversation: int) -> list[Entry]:
        return [e for e in self.entries if e.conversation == conversation and not e.side]

    def _conversation_of(self, history: Sequence[Block]) -> int:
        """The one that has seen most of a request's earlier messages, if half; or else 0.

        A common start isn't enough to go by, since a client that truncates drops the start.
        """
        seen: defaultdict[int, set[str]] = defaultdict(set)
        last: dict[int, Entry] = {}
        for entry in self.entries:
            if not entry.side:
                seen[entry.conversation].update(_said(entry.request.blocks))
                seen[entry.conversation].add(entry.reply.words.strip())
                last[entry.conversation] = entry
        said = _said(history)
        if len(said) == 1:  # only the same request again, or one cut down after a refusal
            for entry in reversed(last.values()):
                before = _said(entry.request.blocks)
                if before[-1:] == said and (entry.problem or before == said):
                    return entry.conversation
            return 0
        scores = [(sum(text in seen[c] for text in said[:-1]), last[c].number, c) for c in seen]
        shared, _, best = max(scores, default=(0, 0, 0))
        return best if shared and 2 * shared >= len(said) - 1 - _tool_calls(history) else 0


def _said(blocks: Sequence[Block]) -> list[str]:
    return [block.text.strip() for block in blocks if block.role != "system"]


def _tool_calls(history: Sequence[Block]) -> int:
    return sum(block.kind == "tool_call" for block in history)


def _compared(request: ClientRequest) -> list[Block]:
    tools = [description(request.rules.tools)] if request.rules.tools else []
    _, rest = split_system(request.blocks)
    return [*filter(None, [request.settings.system]), *tools, *rest]


def _recognised(history: Sequence[Block], thread: Sequence[Entry]) -> Iterator[Block]:
    """A reply that comes back unchanged is the block that the model wrote, and keeps its call."""
    written = {
        (entry.reply.words, entry.reply.tool_call): entry.call.block
        for entry in thread
        if entry.call and (entry.reply.tool_call or entry.reply.words == entry.call.reply)
    }
    index = 0
    while index < len(history):
        block, after = history[index], history[index + 1 : index + 2]
        calls = [read_call(b.text) if b.kind == "tool_call" else None for b in (block, *after)]
        if block.role == "assistant" and after and calls[1] and (block.text, calls[1]) in written:
            block, index = written[block.text, calls[1]], index + 1
        elif block.role == "assistant":
            block = written.get(("", calls[0]) if calls[0] else (block.text, None), block)
        yield block
        index += 1
