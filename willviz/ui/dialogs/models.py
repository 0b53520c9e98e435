"""Lists, gets, opens and removes models."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from willviz.app.actions.options import UseModel
from willviz.app.services.model_download import ModelDownloader
from willviz.core.errors import Refusal
from willviz.core.language import Later, tr, tr_as, translation
from willviz.core.units import megabytes
from willviz.storage.models import catalog, discovery, install
from willviz.ui.dialogs.dialog import Dialog, ask_for_file, chosen_in, or_any_file, table, widen
from willviz.ui.widgets.controls import Dispatch, Text, button, fill, row
from willviz.ui.widgets.text_boxes import line_edit

_COLUMNS = {
    Later("Model", "column heading"): 215,
    Later("Recall", "column heading"): 100,
    Later("Speed", "column heading"): 160,
    Later("Size", "column heading"): 85,
    Later("Where", "column heading"): 220,
}
_SWITCHING = Later(
    "Any chat model in GGUF format works. Switching keeps the chat and counts it again."
)
_ASKING = Later(
    "It is asked the question in view, under the same budget, and is then unloaded."
    " The chat stays with the model in use."
)


@dataclass(frozen=True)
class ModelRow:
    model: str  # a catalog name or a path
    cells: tuple[str, ...]  # the last says where it is
    about: str
    here: bool = True
    removable: bool = False
    loads: bool = True
    recall: float = 0  # the measured share of right answers


def _model_rows() -> list[ModelRow]:
    rows = []
    for entry in catalog.entries():
        where = tr("{size} to download", size=entry.download_words)
        if entry.installed:
            where = tr_as("of a model", "ready")
        figures = (str(figure or catalog.NOT_MEASURED) for figure in (entry.recall, entry.speed))
        cells = (f"{entry.title} {entry.quantization}", *figures, megabytes(entry.size), where)
        about = tr(
            "{about}. From {source}, under {licence}.",
            about=translation("about a model", entry.about),
            source=entry.source,
            licence=entry.licence,
        )
        recall = entry.recall.right / entry.recall.asked if entry.recall else 0
        rows.append(
            ModelRow(entry.name, cells, about, entry.installed, entry.removable, recall=recall)
        )
    for other in discovery.discover():
        kept = tr("kept by {app}", app=other.where)
        where = tr("only Ollama can load it") if other.problem else kept
        cells, path = (other.title, "", "", megabytes(other.size), where), str(other.path)
        own = other.where == "willviz"
        rows.append(ModelRow(path, cells, other.problem or path, True, own, not other.problem))
    return rows


def _same_file(model: str, other: str) -> bool:
    """One may be a name, and the other a path."""
    with suppress(Refusal, OSError):
        return model == other or catalog.locate(model).samefile(catalog.locate(other))
    return False


class ModelsDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        in_use: str,
        dispatch: Dispatch,
        downloader: ModelDownloader,
        unload: Callable[[], None],
        ask: Callable[[str], None] | None = None,
        second: bool = False,
    ) -> None:
        """`ask` puts the question in view to a model. For a `second` one, any choice does that."""
        title, sentence = (
            (tr("Ask a second model"), _ASKING())
            if second
            else (tr_as("title of a dialog", "Models"), _SWITCHING())
        )
        super().__init__(parent, title, sentence, 840)
        self._ask, self._second = ask, second
        self._take = ask if ask and second else self._switch_to
        self._in_use, self._dispatch, self._downloader = in_use, dispatch, downloader
        self._unload = unload
        self._rows: list[ModelRow] = []
        self.table = table(
            tr_as("title of a dialog", "Models"),
            {name(): width for name, width in _COLUMNS.items()},
        )
        self.table.currentItemChanged.connect(self._show_choice)
        self.table.itemActivated.connect(self._use)
        self.about = Text(size=12)
        self.use = button(tr_as("button", "Use"), self._use, "primary")
        self.ask_too = button(tr("Ask it too"), self._ask_too, tip=_ASKING())
        self.remove = button(tr_as("button", "Remove"), self._ask_to_remove)
        self.yes = button(tr("Yes, delete it"), self._remove)  # which a double click can't reach
        hint = tr("From Hugging Face: owner/repo/file.gguf")
        self.address = line_edit(tr("A GGUF file on Hugging Face"), hint)
        self.address.returnPressed.connect(self._fetch)
        browse = button(tr("Open a GGUF…"), self._browse)
        close = button(tr_as("button", "Close"), self.reject)
        fill(
            self.body,
            self.table,
            self.about,
            Text(catalog.ABOUT_THE_FIGURES(), size=12, tone="muted"),
            row(self.address, button(tr_as("button", "Download"), self._fetch)),
            row(browse, self.remove, self.yes, None, close, self.ask_too, self.use),
        )
        self.ask_too.setVisible(ask is not None and not second)
        self._list()

    def _list(self) -> None:
        self.table.clear()
        self._rows = _model_rows()
        likely = self._likeliest()
        for choice in self._rows:
            *cells, where = choice.cells
            using = choice.model == self._in_use and choice.here
            item = QTreeWidgetItem(
                self.table, [*cells, tr_as("of a model", "in use") if using else where]
            )
            if choice is likely or self.table.currentItem() is None:
                self.table.setCurrentItem(item)
        widen(self.table, 1, 2, 3, 4)
        columns = sum(map(self.table.columnWidth, range(4))) + self.table.sizeHintForColumn(4)
        self.table.setMinimumWidth(columns + 24)  # with its frame and a scroll bar

    def _likeliest(self) -> ModelRow | None:
        """A second model is asked to learn whether a better one would miss the answer too."""
        if not self._second:
            return next((each for each in self._rows if each.model == self._in_use), None)
        ready = (e for e in self._rows if e.here and e.loads and not self._is_in_use(e))
        return max(ready, key=lambda each: each.recall, default=None)

    def _is_in_use(self, choice: ModelRow) -> bool:
        return _same_file(choice.model, self._in_use)

    def _show_choice(self) -> None:
        if choice := chosen_in(self.table, self._rows):
            self.about.say(choice.about, "muted" if choice.loads else "cut")
            can_ask = choice.loads and not self._is_in_use(choice)
            self.ask_too.setEnabled(can_ask)
            self.ask_too.setText(tr("Ask it too") if choice.here else tr("Download and ask"))
            if self._second:
                self.use.setEnabled(can_ask)
                self.use.setText(self.ask_too.text())
            else:
                self.use.setEnabled(choice.loads)
                self.use.setText(tr_as("button", "Use") if choice.here else tr("Download and use"))
            self.yes.hide()
            self.remove.setEnabled(choice.removable)

    def _use(self) -> None:
        if self.use.isEnabled():
            self._give_choice_to(self._take)

    def _ask_too(self) -> None:
        if self._ask:
            self._give_choice_to(self._ask)

    def _give_choice_to(self, take: Callable[[str], None]) -> None:
        if choice := chosen_in(self.table, self._rows):
            if choice.here:
                take(choice.model)
            else:
                self._downloader.get(choice.model, take)
            self.accept()

    def _switch_to(self, model: str) -> None:
        self._dispatch(UseModel(model))

    def _ask_to_remove(self) -> None:
        if choice := chosen_in(self.table, self._rows):
            self.yes.show()
            self.about.say(
                tr("This deletes {model} from this computer.", model=choice.cells[0]), "cut"
            )

    def _remove(self) -> None:
        if not (choice := chosen_in(self.table, self._rows)):
            return
        in_use = self._is_in_use(choice)
        if in_use:
            self._unload()  # Windows won't delete a file that is open
        try:
            install.remove(choice.model)
        except Refusal as refusal:
            self.about.say(str(refusal), "cut")
        else:
            self._list()
        if in_use:
            self._dispatch(UseModel(self._in_use))  # loads it again, or offers to get it

    def _fetch(self) -> None:
        if install.hub_file(self.address.text()):
            self._downloader.get(self.address.text().strip(), self._take)
            self.accept()
        else:
            self.about.say(
                tr("Give the model as owner/repo/file.gguf, or paste that file's address."), "cut"
            )

    def _browse(self) -> None:
        def load(path: Path) -> None:
            self._take(str(path))
            self.accept()

        ask_for_file(self, tr("Open a model"), or_any_file(f"{tr('GGUF models')} (*.gguf)"), load)
