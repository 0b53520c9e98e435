"""Draws the chat's messages, and two answers side by side."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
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
from willviz.core.prompt.source import OPEN, Source
from willviz.core.reasoning import without_reasoning
from willviz.core.units import plural
from willviz.ui.drawing import highlights, theme
from willviz.ui.drawing.highlights import check_colour
from willviz.ui.drawing.sketch import BODY, SMALL, STRONG, Sketch, elide, paragraph, width_of
from willviz.ui.panes.blocks.block_list import Commands
from willviz.ui.panes.chat.markdown import Passage
from willviz.ui.panes.chat.message_text import MessageText
from willviz.ui.panes.pane import PaneContext
from willviz.why.facts import mentions

Offer = Callable[[Commands], None]  # shows them as a menu
Read = Callable[[str], Sequence[Passage]]  # a reply's Markdown
_WHY = "Measure what this reply rests on"
_PAD_X, _PAD_Y, _GAP = 12, 7, 6
_LINK_LINE, _BRANCHES = 21, 72  # the height of a line of links, and the width of “◂ 1 of 2 ▸”
_DETAIL_LINE = 16
_MARGIN = 52  # that a bubble leaves on the other speaker's side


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

    def basis(self, row: Row) -> object:
        """All that `message` reads."""
        display = self._display
        view = (self._colours, self._unfolded, display.comparing, display.state.details)
        marks = (self._marks, self._heat_map, display.prompt.mark.get(row.source))
        return display.chat, view, self._pared, marks, display.selected == row.source

    def message(self, row: Row, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        assert isinstance(row.source, int)
        block, node = display.history[row.source], display.chat.path[row.source]
        if phrases.hidden_as(block):
            return self._hidden(sketch, row, block, node)
        brief = (row.dropped or display.comparing) and not self._unfolded
        most = chat.LONGEST_BRIEF if brief else chat.LONGEST
        text = phrases.excerpt(without_reasoning(block).text, most, self._fact)
        rect = self._bubble(sketch, block, text, row.source, row.dropped)
        mine = block.role == "user"
        mark = chat.mark_words(display, row.source)
        sketch.name = ", ".join(
            filter(None, [block.role, mark or ("dropped" if row.dropped else "")])
        )
        sketch.value = without_reasoning(block).text
        if mark or block.origin == "filler":
            x, y = rect.left() - 6 if mine else rect.right() + 6, rect.bottom() - 23
            muted = self._colours.muted
            room = rect.left() - 6 if mine else width - x
            aside = next(
                (t for t in (mark, mark.partition(" ")[0]) if width_of(t, SMALL) <= room), ""
            )
            sketch.text(
                x, y, aside if mark else "filler", SMALL, muted, "right" if mine else "left"
            )
        elif mine and (display.state.details or display.selected == row.source):
            edit, tip = partial(self._edit, row.source), "Change it and ask again"
            sketch.link(rect.left() - 32, rect.bottom() - 23, "Edit", edit, tip)
        elif block.role == "assistant" and not self._pared:
            turn = bisect_left(display.chat.turns, row.source, key=lambda turn: turn.asked)
            why = partial(self._dispatch, Explain(turn))
            sketch.link(rect.right() + 6, rect.bottom() - 23, "Why?", why, _WHY)
        if len(display.chat.siblings(node)) > 1:
            self._branches(sketch, width - 78 if mine else 6, rect.bottom() + 3, node)
            sketch.height += 18
        return sketch

    def later(self, turns: int, width: float) -> Sketch:
        sketch = Sketch(width, 24)
        sketch.name = "later turns"
        now = partial(self._dispatch, GoToTurn(len(self._display.chat.turns) - 1))
        sketch.link(6, 4, f"{plural(turns, 'later turn')}: back to now", now)
        return sketch

    def answer(self, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        answer, sketch.name = display.answer, "the reply"
        if display.beside:
            self._compare(sketch, display.beside)
        elif answer:
            text, muted = chat.reply_words(self._display, answer)
            sketch.value, text = text, phrases.shortened(text, chat.LONGEST)
            found = None if display.written < len(display.steps) else check(display, answer)
            rect = self._bubble(sketch, answer.block, text, OPEN, muted, found)
            self._progress(sketch, rect, answer.call)
        else:
            sketch.text(6, 2, phrases.activity(display), BODY, self._colours.muted)
            sketch.height = 22
        self._footer(sketch, answer)
        if behind := display.left_behind:
            text = f"Back to the branch with {plural(behind[1], 'later turn')}"
            sketch.link(_PAD_X, sketch.height, text, partial(self._dispatch, Choose(behind[0])))
            sketch.height += 20
        return sketch

    def _hidden(self, sketch: Sketch, row: Row, block: Block, node: int) -> Sketch:
        """A block that an app would send but not show."""
        colours, text = self._colours, chat.hidden_words(block)
        saved = chat.saves_a_note(block)
        face, ink = (STRONG, colours.legible(colours.system)) if saved else (SMALL, colours.muted)
        text = text if saved else elide(text, SMALL, sketch.width - 44)
        ink = colours.legible(colours.watch) if mentions(block.text, self._fact) else ink
        rect = sketch.text(6, 1, text, face, ink)
        sketch.on(rect, partial(self._select, row.source), phrases.shortened(block.text, 400))
        sketch.name, sketch.value, sketch.height = text, block.text, 22
        if block.role == "tool" and not saved:
            tip = "Change the result, and see the answer follow"
            sketch.link(rect.right() + 8, 1, "Edit", partial(self._edit, row.source), tip)
        if len(self._display.chat.siblings(node)) > 1:
            self._branches(sketch, 6, 20, node)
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
        room = width - _MARGIN - 2 * _PAD_X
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
            sketch.name += f", {chat.finding(found)}"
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
        shown = (phrases.excerpt(text.strip(), most, self._fact) for text, _ in words)
        texts = [MessageText(self._read(text), room, self._marks, OPEN) for text in shown]
        checks = [check(self._display, answer) for answer in pair]
        labels = [label(self._display, *two) for two in (pair, pair[::-1])]
        titles = [
            paragraph(chat.sign(found) + title, STRONG, room)
            for found, (title, _) in zip(checks, labels, strict=True)
        ]
        below = _PAD_Y + max(title.height for title in titles)
        details = [[part for part in detail.split(" · ") if part] for _, detail in labels]
        top = below + _DETAIL_LINE * max(map(len, details)) + 3
        height, said = top + max(text.height for text in texts) + _PAD_Y + 1, []
        for index, (answer, found, (title, detail)) in enumerate(
            zip(pair, checks, labels, strict=True)
        ):
            rect, tone = QRectF(index * (width + 6), 0, width, height), check_colour(found)
            sketch.box(rect, colours.wash(tone), tone if answer is mine else "", 12, 1.5)
            x, ink = rect.x() + _PAD_X, colours.legible(tone) if found else colours.ink
            sketch.write(x, _PAD_Y + 1, titles[index], ink)
            for line, part in enumerate(details[index]):
                y = below + 1 + line * _DETAIL_LINE
                sketch.text(x, y, elide(part, SMALL, room), SMALL, colours.muted)
            texts[index].draw(
                sketch, x, top, colours.muted if words[index][1] else colours.ink, room
            )
            self._progress(sketch, rect, answer.call if answer else None)
            about = ", ".join(filter(None, [title, detail, chat.finding(found)]))
            said.append(f"{about}: {words[index][0]}")
            if answer is beside and beside.node is not None:
                choose = partial(self._dispatch, Choose(beside.node))
                tip = f"{about}. Go on from this answer instead."
                sketch.on(rect, choose, tip, "other answer", link=True)
            else:
                sketch.on(rect, None, f"{about}. The chat goes on from this answer.")
        sketch.name, sketch.value = "two answers, side by side", "\n".join(said)
        sketch.height = height + _GAP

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
            links += [] if self._pared else [("Why?", partial(self._dispatch, Explain()), _WHY)]
        again = partial(self._dispatch, Regenerate(display.turn))
        shown = len(links) + (not self._pared)  # in the simple view; the rest are in a menu
        links.append(("Regenerate" if answer else "Ask now", again, "Ask the question again"))
        links.append(("Write its first words…", self._start, "The model goes on from them"))
        siblings = display.chat.siblings(node) if node is not None else []
        if node is not None:
            links.append(("Edit…", partial(self._edit, OPEN), "Put words in the model's mouth"))
        if not details:
            more: Commands = [(text, click) for text, click, _ in links[shown:]]
            if node is not None and siblings[1:] and display.beside:
                following = Choose(siblings[(siblings.index(node) + 1) % len(siblings)])
                more.append(("Show the next answer", partial(self._dispatch, following)))
            links[shown:] = [("More ▾", partial(self._offer, more), "Change this reply")]
        for text, click, tip in links:
            x = sketch.link(*place(width_of(text, SMALL)), text, click, tip)
        if answer and node is not None:
            if siblings[1:] and (details or not display.beside):
                self._branches(sketch, *place(_BRANCHES), node)
            if remark := chat.remark(answer):
                text = elide(remark, SMALL, sketch.width - _PAD_X)
                sketch.text(_PAD_X, sketch.height - 2, text, SMALL, self._colours.muted)
                sketch.height += 17

    def _branches(self, sketch: Sketch, x: float, y: float, node: int) -> None:
        siblings = self._display.chat.siblings(node)
        at = siblings.index(node)
        before, after = (Choose(siblings[(at + by) % len(siblings)]) for by in (-1, 1))
        x = sketch.link(x, y, "◂", partial(self._dispatch, before), "The branch before") - 4
        place = f"{at + 1} of {len(siblings)}"
        x = sketch.text(x, y, place, SMALL, self._colours.muted).right() + 6
        sketch.link(x, y, "▸", partial(self._dispatch, after), "The next branch")
