"""A recorded call's stack: the blocks that the log shows, and the remainder that it doesn't."""

from functools import partial

from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import RecordedStack, log_of, picked_call, recorded_stack
from willviz.core.conversation.log import Log
from willviz.ui.drawing import theme
from willviz.ui.panes.log.entries import EntryList, ListEntry, block_entry
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Stretch, button, fill

_REMAINDER = "The system prompt, tool definitions and whatever else the log leaves out"


class RecordedStackPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__("What the model got", "", context.dispatch)
        self.largest = button("Largest first", self.refresh, "small", check=True)
        self.list = EntryList("The blocks of the recorded call")
        self.summary.setFont(theme.font(12, bold=True))
        fill(self.header, self.largest)
        fill(self.body, Stretch(self.list), self.second_line)
        self._listed: object = None

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        if self.isHidden():
            return
        log, call, by_size = log_of(state), picked_call(state), self.largest.isChecked()
        if not self.changed(log, call, by_size, state.token_counts):
            return
        stack = recorded_stack(state)
        listed, self._listed = self._listed, (log, stack, by_size, theme.current())
        if listed == self._listed:
            return
        self.summary.say(f"{stack.recorded:,} recorded" if stack.recorded else "", "")
        self.caption.say(_caption(stack, state.counted_by.name if state.counted_by else ""))
        rows = list(range(len(stack.blocks)))
        if by_size:
            rows.sort(key=lambda row: -stack.sizes[row])
        remainder = [] if stack.recorded is None else [None]
        most = max(stack.sizes, default=0) or 1
        self.list.show_items([*remainder, *rows], partial(_entry, log, stack, most))


def _entry(log: Log, stack: RecordedStack, most: int, row: int | None) -> ListEntry:
    if row is None:
        size = max(0, stack.remainder or 0)
        figure = f"about {size:,}" if size else "size unknown"
        colour = theme.current().marker
        return ListEntry(
            "unrecorded", _REMAINDER, colour, figure, min(1, size / most), _REMAINDER, True
        )
    size = stack.sizes[row]
    figure = f"~{size:,}" if stack.counted else f"{size:,} characters"
    return block_entry(log.blocks[stack.blocks[row]])._replace(figure=figure, share=size / most)


def _caption(stack: RecordedStack, model: str) -> str:
    if not stack.counted:
        return "The blocks are sized in characters until a local model has counted their tokens."
    ours = f"Figures with ~ are our own counts, by {model}: ~{sum(stack.sizes):,} in all."
    if stack.remainder is None:
        return ours
    if stack.remainder <= 0:
        return f"{ours} That exceeds the recorded size, so the remainder can't be estimated."
    return f"{ours} The remainder is the recorded size less those, so it mixes two tokenizers."
