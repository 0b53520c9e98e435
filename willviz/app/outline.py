"""Which rows the chat and the stack show. Long runs fold, so that the cut stays in sight."""

from bisect import bisect_right
from itertools import groupby, islice
from typing import Literal, NamedTuple

from willviz.app.moment import Moment
from willviz.app.shading import shading_at
from willviz.app.sightings import blocks_with
from willviz.core.facts import mentions
from willviz.core.prompt import EXAMPLES, NOTES, OPEN, SUMMARY

_MOST_UNFOLDED_BLOCKS = 8
_MOST_UNFOLDED_COPIES = 4
_MOST_UNFOLDED_TURNS = _MOST_UNFOLDED_NOTES = 3


class Row(NamedTuple):
    kind: Literal["block", "fold", "cut", "answer", "later", "welcome", "summary_due"]
    source: int = 0  # of the block, or of the first one folded
    stop: int = 0  # where a fold ends
    size: int = 0  # turns or blocks in a fold
    dropped: bool = False


def _cut_at(moment: Moment) -> int | None:
    """The first source after the last that the budget, or having no history, left out."""
    mark = moment.prompt.mark
    return next((s + 1 for s in reversed(moment.dropped) if mark.get(s) != "left_out"), None)


def _copies(moment: Moment) -> list[int]:
    """The first few blocks with the watched fact. A fold says if it hides more."""
    fact = moment.state.inquiry.fact
    extras = (e.source for e in moment.prompt.extras if mentions(e.block.text, fact))
    every = () if moment.main else blocks_with(moment.chat, fact)
    said = [source for source in every[:_MOST_UNFOLDED_COPIES] if source < len(moment.history)]
    return [*islice(extras, _MOST_UNFOLDED_COPIES), *said]


def _with_cut(rows: list[Row], cut: int | None) -> list[Row]:
    if cut is not None:
        at = next((i for i, row in enumerate(rows) if row.source >= cut), len(rows))
        rows.insert(at, Row("cut"))
    return rows


def chat_rows(moment: Moment, unfolded: bool) -> list[Row]:
    chat, sent, selected = moment.chat, moment.prompt.parts, moment.selected
    if not chat.nodes:
        return [Row("welcome")]
    turns = chat.turns if moment.turn is None else chat.turns[: moment.turn + 1]
    end = len(moment.history) - (moment.turn is None)
    starts = [turn.start for turn in turns if turn.first == turn.start]
    exchanges = list(map(range, starts, [*starts[1:], end]))
    unsent = sum(start not in sent for start in starts)
    singled_out = [*moment.prompt.mark, *([] if selected is None else [selected])]
    singled_out += _copies(moment)
    shown = {0, len(starts) - 1, *(bisect_right(starts, source) - 1 for source in singled_out)}

    def look(index: int) -> tuple[bool, bool]:
        """Whether an exchange is folded, and whether it was dropped."""
        dropped = starts[index] not in sent
        if unfolded or index in shown:
            return False, dropped
        many = moment.comparing or (dropped and unsent > _MOST_UNFOLDED_TURNS)
        return many or chat.history[starts[index]].origin == "filler", dropped

    rows = [Row("block", s, dropped=s not in sent) for s in range(starts[0] if starts else end)]
    for (folded, dropped), group in groupby(range(len(starts)), look):
        run = list(group)
        start, stop = exchanges[run[0]].start, exchanges[run[-1]].stop
        if folded:
            rows.append(Row("fold", start, stop, len(run), dropped))
        else:
            rows += [Row("block", s, dropped=s not in sent) for s in range(start, stop)]
    rows = _with_cut(rows, _cut_at(moment))
    if moment.turn is not None:
        rows.append(Row("answer", OPEN))
        if later := len(chat.turns) - 1 - moment.turn:
            rows.append(Row("later", size=later))
    return rows


def stack_rows(moment: Moment, unfolded: bool) -> list[Row]:
    prompt, history = moment.prompt, moment.history
    sent = prompt.parts
    extras = sorted(s for s in {*sent, *prompt.extra} if s < 0)
    notes = sum(NOTES <= source < SUMMARY for source in extras)
    cut = _cut_at(moment)
    # The oldest block matters most: it is the one that a reader hopes the model still has.
    shown = {0, cut, moment.selected, *prompt.mark, *_copies(moment), *shading_at(moment).darkest}
    recent = moment.newest - (0 if moment.dropped or extras[1:] else 2)
    few = len(history) + len(extras) <= _MOST_UNFOLDED_BLOCKS

    def look(source: int) -> tuple[str, bool]:
        """What a block is folded with, if anything, and whether it was dropped."""
        if unfolded or source in shown:
            fold = ""
        elif source >= 0:
            fold = "" if few or source >= recent or history[source].role == "system" else "history"
        elif source >= EXAMPLES:
            fold = "examples"
        else:
            fold = "notes" if NOTES <= source < SUMMARY and notes > _MOST_UNFOLDED_NOTES else ""
        return fold, source not in sent

    rows: list[Row] = []
    for (fold, dropped), group in groupby([*extras, *range(len(history))], look):
        run = list(group)
        if fold and len(run) > 1:
            rows.append(Row("fold", run[0], run[-1] + 1, len(run), dropped))
        else:
            rows += [Row("block", source, dropped=dropped) for source in run]
    if prompt.summary_due:
        rows.insert(sum(row.source < SUMMARY for row in rows), Row("summary_due", SUMMARY))
    return [*_with_cut(rows, cut), Row("answer", OPEN)]
