"""Search: the blocks that hold a phrase, the phrase's life, and an offer to watch it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from willviz.app.actions.log import GoToBlock, Search, ShowMatches, ShowRecorded
from willviz.app.actions.why import Watch
from willviz.app.log_state import Matches
from willviz.app.view.display_state import DisplayState
from willviz.app.view.recorded import log_of, search, shows_log
from willviz.core import amounts
from willviz.core.blocks import Block, encodable
from willviz.core.language import tr, tr_as
from willviz.ui.panes.log.entries import EntryList, ListEntry, block_entry
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import ENTER, Stretch, Text, button, fill, row, timer
from willviz.ui.widgets.text_boxes import line_edit
from willviz.why.facts import LONGEST
from willviz.worker.jobs import Job, end_if_cancelled

_PAUSE_MS = 200  # in typing, before the search begins


class SearchPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(tr_as("a pane's title", "Search"), "", dispatch := context.dispatch)
        self.second_line.setMaximumHeight(0)
        self.box = line_edit(
            tr("Search the chat"), tr("A name, a number, a few words…"), longest=LONGEST
        )
        tip = tr("Measure its probability under every budget, on the local model")
        self.watch = button(tr("Name it as the fact"), self._watch, "small", tip)
        self.dismiss = button(tr("Close"), lambda: dispatch(Search(opened=False)), "link")
        self.life = Text(size=12)
        self.list = EntryList(
            tr_as("of a search", "Matches"), lambda source: dispatch(GoToBlock(source))
        )
        fill(self.header, self.dismiss)
        fill(self.body, row(self.box, self.watch), self.life, Stretch(self.list))
        self._task = Job(context.post)
        self._pause = timer(self, _PAUSE_MS, self._search)
        self.box.textChanged.connect(lambda: self._pause.start())
        self._searches, self._opened = 0, -1
        self._searched: object = None

    @property
    def phrase(self) -> str:
        return encodable(" ".join(self.box.text().split()))

    def _search(self) -> None:
        self._task.cancel()
        if self.display and self.phrase and not self.isHidden():
            document, phrase = self.display.state.document, self.phrase
            self._task.start(
                lambda _: search(document, phrase, end_if_cancelled),
                done=lambda found: self.dispatch(ShowMatches(found)),
                failed=self.tell,
                on_thread=True,
            )
            self.refresh()
        elif self.display and self.display.state.log_view.matches:
            self.dispatch(ShowMatches(None))

    def _watch(self) -> None:
        for action in (Watch(self.phrase), ShowRecorded(False), Search(opened=False)):
            self.dispatch(action)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.list.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.box.clear()
            self.dispatch(Search(opened=False))
        else:
            event.ignore()

    def show_display(self, display: DisplayState) -> None:
        self.display, state = display, display.state
        view, chat = state.log_view, state.chat
        if state.opened != self._opened:
            self._opened = state.opened
            self._task.cancel()
            self.box.clear()
        asked, self._searches = view.searches not in (0, self._searches), view.searches
        if self.isHidden():
            self._searched = None
            return
        if asked:
            self.box.setFocus()
            self.box.selectAll()
        if chat is not self._searched:
            self._searched = chat
            self._pause.start()
        self.dismiss.setVisible(not shows_log(state))
        matches = view.matches if view.matches and view.matches.chat is chat else None
        self.life.say(tr("Searching…") if self._task.running else _life(display, matches))
        if self.changed(matches):
            self.watch.setVisible(bool(matches and matches.trace.blocks))
            self.summary.say(amounts.blocks(len(matches.sources)) if matches else "")
            sources, phrase = (matches.sources, matches.phrase) if matches else ((), "")
            self.list.show_items(sources, lambda source: _entry(chat.history[source], phrase))


def _entry(block: Block, phrase: str) -> ListEntry:
    start = max(0, block.text.lower().find(phrase.lower()) - 12)
    return block_entry(block, start if start > 12 else 0)._replace(whole="")


def _life(display: DisplayState, matches: Matches | None) -> str:
    if matches is None:
        return tr("Find where something was said, and whether the model still has it.")
    if matches.sources and not matches.trace.blocks:
        if matches.trace.fate == "in_file":
            return matches.trace.sentence
        return tr("It is found only inside longer words.")
    state = display.state
    if not matches.sources or shows_log(state) or (state.log is None and log_of(state).edits):
        return matches.trace.sentence
    sent = sum(source in display.of_chat.prompt.parts for source in matches.sources)
    return tr(
        "Under this budget, the turn in view is sent {sent:,} of the blocks that hold it.",
        sent=sent,
    )
