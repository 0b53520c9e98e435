"""The requests so far, grouped into conversations by the messages that they share."""

from dataclasses import dataclass, replace

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat, split_system
from willviz.core.conversation.document import Document
from willviz.core.prompt.client_tools import description
from willviz.server.alignment import continued
from willviz.server.changes import compare
from willviz.server.client_request import ClientRequest
from willviz.server.config import MOST_KEPT
from willviz.server.entry import Entry
from willviz.server.grouping import predecessor, recognised
from willviz.server.side_requests import purpose_of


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
        """A request's conversation as an ordinary chat. What the client rewrote is a branch."""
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
        chatting = [entry for entry in self.entries if not entry.side]
        earlier = predecessor(chatting, request.blocks)
        conversation = earlier.conversation if earlier else highest + 1
        if any(e.conversation != conversation or e.request.rules.after_others for e in chatting):
            rules = replace(request.rules, after_others=True)
            settings = replace(request.settings, client=rules)
            request = replace(request, rules=rules, settings=settings)
        if earlier is None:
            return Entry(number, conversation, request, history)
        sent = tuple(recognised(history, self._of(earlier.conversation)))
        whole = continued(earlier.answered, request.settings.system, sent, number)
        reply = earlier.request.start + earlier.reply.words
        changes = compare(_compared(earlier.request), _compared(request), reply)
        return Entry(number, conversation, request, whole.history, "", whole.cut, changes)

    def _of(self, conversation: int) -> list[Entry]:
        return [e for e in self.entries if e.conversation == conversation and not e.side]


def _compared(request: ClientRequest) -> list[Block]:
    tools = [description(request.rules.tools)] if request.rules.tools else []
    _, rest = split_system(request.blocks)
    return [*filter(None, [request.settings.system]), *tools, *rest]
