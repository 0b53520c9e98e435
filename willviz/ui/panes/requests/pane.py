"""Requests: the server's address, and what other apps have sent to it."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from willviz.app.view.display_state import DisplayState
from willviz.core.language import Later, tr, tr_as, tr_count
from willviz.server.client_lines import client_lines
from willviz.ui.dialogs.dialog import table
from willviz.ui.drawing import theme
from willviz.ui.panes.pane import Pane, PaneContext
from willviz.ui.widgets.controls import Line, Stretch, Text, button, fill, menu_button, row, tooltip
from willviz.ui.widgets.text_boxes import code_box

if TYPE_CHECKING:
    from willviz.server.entry import Entry
    from willviz.server.request_log import TurnedAway

_NUMBER = Qt.ItemDataRole.UserRole
_WAITING = Later("Point an app at this address, with any key. Its requests will appear here.")


class RequestsPane(Pane):
    def __init__(self, context: PaneContext) -> None:
        super().__init__(tr_as("to the server", "Requests"), "", context.dispatch)
        self._link = context.server
        self.second_line.hide()
        self.address = Line(tone="", mono=True)
        self.address.setAccessibleDescription(tr("The server's base URL"))
        self.menu = QMenu(self, toolTipsVisible=True)
        self.copy = menu_button(
            f"{tr_as('a button', 'Copy')} ▾", self.menu, "small", tr("Copy the line for an app")
        )
        self.follow = button(
            tr_as("each new request", "Follow"),
            self._follow,
            "small",
            tr("Show each new request"),
            True,
        )
        tip = tr("Drop the oldest turns of a request that doesn't fit, in place of refusing it")
        self.cut = button(tr("Drop to fit"), self._choose_overflow, "small", tip, True)
        self.stop = button(tr_as("the server", "Stop"), self._stop, "flat", tr("Stop listening"))
        self.waiting = Text(_WAITING(), 12, "muted")
        self.lines = code_box(tr("Lines to copy"), 11)
        self.lines.setMinimumHeight(50)
        self.tree = table(tr("Requests, by conversation"), {tr_as("to the server", "Request"): 100})
        self.tree.setObjectName("requests")
        self.tree.setHeaderHidden(True)
        self.tree.setItemsExpandable(False)
        self.tree.setIndentation(10)
        self.tree.setFont(theme.font(12))
        self.tree.setMinimumHeight(50)
        self.tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Queued, since showing a request rebuilds the items.
        self.tree.itemSelectionChanged.connect(self._choose, Qt.ConnectionType.QueuedConnection)
        self.body.setSpacing(4)
        self.header.addWidget(self.stop)
        self.budget = Line(right=True)
        fill(self.body, row(self.address, self.copy), self.waiting, Stretch(self.lines))
        fill(self.body, Stretch(self.tree), row(self.follow, self.cut, self.budget, spacing=4))
        self.menu.aboutToShow.connect(self._offer_lines)

    def _offer_lines(self) -> None:
        self.menu.clear()
        for name, line in client_lines(self.address.text()).items():
            action = self.menu.addAction(name, partial(QGuiApplication.clipboard().setText, line))
            action.setToolTip(tooltip(line))

    def _follow(self) -> None:
        if self._link:
            self._link.follow(self.follow.isChecked())

    def _choose_overflow(self) -> None:
        if link := self._link:
            link.configure(
                replace(link.config, overflow="cut" if self.cut.isChecked() else "refuse")
            )

    def _stop(self) -> None:
        if self._link:
            self._link.stop()

    def _choose(self) -> None:
        link, chosen = self._link, self.tree.selectedItems()
        if link and link.log and chosen:
            number = chosen[0].data(0, _NUMBER)
            if not link.shown or number != link.shown.number:
                link.follows = number == max(0 if e.side else e.number for e in link.log.entries)
                link.show(number)

    def show_display(self, display: DisplayState) -> None:
        if not ((link := self._link) and link.listener):
            return
        self.follow.setChecked(link.follows)
        entries, shown = link.log.entries if link.log else (), link.shown
        newest = entries and (entries[-1].number, entries[-1].running)
        refused = link.log.turned_away if link.log else ()
        changes = newest, refused[-1:], shown and shown.number
        self.summary.say(f"● {_status(link.listener.queue.length - 1)}", "hint")
        if not self.changed(link.listener.url, link.config, *changes):
            return
        self.address.say(link.listener.url)
        self.budget.say(tr("budget {budget:,}", budget=link.config.budget))
        self.cut.setChecked(link.config.overflow == "cut")
        lines = list(client_lines(link.listener.url).items())[1:]
        self.lines.setPlainText("\n\n".join(f"# {name}\n{line}" for name, line in lines))
        is_empty = not (entries or refused)
        self.waiting.setVisible(is_empty)
        self.lines.setVisible(not entries)
        self.tree.setVisible(not is_empty)
        self.tree.blockSignals(True)
        self._list(entries, refused, shown.number if shown else 0)
        self.tree.blockSignals(False)

    def _list(
        self, entries: "tuple[Entry, ...]", refused: "tuple[TurnedAway, ...]", shown: int
    ) -> None:
        """Each conversation with its requests, and the details of the one in view."""
        from willviz.server import wording

        colours, scrolled = theme.current(), self.tree.verticalScrollBar().value()
        self.tree.clear()
        groups: dict[int, QTreeWidgetItem] = {}
        in_view: list[QTreeWidgetItem] = []
        for entry in entries:
            if entry.conversation not in groups:
                groups[entry.conversation] = _item(self.tree, wording.heading_of(entry))
                groups[entry.conversation].setFont(0, theme.font(12, bold=True))
            ink = colours.cut if entry.problem or entry.cut else colours.muted if entry.side else ""
            item = _item(groups[entry.conversation], wording.summary_of(entry), ink, entry.number)
            item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, wording.one_line(entry))
            if entry.number == shown:
                details = wording.details_of(entry)
                inks = {True: colours.cut, False: colours.muted}
                in_view = [item, *(_item(item, text, inks[lost]) for text, lost in details)]
        if refused:
            heading = _item(self.tree, tr_as("requests", "Turned away"))
            heading.setFont(0, theme.font(12, bold=True))
            for turned in refused:
                _item(heading, wording.turned_away_line(turned), colours.cut)
        self.tree.expandAll()
        self.tree.verticalScrollBar().setValue(scrolled)
        if in_view:
            self.tree.scrollToItem(in_view[-1])
            self.tree.setCurrentItem(in_view[0])


def _status(waiting: int) -> str:
    """A request is listed only once its turn has come."""
    if waiting > 0:
        # Translators: these are requests.
        return tr_count("{count} waiting", "{count} waiting", waiting)
    return tr_as("the server", "Listening")


def _item(
    parent: QTreeWidget | QTreeWidgetItem, text: str, ink: str = "", number: int = 0
) -> QTreeWidgetItem:
    """Only a request's own row can be chosen. The arrow keys visit the others, to be read out."""
    item, colours = QTreeWidgetItem(parent, [text]), theme.current()
    item.setToolTip(0, tooltip(text))
    item.setForeground(0, QColor(colours.legible(ink) if ink else colours.ink))
    item.setData(0, _NUMBER, number)
    if not number:
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    return item
