"""Draws the chat's messages, and two answers side by side."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.conversation import Choose, Regenerate
from willviz.app.actions.navigation import GoToTurn, Select
from willviz.app.state import Spot
from willviz.app.view.display_state import Answer, DisplayState
from willviz.app.why.heat_map import heat_map_at
from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.prompt.source import OPEN, Source
from willviz.core.reasoning import answer_in, has_reasoning, without_reasoning
from willviz.core.units import plural
from willviz.ui.drawing import highlights, phrases, theme
from willviz.ui.drawing.rows import Row
from willviz.ui.drawing.sketch import BODY, SMALL, STRONG, TINY, Sketch, elide, paragraph
from willviz.ui.panes.chat.comparison import label
from willviz.ui.panes.pane import PaneContext
from willviz.why.facts import mentions

Command = Callable[[], None]
_LONGEST = 3000  # characters in a bubble; Edit and Copy have the rest
_LONGEST_BRIEF = 80  # keeps the cut in sight
_LONGEST_COMPARED = 130


class Bubbles:
    def __init__(
        self, display: DisplayState, context: PaneContext, explain: Command, unfolded: bool
    ) -> None:
        self._display, self._dispatch, self._explain = display, context.dispatch, explain
        self._edit, self._start = context.edits.block, context.edits.start_reply
        self._unfolded, self._colours = unfolded, theme.current()
        self._fact = display.state.why.fact

    def message(self, row: Row, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        assert isinstance(row.source, int)
        block, node = display.history[row.source], display.chat.path[row.source]
        if phrases.hidden_as(block):
            return self._hidden(sketch, row, block, node)
        brief = (row.dropped or display.comparing) and not self._unfolded
        most = _LONGEST_BRIEF if brief else _LONGEST
        text = highlights.excerpt(without_reasoning(block).text, most, self._fact)
        rect = self._bubble(sketch, block, text, row.source, row.dropped)
        mine = block.role == "user"
        mark = display.prompt.mark.get(row.source, "").replace("_", " ")
        if mark or block.origin == "filler":
            x, y = rect.left() - 6 if mine else rect.right() + 6, rect.bottom() - 20
            muted = self._colours.muted
            sketch.text(x, y, mark or "filler", TINY, muted, "right" if mine else "left")
        elif mine:
            edit, tip = partial(self._edit, row.source), "Change it and ask again"
            sketch.link(rect.left() - 30, rect.bottom() - 22, "Edit", edit, tip)
        if len(display.chat.siblings(node)) > 1:
            self._branches(sketch, width - 78 if mine else 6, rect.bottom() + 2, node)
            sketch.height += 16
        return sketch

    def later(self, turns: int, width: float) -> Sketch:
        sketch = Sketch(width, 24)
        now = partial(self._dispatch, GoToTurn(len(self._display.chat.turns) - 1))
        sketch.link(6, 4, f"{plural(turns, 'later turn')}: back to now", now)
        return sketch

    def answer(self, width: float) -> Sketch:
        display, sketch = self._display, Sketch(width)
        answer = display.answer
        if display.beside:
            self._compare(sketch, display.beside)
        elif answer:
            text, muted = self._words(answer)
            text = phrases.shortened(text, _LONGEST)
            rect = self._bubble(sketch, answer.block, text, OPEN, muted)
            self._progress(sketch, rect, answer.call)
        else:
            sketch.text(6, 2, phrases.activity(display), SMALL, self._colours.muted)
            sketch.height = 22
        self._footer(sketch, answer)
        if behind := display.left_behind:
            text = f"Back to the branch with {plural(behind[1], 'later turn')}"
            sketch.link(6, sketch.height, text, partial(self._dispatch, Choose(behind[0])))
            sketch.height += 20
        return sketch

    def _hidden(self, sketch: Sketch, row: Row, block: Block, node: int) -> Sketch:
        """A block that an app would send but not show."""
        colours, text = self._colours, f"hidden by the app · {phrases.hidden_as(block)}"
        remembers = (block.role, block.name) == ("tool", "remember")
        saved = remembers and not block.text.startswith("Error")
        face, ink = (STRONG, colours.legible(colours.system)) if saved else (TINY, colours.muted)
        text = "✓ Memory updated" if saved else elide(text, TINY, sketch.width - 44)
        ink = colours.legible(colours.watch) if mentions(block.text, self._fact) else ink
        rect = sketch.text(6, 1, text, face, ink)
        sketch.on(rect, partial(self._select, row.source), phrases.shortened(block.text, 400))
        sketch.height = 20
        if block.role == "tool" and not saved:
            tip = "Change the result, and see the answer follow"
            sketch.link(rect.right() + 8, 0, "Edit", partial(self._edit, row.source), tip)
        if len(self._display.chat.siblings(node)) > 1:
            self._branches(sketch, 6, 17, node)
            sketch.height += 17
        return sketch

    def _words(self, answer: Answer | None) -> tuple[str, bool]:
        """The text for an answer, and whether it only stands in for one."""
        display, call = self._display, answer.call if answer else None
        whole = answer.block.text if answer else ""
        if call and answer is display.answer:
            whole = call.text_at(display.written)
        text = answer_in(whole)
        calling = call and call.stop is None and call.settings.tools and text.startswith(("<", "{"))
        if calling or (call and call.stop == "tool_call"):
            return f"Calling {call.tool if call and call.tool else 'a tool'}…", True
        if has_reasoning(whole) and not text:
            return "Thinking…", True
        waiting = phrases.activity(display) if answer is display.answer else ""
        return (text, False) if text else (waiting or "(nothing)", True)

    def _select(self, source: Source) -> None:
        self._dispatch(Select(Spot(source)))

    def _bubble(
        self, sketch: Sketch, block: Block, text: str, source: Source, faded: bool
    ) -> QRectF:
        colours, width = self._colours, sketch.width
        text = text.strip() or " "
        lines = paragraph(text, BODY, width - 62, highlights.watched(text, self._fact, faded))
        size = lines.width + 22
        rect = QRectF(width - size if block.role == "user" else 0, 0, size, lines.height + 12)
        fill = colours.wash(colours.of(block), 0.05 if faded else 0.14)
        heat_map = heat_map_at(self._display)
        fill = highlights.block_heat(heat_map, heat_map.blocks.get(source, 0), fill)
        border = colours.ink if self._display.selected == source else ""
        sketch.box(rect, fill, border, radius=11, weight=1.5)
        sketch.write(rect.x() + 11, 6, lines, colours.muted if faded else colours.ink)
        sketch.on(rect, partial(self._select, source), name=block.text)
        sketch.height = rect.height() + 6
        return rect

    def _progress(self, sketch: Sketch, rect: QRectF, call: Call | None) -> None:
        if call and call.reading:
            track = QRectF(rect.x() + 10, rect.bottom() - 6, rect.width() - 20, 3)
            done = QRectF(track)
            done.setWidth(track.width() * call.cache.cells / call.to_read)
            sketch.box(track, self._colours.line, radius=1.5)
            sketch.box(done, self._colours.assistant, radius=1.5)

    def _compare(self, sketch: Sketch, beside: Answer) -> None:
        """The older answer is on the left. The chat goes on from the outlined one."""
        colours, mine = self._colours, self._display.answer
        node = mine.node if mine else None
        older = node is not None and beside.node is not None and node < beside.node
        pair = [mine, beside] if older else [beside, mine]
        width, most = (sketch.width - 6) / 2, _LONGEST if self._unfolded else _LONGEST_COMPARED
        words = [self._words(answer) for answer in pair]
        shown = (highlights.excerpt(text.strip(), most, self._fact) for text, _ in words)
        texts = [paragraph(t, BODY, width - 18, highlights.watched(t, self._fact)) for t in shown]
        height = max(text.height for text in texts) + 47
        for index, answer in enumerate(pair):
            rect = QRectF(index * (width + 6), 0, width, height)
            border = colours.assistant if answer is mine else ""
            sketch.box(rect, colours.wash(colours.assistant), border, radius=10, weight=1.5)
            title, detail, lost = label(self._display, answer, pair[1 - index])
            x = rect.x() + 9
            sketch.text(x, 5, elide(title, STRONG, width - 18), STRONG, colours.ink)
            tone = colours.legible(colours.cut) if lost else colours.muted
            sketch.text(x, 20, elide(detail, TINY, width - 18), TINY, tone)
            sketch.write(x, 39, texts[index], colours.muted if words[index][1] else colours.ink)
            self._progress(sketch, rect, answer.call if answer else None)
            if answer is beside and beside.node is not None:
                choose = partial(self._dispatch, Choose(beside.node))
                sketch.on(rect, choose, "Go on from this answer instead", "other answer")
        sketch.height = height + 5

    def _footer(self, sketch: Sketch, answer: Answer | None) -> None:
        display, x, y = self._display, 6.0, sketch.height
        sketch.height += 20
        if display.state.pending or display.state.gesture == "drag":
            return
        if answer and answer.call and answer.call.stop not in (None, "tool_call"):
            x = sketch.link(x, y, "Why?", self._explain, "Measure why it remembered, or forgot")
        again = partial(self._dispatch, Regenerate(display.turn))
        verb = "Regenerate" if answer else "Ask now"
        x = sketch.link(x, y, verb, again, "Ask the question again")
        tip = "Write the reply's first words for the model"
        x = sketch.link(x, y, "Start it", self._start, tip)
        if answer and answer.node is not None:
            edit = partial(self._edit, OPEN)
            x = sketch.link(x, y, "Edit", edit, "Put words in the model's mouth")
            if len(display.chat.siblings(answer.node)) > 1:
                x = self._branches(sketch, x, y, answer.node)
            call, muted = answer.call, self._colours.muted
            if remark := phrases.stop_label(call) if call else phrases.not_generated(answer.block):
                sketch.text(6, y + 17, elide(remark, SMALL, sketch.width - 6), SMALL, muted)
                sketch.height += 17

    def _branches(self, sketch: Sketch, x: float, y: float, node: int) -> float:
        siblings = self._display.chat.siblings(node)
        at = siblings.index(node)
        before, after = (Choose(siblings[(at + by) % len(siblings)]) for by in (-1, 1))
        x = sketch.link(x, y, "◂", partial(self._dispatch, before), "The branch before") - 4
        place = f"{at + 1} of {len(siblings)}"
        x = sketch.text(x, y, place, SMALL, self._colours.muted).right() + 6
        return sketch.link(x, y, "▸", partial(self._dispatch, after), "The next branch")
