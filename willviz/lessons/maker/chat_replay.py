"""Answers a lesson's questions with the very calls that the teacher's chat holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Event

from willviz.chat.call import CHUNK
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import Chat
from willviz.core.prompt.extras import note_block
from willviz.core.prompt.prompt import Extra, Part, Placed
from willviz.core.prompt.source import SYSTEM, Added, Section, Source, section_of
from willviz.core.prompt.tools import find_use
from willviz.core.request import TurnRequest
from willviz.lessons.maker.outline import TeacherAnswer
from willviz.worker.process import Deliver, Link
from willviz.worker.replay.playback import Replay
from willviz.worker.replay.recording import ModelRecording, PlayableCall, RecordedAnswer


def notes_of(call: Call) -> list[Extra]:
    """The notes that a call was offered, in the order of their store."""
    return [extra for extra in call.prompt.extras if section_of(extra.source) == Section.NOTE]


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

    def _cued(self, turn: TurnRequest) -> RecordedAnswer | None:
        chat, answer = self._cue.chat, self._cue.answer
        if answer is None or turn.history != chat.at(chat.nodes[answer.nodes[0]].parent).history:
            return None
        places = {note_block(note): at for at, note in enumerate(turn.extra_inputs.notes)}
        if any(note.block not in places for call in answer.calls for note in notes_of(call)):
            return None
        self._cue.played = True
        results = [chat.nodes[node].block for node in answer.nodes[1::2]]
        calls = [_as_the_lesson_asks(call, turn, places) for call in answer.calls]
        return RecordedAnswer("", "", tuple(_recorded(calls, results)))


def _as_the_lesson_asks(call: Call, turn: TurnRequest, places: Mapping[Block, int]) -> Call:
    """The same tokens, with the lesson's own system block, and its own numbers for the notes."""
    moved: dict[Source, Source] = {
        note.source: Added(Section.NOTE, places[note.block]) for note in notes_of(call)
    }
    system = turn.settings.system
    stack = tuple(
        Placed(moved.get(s, s), replace(part, block=system) if system and s == SYSTEM else part)
        for s, part in call.prompt.stack
    )
    extras = tuple(e._replace(source=moved.get(e.source, e.source)) for e in call.prompt.extras)
    return replace(call, prompt=replace(call.prompt, stack=stack, extras=extras))


def _recorded(calls: Sequence[Call], results: Sequence[Block]) -> Iterator[PlayableCall]:
    def reads(call: Call) -> tuple[int, ...]:
        return (*range(CHUNK, call.cache.computed, CHUNK), call.cache.computed)

    for call, result in zip(calls, [*results, None], strict=True):
        yield from (PlayableCall(summary, reads(summary)) for summary in call.before)
        saving = call.tool == "remember" and find_use(call.reply)
        yield PlayableCall(call, reads(call), (saving[1],) if saving else (), result)
