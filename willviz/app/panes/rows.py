"""Which rows the chat and the stack show. Long runs fold, so that the cut stays in sight."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby, islice, pairwise, repeat
from typing import Literal, NamedTuple, TypeVar

from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_at_stake
from willviz.app.why.fact_positions import blocks_with
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.core.caching import cached_on_first
from willviz.core.conversation.chat import Chat
from willviz.core.prompt.source import OPEN, SUMMARY, SYSTEM, TEMPLATE, Section, Source, section_of
from willviz.why.facts import mentions

Look = TypeVar("Look")

_MOST_UNFOLDED_BLOCKS = 8
_MOST_UNFOLDED_COPIES = 4
_MOST_UNFOLDED_TURNS = _MOST_UNFOLDED_NOTES = 3


class Row(NamedTuple):
    """A place in the chat or the stack, and the blocks that it stands for."""

    kind: Literal[
        "block", "fold", "cut", "answer", "later", "welcome", "summary_due", "opening", "total"
    ]
    source: Source = 0  # of the block, or of the first one folded
    folded: Sequence[Source] = ()  # every source in a fold
    size: int = 0  # turns or blocks in a fold
    dropped: bool = False

    @property
    def is_block(self) -> bool:
        """Whether `source` names a block that can be selected."""
        return self.kind in ("block", "fold", "answer")

    @property
    def blocks(self) -> int:
        """How many of a prompt's blocks it stands for, in the stack."""
        return self.size if self.kind == "fold" else int(self.kind in ("block", "opening"))


def least_missed(weights: Sequence[int], kept: int) -> range:
    """The lightest run of rows to hide so that `kept` are left. It spares the last if it can."""
    length = len(weights) - kept

    def loss(start: int) -> tuple[bool, int, int]:
        return start == kept, sum(weights[start : start + length]), abs(start - kept // 3)

    start = min(range(kept + 1), key=loss)
    return range(start, start + length)


def _cut_at(display: DisplayState) -> int | None:
    """The first source after the last that the budget, or having no history, left out."""
    mark = display.prompt.mark
    return next((s + 1 for s in reversed(display.dropped) if mark.get(s) != "left_out"), None)


def _copies(display: DisplayState) -> list[Source]:
    """The first few blocks with the fact at stake, and the one that the reply rests on."""
    marks = marks_at(display)
    fact, cause = (
        fact_at_stake(display),
        [] if marks.cause is None or display.main else [marks.cause],
    )
    extras = (e.source for e in display.prompt.extras if mentions(e.block.text, fact))
    every = () if display.main else blocks_with(display.chat, fact)
    said = [source for source in every[:_MOST_UNFOLDED_COPIES] if source < len(display.history)]
    return [*islice(extras, _MOST_UNFOLDED_COPIES), *said, *cause]


def _with_cut(rows: list[Row], cut: int | None) -> list[Row]:
    if cut is not None:
        at = next((i for i, row in enumerate(rows) if row.source >= cut), len(rows))
        rows.insert(at, Row("cut"))
    return rows


def _runs(
    count: int, changes: Iterable[int], look: Callable[[int], Look]
) -> Iterator[tuple[Look, range]]:
    """Groups range(count) by `look`, which can differ from its neighbours only at `changes`."""
    edges = {edge for change in changes for edge in (change, change + 1) if 0 < edge < count}
    stretches = pairwise(sorted({0, *edges, count}))
    for same, group in groupby(stretches, lambda stretch: look(stretch[0])):
        run = list(group)
        yield same, range(run[0][0], run[-1][1])


@cached_on_first
def _filler_edges(chat: Chat) -> list[int]:
    filler = [chat.history[start].origin == "filler" for start in chat.landmarks.starts]
    return [index for index, (a, b) in enumerate(pairwise(filler)) if a != b]


@cache
def _sent_rows(bits: int) -> list[Row]:
    """The rows of the first 2 ** bits blocks. A whole chat needs thousands, at every turn."""
    kind, _, *rest = Row("block")
    fields = zip(repeat(kind), range(2**bits), *map(repeat, rest))
    return list(map(partial(tuple.__new__, Row), fields))  # a quarter of the time of Row(...)


def _ends(runs: Iterable[range]) -> list[int]:
    return [source for run in runs if run for source in (run[0], run[-1])]


def _exchanges_of(sources: Iterable[Source], starts: Sequence[int]) -> set[int]:
    return {bisect_right(starts, s) - 1 for s in sources if isinstance(s, int)} - {-1}


def chat_rows(display: DisplayState, unfolded: bool) -> list[Row]:
    chat, selected = display.chat, display.selected
    sent: Container[Source] = (
        display.prompt.parts if display.dropped else range(len(display.history))
    )
    if not chat.nodes:
        return [Row("welcome")]
    end, starts = len(display.history) - (display.turn is None), chat.landmarks.starts
    if display.exchange:
        starts = starts[: bisect_right(starts, display.exchange.start)]
    runs = display.sent_runs
    unsent = len(starts) - sum(
        bisect_left(starts, r.stop) - bisect_left(starts, r.start) for r in runs
    )
    singled_out = [*display.prompt.mark, *([] if selected is None else [selected])]
    singled_out += _copies(display)
    shown = {0, len(starts) - 1, *_exchanges_of(singled_out, starts)}

    def look(index: int) -> tuple[bool, bool]:
        """Whether an exchange is folded, and whether it was dropped."""
        dropped = starts[index] not in sent
        if unfolded or index in shown:
            return False, dropped
        many = display.comparing or (dropped and unsent > _MOST_UNFOLDED_TURNS)
        return many or chat.history[starts[index]].origin == "filler", dropped

    rows = [Row("block", s, dropped=s not in sent) for s in range(starts[0] if starts else end)]
    changes = (*shown, *_exchanges_of(_ends(runs), starts), *_filler_edges(chat))
    for (folded, dropped), run in _runs(len(starts), changes, look):
        start, stop = starts[run.start], starts[run.stop] if run.stop < len(starts) else end
        if folded:
            rows.append(Row("fold", start, range(start, stop), len(run), dropped))
        elif not display.dropped:
            rows += _sent_rows(len(chat.path).bit_length())[start:stop]
        else:
            rows += [Row("block", s, dropped=s not in sent) for s in range(start, stop)]
    rows = _with_cut(rows, _cut_at(display))
    if display.turn is not None:
        rows.append(Row("answer", OPEN))
        if later := len(chat.turns) - 1 - display.turn:
            rows.append(Row("later", size=later))
    return rows


def stack_places(
    display: DisplayState, detailed: bool, unfolded: bool, in_full: Collection[Source]
) -> list[Row]:
    """In the simple stack a run of dropped blocks is one row, whatever it holds."""
    prompt, history, simple = display.prompt, display.history, not detailed
    sent = prompt.parts
    extras = sorted({*prompt.extra, *(source for source in (TEMPLATE, SYSTEM) if source in sent)})
    notes = sum(section_of(source) == Section.NOTE for source in extras)
    cut = _cut_at(display)
    # The oldest block matters most: it is the one that a reader hopes the model still has.
    singled_out = {display.selected, *prompt.mark, *heat_map_at(display).darkest, *in_full}
    shown = {0, cut, *_copies(display), *singled_out}
    after_filler = history[max(0, display.newest - 1)].origin == "filler" if history else False
    recent = display.newest - (0 if display.dropped or extras[1:] or after_filler else 2)
    few = len(history) + len(extras) <= _MOST_UNFOLDED_BLOCKS

    def look(source: Source) -> tuple[str, bool]:
        """What a block is folded with, if anything, and whether it was dropped."""
        gone = simple and isinstance(source, int) and source not in sent
        if gone and not unfolded and source not in singled_out:
            fold = "dropped"
        elif unfolded or source in shown:
            fold = ""
        elif isinstance(source, int):
            fold = "" if few or source >= recent or history[source].role == "system" else "history"
        elif source in prompt.dropped_by_app:
            fold = source.section.name  # an app may change its system prompt at every request
        elif source.section == Section.EXAMPLE:
            fold = "examples"
        else:
            fold = (
                "notes"
                if section_of(source) == Section.NOTE and notes > _MOST_UNFOLDED_NOTES
                else ""
            )
        return fold, source not in sent

    rows: list[Row] = []
    ends = _ends(prompt.runs)
    systems = () if display.main else display.chat.landmarks.systems
    changes = (source for source in (*shown, *ends, *systems, recent) if isinstance(source, int))
    of_extras = ((same, list(group)) for same, group in groupby(extras, look))
    runs: list[tuple[tuple[str, bool], Sequence[Source]]] = [
        *of_extras,
        *_runs(len(history), changes, look),
    ]
    for (fold, dropped), run in runs:
        if fold and (len(run) > 1 or fold == "dropped"):
            rows.append(Row("fold", run[0], run, len(run), dropped))
        else:
            rows += [Row("block", source, dropped=dropped) for source in run]
    if prompt.summary_due:
        rows.insert(sum(row.source < SUMMARY for row in rows), Row("summary_due", SUMMARY))
    rows = _with_cut(rows, None if simple else cut)
    if display.counted:
        rows += [Row("opening", OPEN), Row("total", OPEN)]
    return [*rows, Row("answer", OPEN)]
