"""Answers a lesson's questions with the very calls that the teacher's chat holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.prompt import Part
from willviz.core.request import TurnRequest
from willviz.lessons.maker.measured import as_the_lesson_asks, notes_of, playable, verdict_for
from willviz.lessons.maker.outline import TeacherAnswer
from willviz.why.findings import Verdict
from willviz.why.probes import FindVerdict
from willviz.worker.process import Deliver, Link
from willviz.worker.protocol import Investigate, News
from willviz.worker.replay.playback import Replay
from willviz.worker.replay.recording import ModelRecording, RecordedAnswer


def empty_message(parts: Sequence[Part]) -> tuple[Part, ...]:
    """The markers alone, which a preview of the next call counts. No chat holds their count."""
    for part in parts:
        if part.block == Block("user", part.block.text) and not part.note:
            kept = [*range(part.head), *range(part.tokens - part.tail, part.tokens)]
            ids, pieces = tuple(part.ids[i] for i in kept), tuple(part.pieces[i] for i in kept)
            return (replace(part, block=Block("user", ""), body="", ids=ids, pieces=pieces),)
    return ()


@dataclass
class Cue:
    """The answer that is due next. It outlasts each link, since a new ceiling makes another."""

    chat: Chat
    answer: TeacherAnswer | None = None
    played: bool = False
    # The teacher's, and the reply that it is about, while the lesson asks for the same.
    verdict: tuple[Verdict, Call] | None = None


class ChatReplay(Replay):
    """An answer is played only to a request with its history and its notes."""

    def __init__(
        self,
        cue: Cue,
        known: ModelRecording,
        context: int,
        deliver: Deliver,
        behind: Callable[[Deliver], Link] | None,
    ) -> None:
        self._cue = cue
        (at_once := Event()).set()
        super().__init__(known, context, deliver, at_once, behind)

    def _answer_to(self, turn: TurnRequest) -> RecordedAnswer | None:
        return self._cued(turn) or super()._answer_to(turn)

    def _investigate(self, id: int | None, order: Investigate) -> None:
        cued, probe = self._cue.verdict, order.probe
        if cued and isinstance(probe, FindVerdict) and (found := verdict_for(probe, *cued)):
            self._deliver(News(id, found))
        else:
            super()._investigate(id, order)

    def _cued(self, turn: TurnRequest) -> RecordedAnswer | None:
        chat, answer = self._cue.chat, self._cue.answer
        if answer is None or turn.history != chat.at(chat.nodes[answer.nodes[0]].parent).history:
            return None
        places = {note_block(note): at for at, note in enumerate(turn.extra_inputs.notes)}
        if any(note.block not in places for call in answer.calls for note in notes_of(call)):
            return None
        self._cue.played = True
        results = [chat.nodes[node].block for node in answer.nodes[1::2]]
        calls = [as_the_lesson_asks(call, turn, places) for call in answer.calls]
        return RecordedAnswer("", "", tuple(playable(calls, results)))
