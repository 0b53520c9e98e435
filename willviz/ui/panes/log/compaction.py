"""A compaction: its summary beside the turns that it replaced, and what it no longer holds."""

from willviz.app.actions.log import PickCall, PickCompaction
from willviz.app.panes import chat
from willviz.app.panes.compaction import NONE, SUMMARY, TITLE, lost_words, replaced_words
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, picked_call, picked_compaction
from willviz.core.blocks import Block
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.language import tr, tr_as, tr_count
from willviz.ui.drawing import theme
from willviz.ui.panes.log.calls import SETTLE_MS
from willviz.ui.panes.log.entries import EntryList, ListEntry, Reader, block_entry
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import (
    Line,
    Stretch,
    button,
    column,
    fill,
    holder,
    row,
    sign_button,
    timer,
)
from willviz.ui.widgets.sentence import Sentence
from willviz.why.filling import before_and_after
from willviz.why.losses import CAVEAT, KINDS, Detail, losses, unreadable
from willviz.worker.jobs import Job

Losses = list[tuple[Detail, ...] | None]


class CompactionPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(TITLE(), "", context.dispatch)
        self.earlier = sign_button("◀", tr("Earlier compaction"), lambda: self._pick(-1))
        self.later = sign_button("▶", tr("Later compaction"), lambda: self._pick(1))
        self.unfold = button("", self._unfold, "link")
        self.replaced, self.lost = (
            EntryList(tr("The turns that it replaced")),
            EntryList(tr_as("the details that a summary lacks", "Lost")),
        )
        self.text, self.sizes = Reader(SUMMARY()), Sentence(tone="")
        self._headings = Line(), Line(SUMMARY()), Line()
        before, summary, lost = self._headings
        self._before = holder(column(before, Stretch(self.replaced), spacing=2))
        after = column(summary, Stretch(self.text), lost, Stretch(self.lost), spacing=2)
        self._after = holder(after)
        columns = row(Stretch(self._before), Stretch(self._after), spacing=12)
        fill(self.header, self.earlier, self.later)
        fill(self.body, self.sizes, Stretch(columns), self.second_line, self.unfold)
        self._task = Job(context.post)
        self._settling = timer(self, SETTLE_MS, self._find_losses)
        self._log: Log | None = None
        self._losses: Losses | None = None

    def _pick(self, by: int) -> None:
        if self.display and (number := picked_compaction(self.display.state)) is not None:
            self.dispatch(PickCompaction(number + by))

    def _unfold(self) -> None:
        if self.display and self._before.isVisible():
            self.dispatch(PickCall(picked_call(self.display.state)))
        else:
            self._pick(0)

    def _find_losses(self) -> None:
        if log := self._log:
            self._task.start(
                lambda _: list(losses(log)),
                done=self._show_losses,
                failed=self.tell,
                on_thread=True,
            )

    def _show_losses(self, found: Losses) -> None:
        self._losses = found
        self.refresh()

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        if self.isHidden():
            return
        log, number = log_of(state), picked_compaction(state)
        if log is not self._log:
            self._log, self._losses = log, None
            self._task.cancel()
            if state.log:
                self._settling.start()
            else:  # our own model's summaries are of a few turns
                self._settling.stop()
                self._losses = list(losses(log))
        wide = state.log is None or state.log_view.compaction is not None
        if not self.changed(log, number, wide, self._losses):
            return
        count, shown = len(log.compactions), number is not None
        self._before.setVisible(shown and wide)
        self._after.setVisible(shown)
        self.sizes.say("" if number is None else before_and_after(log, log.compactions[number]))
        self.sizes.setVisible(bool(self.sizes.text()))
        self.unfold.setVisible(shown and state.log is not None)
        for arrow, end in ((self.earlier, 0), (self.later, count - 1)):
            arrow.setVisible(count > 1)
            arrow.setEnabled(number != end)
        if number is None:
            self.summary.say("")
            self.caption.say(NONE())
            return
        place = tr("{number:,} of {count:,}", number=number + 1, count=count)
        self.summary.say(place if count > 1 else "")
        self._show_compaction(log, log.compactions[number], wide)
        lost = self._losses[number] if self._losses else None
        self._show_lost(log, log.compactions[number], lost)

    def _show_compaction(self, log: Log, edit: ContextEdit, wide: bool) -> None:
        self._headings[0].say(replaced_words(edit))
        # willviz's own log has only this branch's calls, so its numbers aren't the user's.
        if edit.before_call < len(log.calls) and self.display and self.display.state.log:
            self._headings[1].say(
                tr("The summary, before call {call:,}", call=edit.before_call + 1)
            )
        else:
            self._headings[1].say(SUMMARY())
        show = tr_count(
            "Show the {count:,} block that it replaced",
            "Show the {count:,} blocks that it replaced",
            len(edit.removed),
        )
        self.unfold.setText(tr("Back to the call") if wide else show)
        self.replaced.show_items(edit.removed, lambda index: block_entry(log.blocks[index]))
        text = log.summary_text(edit) or unreadable(edit)
        summary = Block("system", text, "summary")
        if meaning := self.display and chat.translated(self.display, summary):
            text += f"\n\n{chat.labelled(meaning)}"
        self.text.show_text(text)

    def _show_lost(self, log: Log, edit: ContextEdit, lost: tuple[Detail, ...] | None) -> None:
        def entry(detail: Detail) -> ListEntry:
            said = log.blocks[detail.block].text
            return ListEntry(KINDS[detail.kind](), detail.text, theme.current().cut, whole=said)

        self.lost.show_items(lost or (), entry)
        self.lost.setVisible(bool(lost))
        self._headings[2].say(lost_words(edit, lost), "cut" if lost else "muted")
        self.caption.say(CAVEAT() if lost else "")
