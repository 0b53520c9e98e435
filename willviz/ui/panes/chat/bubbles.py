"""Draws the chat's messages, and two answers side by side."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.conversation import Choose, Regenerate
from willviz.app.actions.navigation import GoToTurn, Select
from willviz.app.actions.why import Explain
from willviz.app.panes import chat, phrases
from willviz.app.panes.comparison import label
from willviz.app.panes.rows import Row
from willviz.app.state import Spot
from willviz.app.view.answer_check import Check, check
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.marks import marks_at
from willviz.app.why.report import is_pared_down
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.language import Later, clauses, tr, tr_as, tr_count
from willviz.core.prompt.source import OPEN, Source
from willviz.core.reasoning import without_reasoning
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.highlights import check_colour
from willviz.ui.drawing.sketch import BODY, SMALL, STRONG, Paragraph, Sketch, paragraph, width_of
from willviz.ui.panes.blocks.block_list import Commands
from willviz.ui.panes.blocks.translation import draw_translation
from willviz.ui.panes.chat.markdown import Passage
from willviz.ui.panes.chat.message_text import MessageText
from willviz.ui.panes.pane import PaneContext
from willviz.why.facts import mentions

Offer = Callable[[Commands], None]  # shows them as a menu
Read = Callable[[str], Sequence[Passage]]  # a reply's Markdown
_WHY, _WHY_TIP = Later("Why?"), Later("Measure what this reply rests on")
_EDIT, _FILLER = Later("Edit", "command on a block"), Later("filler", "kind of block")
_DROPPED = Later("dropped", "of a block")
_PAD_X, _PAD_Y, _GAP = 12, 7, 6
_LINK_LINE = 21  # the height of a line of links
_MARGIN = 52  # that a bubble leaves on the other speaker's side, at least


def _stacked(parts: Sequence[str], width: float) -> Iterator[tuple[float, Paragraph]]:
    """Yields each part under the one before, with its top."""
    top = 0.0
    for part in filter(None, parts):
        yield top, (lines := paragraph(part, SMALL, width))
        top += lines.height


class Bubbles:
    def __init__(
        self, display: DisplayState, context: PaneContext, unfolded: bool, read: Read, offer: Offer
    ) -> None:
        self._offer, self._pared = offer, is_pared_down(display)
        self._display, self._dispatch = display, context.dispatch
        self._edit, self._start = context.edits.block, context.edits.start_reply
        self._unfolded, self._colours = unfolded, theme.current()
        self._marks, self._read = marks_at(display), read
        self._fact, self._heat_map = self._marks.fact, heat_map_at(display)
        asides = (width_of(each(), SMALL) for each in (_WHY, _EDIT, _FILLER))
        self._margin = max(_MARGIN, round(max(asides)) + 10)

    def basis(self, row: Row) -> object:
        """All that `message` reads."""
        display = self._display
        view = (self._colours, self._unfolded, display.comparing, display.state.details)
        marks = (self._marks, self._heat_map, display.prompt.mark.get(row.source))
        said = (display.chat, display.state.translations)
        return said, view, self._pared, marks, display.selected == row.source

    def message(self, row: Row, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        assert isinstance(row.source, int)
        block, node = display.history[row.source], display.chat.path[row.source]
        if phrases.hidden_as(block):
            return self._hidden(sketch, row, block, node)
        brief = (row.dropped or display.comparing) and not self._unfolded
        most = chat.LONGEST_BRIEF if brief else chat.LONGEST
        marked = self._marks.sentence if row.source == self._marks.cause and not brief else ""
        text = phrases.excerpt(without_reasoning(block).text, most, marked or self._fact)
        rect = self._bubble(sketch, block, text, row.source, row.dropped)
        mine = block.role == "user"
        mark = chat.mark_words(display, row.source)
        sketch.name = clauses(
            filter(
                None, [phrases.role_name(block.role), mark or (_DROPPED() if row.dropped else "")]
            )
        )
        sketch.value = without_reasoning(block).text
        meaning = chat.under_excerpt(text, chat.translated(display, block))
        self._translate(sketch, phrases.shortened(meaning, most), mine)
        if mark or block.origin == "filler":
            x, y = rect.left() - 6 if mine else rect.right() + 6, rect.bottom() - 23
            muted = self._colours.muted
            room = rect.left() - 6 if mine else width - x
            left_out = display.prompt.mark.get(row.source) == "left_out"
            wordings = (mark, _DROPPED() if left_out else "")
            aside = next((t for t in wordings if width_of(t, SMALL) <= room), "")
            sketch.text(
                x, y, aside if mark else _FILLER(), SMALL, muted, "right" if mine else "left"
            )
        elif mine and (display.state.details or display.selected == row.source):
            edit, tip = partial(self._edit, row.source), tr("Change it and ask again")
            x = rect.left() - width_of(_EDIT(), SMALL) - 9
            sketch.link(x, rect.bottom() - 23, _EDIT(), edit, tip)
        elif block.role == "assistant" and not self._pared:
            turn = bisect_left(display.chat.turns, row.source, key=lambda turn: turn.asked)
            why = partial(self._dispatch, Explain(turn))
            sketch.link(rect.right() + 6, rect.bottom() - 23, _WHY(), why, _WHY_TIP())
        if len(display.chat.siblings(node)) > 1:
            x = width - self._width_of_branches(node) - 6 if mine else 6
            self._branches(sketch, x, sketch.height - _GAP + 3, node)
            sketch.height += 18
        return sketch

    def _translate(self, sketch: Sketch, words: str, mine: bool) -> None:
        area = QRectF(_PAD_X, sketch.height - _GAP, sketch.width - 2 * _PAD_X, 0)
        sketch.height += draw_translation(sketch, words, area, right=mine, brief=True)

    def later(self, turns: int, width: float) -> Sketch:
        sketch = Sketch(width, 24)
        sketch.name = tr("later turns")
        now = partial(self._dispatch, GoToTurn(len(self._display.chat.turns) - 1))
        text = tr_count(
            "{count:,} later turn: back to now", "{count:,} later turns: back to now", turns
        )
        sketch.link(6, 4, text, now)
        return sketch

    def answer(self, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        answer, sketch.name = display.answer, tr("the reply")
        if display.beside:
            self._compare(sketch, display.beside)
        elif answer:
            text, muted = chat.reply_words(self._display, answer)
            sketch.value, text = text, phrases.shortened(text, chat.LONGEST)
            found = None if display.written < len(display.steps) else check(display, answer)
            rect = self._bubble(sketch, answer.block, text, OPEN, muted, found)
            self._progress(sketch, rect, answer.call)
            self._translate(sketch, chat.translated_reply(display, answer), mine=False)
        else:
            lines = paragraph(phrases.activity(display), BODY, width - 6)
            sketch.write(6, 2, lines, self._colours.muted)
            sketch.height = max(22, lines.height + 4)
        self._footer(sketch, answer)
        if behind := display.left_behind:
            text = tr_count(
                "Back to the branch with {count:,} later turn",
                "Back to the branch with {count:,} later turns",
                behind[1],
            )
            sketch.link(_PAD_X, sketch.height, text, partial(self._dispatch, Choose(behind[0])))
            sketch.height += 20
        return sketch

    def _hidden(self, sketch: Sketch, row: Row, block: Block, node: int) -> Sketch:
        """A block that an app would send but not show."""
        colours, text = self._colours, chat.hidden_words(block)
        saved = chat.saves_a_note(block)
        face, ink = (STRONG, colours.legible(colours.system)) if saved else (SMALL, colours.muted)
        lines = paragraph(text, face, sketch.width - width_of(_EDIT(), SMALL) - 20)
        ink = colours.legible(colours.watch) if mentions(block.text, self._fact) else ink
        sketch.write(6, 1, lines, ink)
        sketch.prose.pop()  # they are the app's words, and no part of the chat
        rect = QRectF(6, 1, lines.width, lines.height)
        said = (block.text, chat.labelled(chat.translated(self._display, block)))
        tip = "\n\n".join(phrases.shortened(each, 400) for each in said if each)
        sketch.on(rect, partial(self._select, row.source), tip)
        sketch.name, sketch.value, sketch.height = text, block.text, max(22, lines.height + 5)
        if block.role == "tool" and not saved:
            tip = tr("Change the result, and see the answer follow")
            sketch.link(rect.right() + 8, 1, _EDIT(), partial(self._edit, row.source), tip)
        if len(self._display.chat.siblings(node)) > 1:
            self._branches(sketch, 6, sketch.height - 2, node)
            sketch.height += 17
        return sketch

    def _select(self, source: Source) -> None:
        self._dispatch(Select(Spot(source)))

    def _bubble(
        self,
        sketch: Sketch,
        block: Block,
        text: str,
        source: Source,
        faded: bool,
        found: Check | None = None,
    ) -> QRectF:
        colours, width, mine = self._colours, sketch.width, block.role == "user"
        room = width - self._margin - 2 * _PAD_X
        text = text.strip() or " "
        words = MessageText(
            [Passage(text)] if mine else self._read(text), room, self._marks, source
        )
        title = paragraph(chat.sign(found) + chat.finding(found), STRONG, room) if found else None
        top = _PAD_Y + (title.height + 1 if title else 0)
        inner = max(words.width, title.width if title else 0)
        size = inner + 2 * _PAD_X
        rect = QRectF(width - size if mine else 0, 0, size, top + words.height + _PAD_Y - 1)
        tone = check_colour(found) if found else colours.of(block)
        heat_map, fill = self._heat_map, colours.wash(tone, 0.05 if faded else 0.12)
        fill = highlights.block_heat(heat_map, heat_map.blocks.get(source, 0), fill)
        border = colours.ink if self._display.selected == source else tone if found else ""
        sketch.box(rect, fill, border, radius=12, weight=1.25)
        if title:
            sketch.write(rect.x() + _PAD_X, _PAD_Y, title, colours.legible(tone))
            sketch.name = clauses([sketch.name, chat.finding(found)])
        words.draw(sketch, rect.x() + _PAD_X, top, colours.muted if faded else colours.ink, inner)
        sketch.on(rect, partial(self._select, source), name=block.text)
        sketch.height = rect.height() + _GAP
        return rect

    def _progress(self, sketch: Sketch, rect: QRectF, call: Call | None) -> None:
        if call and call.reading:
            track = QRectF(rect.x() + 10, rect.bottom() - 6, rect.width() - 20, 3)
            done = QRectF(track)
            done.setWidth(track.width() * call.cache.cells / call.to_read)
            sketch.box(track, self._colours.line, radius=1.5)
            sketch.box(done, self._colours.assistant, radius=1.5)

    def _compare(self, sketch: Sketch, beside: Answer) -> None:
        """The chat goes on from the outlined one."""
        colours, mine = self._colours, self._display.answer
        pair = chat.side_by_side(mine, beside)
        width = (sketch.width - 6) / 2
        room, most = width - 2 * _PAD_X, chat.LONGEST if self._unfolded else chat.LONGEST_COMPARED
        words = [chat.reply_words(self._display, answer) for answer in pair]
        shown = [phrases.excerpt(text.strip(), most, self._fact) for text, _ in words]
        texts = [MessageText(self._read(text), room, self._marks, OPEN) for text in shown]
        checks = [check(self._display, answer) for answer in pair]
        labels = [label(self._display, *two) for two in (pair, pair[::-1])]
        titles = [
            paragraph(chat.sign(found) + title, STRONG, room)
            for found, (title, _) in zip(checks, labels, strict=True)
        ]
        below = _PAD_Y + max(title.height for title in titles)
        details = [list(_stacked(detail.split(" · "), room)) for _, detail in labels]
        top = below + max((y + t.height for each in details for y, t in each), default=0) + 3
        meanings = [0.0]
        height, said = top + max(text.height for text in texts) + _PAD_Y + 1, []
        for index, (answer, found, (title, detail)) in enumerate(
            zip(pair, checks, labels, strict=True)
        ):
            rect, tone = QRectF(index * (width + 6), 0, width, height), check_colour(found)
            sketch.box(rect, colours.wash(tone), tone if answer is mine else "", 12, 1.5)
            x, ink = rect.x() + _PAD_X, colours.legible(tone) if found else colours.ink
            sketch.write(x, _PAD_Y + 1, titles[index], ink)
            for y, lines in details[index]:
                sketch.write(x, below + 1 + y, lines, colours.muted)
            texts[index].draw(
                sketch, x, top, colours.muted if words[index][1] else colours.ink, room
            )
            self._progress(sketch, rect, answer.call if answer else None)
            meaning = phrases.shortened(chat.translated_reply(self._display, answer), most)
            meaning = chat.under_excerpt(shown[index], meaning)
            meanings.append(
                draw_translation(sketch, meaning, QRectF(x, height, room, 0), brief=True)
            )
            about = clauses(filter(None, [title, detail, chat.finding(found)]))
            said.append(f"{about}: {words[index][0]}")
            if answer is beside and beside.node is not None:
                choose = partial(self._dispatch, Choose(beside.node))
                tip = tr("{answer}. Go on from this answer instead.", answer=about)
                sketch.on(rect, choose, tip, tr("other answer"), link=True)
            else:
                sketch.on(
                    rect, None, tr("{answer}. The chat goes on from this answer.", answer=about)
                )
        sketch.name, sketch.value = tr("two answers, side by side"), "\n".join(said)
        sketch.height = height + max(meanings) + _GAP

    def _footer(self, sketch: Sketch, answer: Answer | None) -> None:
        display, x = self._display, float(_PAD_X)
        sketch.height += _LINK_LINE
        if display.state.pending or display.state.gesture == "drag":
            return

        def place(width: float) -> tuple[float, float]:
            """Begins a new line for what wouldn't fit on this one."""
            if x + width <= sketch.width:
                return x, sketch.height - _LINK_LINE
            sketch.height += _LINK_LINE
            return _PAD_X, sketch.height - _LINK_LINE

        details, node = display.state.details, answer.node if answer else None
        links: list[tuple[str, Callable[[], object], str]] = []
        if answer and not (answer.call and answer.call.stop in (None, "tool_call")):
            links += (
                [] if self._pared else [(_WHY(), partial(self._dispatch, Explain()), _WHY_TIP())]
            )
        again = partial(self._dispatch, Regenerate(display.turn))
        shown = len(links) + (not self._pared)  # in the simple view; the rest are in a menu
        links.append(
            (
                tr_as("a reply", "Regenerate") if answer else tr("Ask now"),
                again,
                tr("Ask the question again"),
            )
        )
        links.append((tr("Write its first words…"), self._start, tr("The model goes on from them")))
        siblings = display.chat.siblings(node) if node is not None else []
        if node is not None:
            links.append(
                (
                    tr_as("a reply", "Edit…"),
                    partial(self._edit, OPEN),
                    tr("Put words in the model's mouth"),
                )
            )
        if not details:
            more: Commands = [(text, click) for text, click, _ in links[shown:]]
            if node is not None and siblings[1:] and display.beside:
                following = Choose(siblings[(siblings.index(node) + 1) % len(siblings)])
                more.append((tr("Show the next answer"), partial(self._dispatch, following)))
            links[shown:] = [
                (tr_as("commands", "More ▾"), partial(self._offer, more), tr("Change this reply"))
            ]
        for text, click, tip in links:
            x = sketch.link(*place(width_of(text, SMALL)), text, click, tip)
        if answer and node is not None:
            if siblings[1:] and (details or not display.beside):
                self._branches(sketch, *place(self._width_of_branches(node)), node)
            if remark := chat.remark(answer):
                lines = paragraph(remark, SMALL, sketch.width - _PAD_X)
                sketch.write(_PAD_X, sketch.height - 2, lines, self._colours.muted)
                sketch.height += lines.height

    def _branch_in_view(self, node: int) -> str:
        siblings = self._display.chat.siblings(node)
        return tr("{number} of {total}", number=siblings.index(node) + 1, total=len(siblings))

    def _width_of_branches(self, node: int) -> float:
        return width_of(self._branch_in_view(node), SMALL) + 36

    def _branches(self, sketch: Sketch, x: float, y: float, node: int) -> None:
        siblings = self._display.chat.siblings(node)
        at = siblings.index(node)
        before, after = (Choose(siblings[(at + by) % len(siblings)]) for by in (-1, 1))
        x = sketch.link(x, y, "◂", partial(self._dispatch, before), tr("The branch before")) - 4
        x = sketch.text(x, y, self._branch_in_view(node), SMALL, self._colours.muted).right() + 6
        sketch.link(x, y, "▸", partial(self._dispatch, after), tr("The next branch"))
