"""Which rows the chat and the stack show. Long runs fold, so that the cut stays in sight."""

from itertools import groupby
from typing import Literal, NamedTuple

from willviz.app.moment import Moment
from willviz.core.prompt import OPEN

_MOST_UNFOLDED_BLOCKS = 8
_MOST_UNFOLDED_TURNS = 3


class Row(NamedTuple):
    kind: Literal["block", "fold", "cut", "answer", "later", "welcome"]
    source: int = 0  # of the block, or of the first one folded
    stop: int = 0  # where a fold ends
    size: int = 0  # turns or blocks in a fold
    dropped: bool = False


def chat_rows(moment: Moment, unfolded: bool) -> list[Row]:
    chat, sent = moment.chat, moment.prompt.parts
    if not chat.nodes:
        return [Row("welcome")]
    turns = chat.turns if moment.turn is None else chat.turns[: moment.turn + 1]
    end = len(moment.history) - (moment.turn is None)
    first_sent = next((i for i, turn in enumerate(turns) if turn.start in sent), len(turns))
    comparing = moment.state.cursor.trying or (moment.call and moment.call.cause == "what_if")
    selected, history = moment.selected, chat.history

    def folds(index: int) -> bool:
        turn = turns[index]
        if unfolded or index in (0, len(turns) - 1):
            return False
        if selected is not None and turn.start <= selected < turn.stop:
            return False
        if history[turn.start].origin == "filler":
            return True
        if index < first_sent:
            return first_sent > _MOST_UNFOLDED_TURNS
        return bool(comparing) and len(turns) - first_sent > _MOST_UNFOLDED_TURNS

    rows = [Row("block", source) for source in range(turns[0].start if turns else end)]
    for dropped, part in ((True, range(first_sent)), (False, range(first_sent, len(turns)))):
        for folded, group in groupby(part, folds):
            run = list(group)
            start, stop = turns[run[0]].start, min(end, turns[run[-1]].stop)
            if folded:
                rows.append(Row("fold", start, stop, len(run), dropped))
            else:
                rows += [Row("block", i, dropped=i not in sent) for i in range(start, stop)]
        if dropped and first_sent:
            rows.append(Row("cut"))
    if moment.turn is not None:
        rows.append(Row("answer", OPEN))
        if later := len(chat.turns) - 1 - moment.turn:
            rows.append(Row("later", size=later))
    return rows


def stack_rows(moment: Moment, unfolded: bool) -> list[Row]:
    sent = [source for source, _ in moment.prompt.stack[:-1]]
    dropped = moment.dropped
    top = next((i for i, s in enumerate(sent) if s > (dropped[-1] if dropped else -1)), len(sent))
    unfolded = unfolded or len(sent) + len(dropped) <= _MOST_UNFOLDED_BLOCKS
    selected, newest = moment.selected, moment.newest

    def run(sources: list[int], is_dropped: bool) -> list[Row]:
        # The oldest block matters most: it is the one that a reader hopes the model still has.
        first = next((s for s in sources if s >= 0), None)
        recent = newest if dropped else newest - 2
        rows: list[Row] = []
        for shown, group in groupby(
            sources, lambda s: unfolded or s < 0 or s >= recent or s in (first, selected)
        ):
            members = list(group)
            if shown or len(members) == 1:
                rows += [Row("block", source, dropped=is_dropped) for source in members]
            else:
                rows.append(Row("fold", members[0], members[-1] + 1, len(members), is_dropped))
        return rows

    rows = [Row("block", source) for source in sent[:top]]
    if dropped:
        rows += [*run(dropped, True), Row("cut")]
    return [*rows, *run(sent[top:], False), Row("answer", OPEN)]
