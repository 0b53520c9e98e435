"""The manual, read from the copy that comes with willviz. It never reaches out."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QTextBrowser, QTreeWidget, QTreeWidgetItem, QWidget

from willviz.core.language import ENGLISH, Later, current, tr, tr_as
from willviz.storage import paths
from willviz.ui.dialogs.dialog import Dialog
from willviz.ui.drawing import theme
from willviz.ui.widgets.controls import Stretch, Text, button, fill, row

_PARTS = {
    "learners": Later("For learners"),
    "teachers": Later("For teachers"),
    "reference": Later("Reference", "part of the manual"),
}
_PICTURE_WIDTH = 620  # pixels


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _title(page: Path) -> str:
    lines = page.read_text("utf-8").splitlines()
    return next(line[2:] for line in lines if line.startswith("# "))


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, tr("The manual"), tr("The manual is only in English."), 900)
        self.sentence.setVisible(current() is not ENGLISH)
        self.setMinimumHeight(560)
        self._root = paths.bundled("docs").resolve()
        self._items: dict[Path, QTreeWidgetItem] = {}
        self._trail: list[tuple[Path, str]] = []
        self.contents = QTreeWidget()
        self.contents.setHeaderHidden(True)
        self.contents.setAccessibleName(tr("The pages"))
        self.contents.setFixedWidth(230)
        for folder, name in _PARTS.items():
            part = QTreeWidgetItem(self.contents, [name()])
            pages = sorted((self._root / folder).glob("*.md"))
            pages += [self._root / "commands.md"] if folder == "reference" else []
            self._items |= {page: QTreeWidgetItem(part, [_title(page)]) for page in pages}
        self.contents.expandAll()
        self.contents.currentItemChanged.connect(self._choose)
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName(tr("The page"))
        self.text.document().setDocumentMargin(14)
        self.text.setFont(theme.font(14))
        self.text.anchorClicked.connect(self._follow)
        self.remark, self.back = Text(tone="muted"), button(tr_as("button", "Back"), self._go_back)
        fill(self.body, Stretch(row(self.contents, Stretch(self.text))))
        fill(
            self.body,
            row(self.back, Stretch(self.remark), button(tr_as("button", "Close"), self.reject)),
        )

    def show_page(self, name: Path | str, section: str = "") -> None:
        page = (self._root / name).resolve()
        self._trail.append((page, section))
        self.back.setEnabled(bool(self._trail[1:]))
        self.remark.say("")
        self.contents.setCurrentItem(self._items[page])
        self.text.setMarkdown(page.read_text("utf-8"))
        self._dress(self.text.document(), page.parent)
        self.text.scrollToAnchor(section)

    def _dress(self, document: QTextDocument, folder: Path) -> None:
        """Qt's Markdown gives headings no anchors, text no margins, and pictures no limit."""
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                (look := frame.format()).setCellPadding(4)
                frame.setFormat(look)
        block = document.begin()
        while block.isValid():
            spacing = block.blockFormat()
            if not (QTextCursor(block).currentTable() or spacing.nonBreakableLines()):
                spacing.setTopMargin(
                    16 if spacing.headingLevel() else 4 if block.textList() else 10
                )
                QTextCursor(block).setBlockFormat(spacing)
            for run in block.textFormats():
                cursor, style = QTextCursor(block), run.format
                cursor.setPosition(block.position() + run.start)
                cursor.setPosition(cursor.position() + run.length, cursor.MoveMode.KeepAnchor)
                if style.isImageFormat():
                    picture = style.toImageFormat()
                    picture.setName(str(folder / picture.name()))
                    picture.setWidth(min(_PICTURE_WIDTH, QImage(picture.name()).width()))
                    cursor.setCharFormat(picture)
                elif style.isAnchor():
                    style.setForeground(self.palette().brush(self.palette().ColorRole.Link))
                    cursor.setCharFormat(style)
                elif block.blockFormat().headingLevel() and not run.start:
                    style.setAnchor(True)
                    style.setAnchorNames([_anchor(block.text())])
                    cursor.setCharFormat(style)
            block = block.next()

    def _choose(self, item: QTreeWidgetItem) -> None:
        page = next((page for page, each in self._items.items() if each is item), None)
        if page and page != self._trail[-1][0]:
            self.show_page(page)

    def _follow(self, link: QUrl) -> None:
        here = self._trail[-1][0]
        page = (here.parent / link.path()).resolve() if link.path() else here
        if link.isRelative() and page in self._items:
            self.show_page(page, link.fragment())
        elif link.isRelative():
            self.remark.say(
                tr("{name} isn't part of this manual. It is in willviz's source.", name=page.name)
            )
        else:
            self.remark.say(
                tr(
                    "That is on the web, which willviz doesn't open: {address}",
                    address=link.toString(),
                )
            )

    def _go_back(self) -> None:
        self._trail.pop()
        self.show_page(*self._trail.pop())


def open_manual(window: QWidget, page: str, section: str = "") -> None:
    """It stays open beside the window, so that the reader can try what it says."""
    shown = (each for each in window.findChildren(ManualDialog) if each.isVisible())
    dialog = next(shown, None) or ManualDialog(window)
    dialog.show()
    dialog.show_page(page, section)
    dialog.activateWindow()
