"""The stack's finished rows, which the window, the stage, figures and web pages only place.

The figures of the rows above the total add up to it, and it is the length of the prompt. A block
that isn't sent has its size beside that column. The reply stands below the total, and has no size
until it is sent as a block.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from willviz.app.panes import attachment, phrases, stack
from willviz.app.panes.palette import role_of
from willviz.app.panes.rows import Row, least_missed, stack_places
from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_at_stake
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.core import amounts
from willviz.core.blocks import Role
from willviz.core.language import Later, clauses, figure, tr, tr_as, tr_count
from willviz.core.prompt import part_notes
from willviz.core.prompt.app_cut import is_an_apps
from willviz.core.prompt.prompt import Part
from willviz.core.prompt.source import DOCUMENT, OPEN, SUMMARY, Added, Section, Source, section_of
from willviz.core.reasoning import has_reasoning
from willviz.core.units import percent
from willviz.why.facts import mentions

_LONGEST = 12_000  # characters; more than a 2,048-token block holds
_LONGEST_EARLIER, _LONGEST_DROPPED, _LONGEST_UNSCORED = 220, 110, 400
_OTHER_ROLES = {
    "document": Later("document", "begins a row of the stack"),
    "passage": Later("passage", "begins a row of the stack"),
    "note": Later("note", "begins a row of the stack"),
    "summary": Later("summary", "begins a row of the stack"),
    "dropped": Later("dropped", "begins a row of the stack"),
    "reply": Later("reply", "begins a row of the stack"),
}
_NEEDED = 1000  # the weight of a row that outweighs all those that only matter


def role_words() -> list[str]:
    """Every word that can begin a row, so that their column can be made wide enough."""
    return [*map(phrases.role_name, get_args(Role)), *map(str, _OTHER_ROLES.values())]


class StackRow(NamedTuple):
    place: Row
    role: str = ""  # the word that begins it
    text: str = ""
    label: str = ""  # what it is, and why it is or isn't sent
    colour: str = "marker"  # named as in the palette
    tokens: int = 0  # its figure in the column
    unsent: int = 0  # the tokens of it that the model doesn't get
    wraps: bool = False  # its text is all to be shown, and not only a line of it
    part: Part | None = None  # if it is one block

    @property
    def figure(self) -> str:
        return figure(self.tokens) if self.tokens else ""

    @property
    def aside(self) -> str:
        """What stands outside the column."""
        if not self.unsent:
            return ""
        if self.place.dropped:
            return amounts.tokens(self.unsent)
        return tr_count("{count:,} token dropped", "{count:,} tokens dropped", self.unsent)

    @property
    def name(self) -> str:
        """What a screen reader calls it."""
        size = amounts.tokens(self.tokens) if self.tokens else ""
        return clauses(
            filter(None, [self.role or tr("folded blocks"), self.label, size, self.aside])
        )


class StackRows:
    """A row is finished when it is asked for, so a list of 50,000 pays only for those in view.

    The blocks in `in_full` are never folded or shortened.
    """

    def __init__(
        self,
        display: DisplayState,
        detailed: bool = False,
        unfolded: bool = False,
        in_full: Collection[Source] = (),
    ) -> None:
        self.display, self.detailed, self.unfolded = display, detailed, unfolded
        self.marks, self.heat_map, self._in_full = marks_at(display), heat_map_at(display), in_full
        self.places = stack_places(display, detailed, unfolded, in_full)

    def __iter__(self) -> Iterator[StackRow]:
        return map(self.row, self.places)

    def row(self, place: Row) -> StackRow:
        display = self.display
        match place.kind:
            case "block":
                return self._block(place)
            case "fold":
                return self._fold(place)
            case "cut":
                return StackRow(place, text=stack.why_dropped(display))
            case "summary_due":
                return StackRow(
                    place, _OTHER_ROLES["summary"](), stack.SUMMARY_DUE(), colour="system"
                )
            case "opening":
                part, total = display.part(OPEN), display.prompt.tokens
                label = self._attention_on(slice(total - part.tokens, total))
                return StackRow(
                    place,
                    phrases.role_name("assistant"),
                    stack.OPENING(),
                    label,
                    "assistant",
                    part.tokens,
                    part=part,
                )
            case "total":
                return StackRow(
                    place, tr_as("under a column of tokens", "total"), tokens=display.prompt.tokens
                )
        return self._reply(place)

    def inside(self, fold: Row, most: int) -> list[StackRow]:
        """The first blocks of a fold, and a fold of the rest. Together they have its size."""
        places = [Row("block", source, dropped=fold.dropped) for source in fold.folded[:most]]
        if rest := fold.folded[most:]:
            places.append(Row("fold", rest[0], rest, len(rest), fold.dropped))
        return [self._clipped(row) for row in map(self.row, places)]

    def at_most(self, count: int) -> list[StackRow]:
        """The rows, with the run that matters least made into one if there are too many."""
        rows = list(self)
        above = [row for row in rows if row.place.kind not in ("total", "answer")]
        below = rows[len(above) :]
        kept = max(0, count - len(below) - 1)
        if len(above) <= kept + 1:
            return rows
        run = least_missed([self._weight(row) for row in above], kept)
        hidden = above[run.start : run.stop]
        size = sum(row.place.blocks for row in hidden)
        merged = StackRow(
            Row("fold", hidden[0].place.source, size=size),
            text=stack.more_blocks(size),
            tokens=sum(row.tokens for row in hidden),
            unsent=sum(row.unsent for row in hidden),
        )
        if any(row.place.dropped and not row.unsent for row in hidden):
            merged = merged._replace(unsent=0)  # a part of the size would pass for all of it
        return [*above[: run.start], merged, *above[run.stop :], *below]

    def _weight(self, row: StackRow) -> int:
        source = row.place.source
        if source in self._in_full or source >= len(self.display.history) - 1:
            return _NEEDED
        is_note = row.part is not None and row.part.block.kind == "memory"
        retrieved = is_note or (row.part is not None and section_of(source) == Section.PASSAGE)
        return int(row.place.dropped or retrieved or bool(mentions(row.text, self.fact)))

    @cached_property
    def fact(self) -> str:
        return fact_at_stake(self.display)

    def _sized(self, row: StackRow, sources: Sequence[Source]) -> StackRow:
        display = self.display
        if not row.place.dropped:
            return row._replace(tokens=display.tokens_of(sources))
        # A call records only what it was sent, and another model's tokens are another unit.
        same_model = display.call is None or display.own_call is not None
        ends = (sources[0], sources[-1]) if isinstance(sources, range) else sources
        if same_model and all(display.part(source).ids for source in ends):
            return row._replace(unsent=display.tokens_of(sources))
        uncounted = tr_as("its tokens", "not counted") if display.counted else ""
        return row._replace(label=_joined(row.label, uncounted))

    def _fold(self, place: Row) -> StackRow:
        if place.dropped:
            text = stack.dropped_words(self.display, place, self.fact)
            by_app = stack.dropped_by_app(self.display, place.folded)
            row = StackRow(place, _OTHER_ROLES["dropped"](), text, by_app.aside if by_app else "")
        else:
            copies = phrases.copies_in(self.display, place.folded)
            row = StackRow(place, text=_joined(stack.fold_words(place), copies))
        return self._sized(row, place.folded)

    def _block(self, place: Row) -> StackRow:
        display, source = self.display, place.source
        part = display.part(source)
        block, most = part.block, _LONGEST
        wraps = source in (display.selected, self.marks.cause, SUMMARY)
        other_role = _other_role(source, part)
        hidden = bool(other_role) or block.kind == "tool_call"
        unseen = hidden and not place.dropped  # by the chat's reader
        if source in self._in_full:
            most = 2 * len(part.body)  # no character takes more room than two letters
        elif self.detailed:
            stands_out = self.unfolded or source in self.heat_map.darkest
            if not (wraps or stands_out or source >= display.newest):
                most = _LONGEST_DROPPED if place.dropped else _LONGEST_EARLIER
        elif unseen and not wraps:
            most = _LONGEST_EARLIER
        row = StackRow(
            place,
            other_role() if other_role and not self.detailed else phrases.role_name(block.role),
            phrases.excerpt(part.body, most, self.marks.fact),
            self._label(place, part),
            role_of(block),
            wraps=wraps or (unseen and source != DOCUMENT) or self.detailed,
            part=part,
        )
        return self._sized(row, [source])

    def _clipped(self, row: StackRow) -> StackRow:
        return row._replace(text=phrases.excerpt(row.text, _LONGEST_DROPPED, self.marks.fact))

    def _label(self, place: Row, part: Part) -> str:
        labels = self._kinds(place, part)
        if effect := self.heat_map.notes.get(place.source):
            labels = [*labels[:1], effect]
        else:
            labels += [part_notes.in_words(part.note), self._fate(place, part)]
        return _joined(*labels)

    def _kinds(self, place: Row, part: Part) -> list[str]:
        display, source = self.display, place.source
        if display.main:
            return []
        if display.turn is None and source == len(display.history) - 1:
            return [tr("your next message")]
        extra, attached = display.prompt.extra.get(source), display.prompt.attachment
        if source == DOCUMENT and not self.detailed:
            return []  # the chat names it
        if extra and attached and isinstance(source, Added) and source.section == Section.PASSAGE:
            where = attachment.passage_place(source, attached)
            named = tr("passage {number_of_all}", number_of_all=where) if self.detailed else where
            return [named, phrases.score(extra.score or 0)]
        if extra and part.block.kind == "memory":
            by = phrases.by_author(extra.author) if extra.author else tr_as("of a turn", "recalled")
            if extra.author and not display.recorded:  # a recording's page outlasts “just now”
                by = clauses([by, phrases.age(extra.created)])
            return [by] if extra.score is None else [by, phrases.score(extra.score)]
        if is_an_apps(source):
            if part.block.origin == "summary":
                return [tr("your app's summary")]
            return ["" if place.dropped else tr("from your app")]
        unsaid = part.block.origin == "filler" and not self.detailed
        kind = "" if unsaid else phrases.block_label(part.block)
        reasoned = isinstance(source, int) and has_reasoning(display.history[source].text)
        if reasoned and not place.dropped:
            return [
                kind,
                tr("reasoning kept") if has_reasoning(part.body) else tr("reasoning dropped"),
            ]
        return [kind]

    def _fate(self, place: Row, part: Part) -> str:
        prompt = self.display.prompt
        mark, added = prompt.mark.get(place.source), place.source in prompt.extra
        if place.dropped and (by_app := stack.dropped_by_app(self.display, [place.source])):
            return by_app.label
        if place.dropped:
            return phrases.MARKS[mark]() if mark == "left_out" else tr_as("of a block", "dropped")
        if mark:
            return phrases.MARKS["pinned"]()
        always = self.detailed and part.block.role == "system" and not added
        return tr_as("of a block", "always kept") if always else ""

    def _reply(self, place: Row) -> StackRow:
        display, answer, label = self.display, self.display.answer, ""
        if answer and not answer.call:
            text = phrases.shortened(answer.block.text, _LONGEST_UNSCORED)
            label = phrases.not_generated(answer.block)
        elif display.call and display.steps:
            text = display.call.text_at(display.written)
            label = tr_count(
                "{count:,} token written", "{count:,} tokens written", len(display.steps)
            )
        elif display.turn is not None and (display.call or display.too_long):
            text = phrases.activity(display)
        else:
            text = stack.UNWRITTEN()
        share = self._attention_on(slice(display.prompt.tokens, None))
        label = _joined(share, label if self.detailed else "")
        return StackRow(place, _OTHER_ROLES["reply"](), text, label, "assistant", wraps=True)

    def _attention_on(self, positions: slice) -> str:
        """The open block and the reply have one source, but each has its own row and share."""
        shares = self.heat_map.shares[positions]
        return tr("{percent} of attention", percent=percent(sum(shares))) if shares else ""


def _other_role(source: Source, part: Part) -> Later | None:
    """What the simple stack calls a block that the app added, in place of its role."""
    if source == DOCUMENT:
        return _OTHER_ROLES["document"]
    if section_of(source) == Section.PASSAGE:
        return _OTHER_ROLES["passage"]
    return _OTHER_ROLES["note"] if part.block.kind == "memory" else None


def _joined(*labels: str) -> str:
    return " · ".join(filter(None, labels))
