"""The choice of the window's language, in Settings. It takes effect at the next start."""

from collections.abc import Callable

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox

from willviz.core.language import Language, current, sentences, speaking, tr
from willviz.storage import paths, preferences
from willviz.storage.languages import credits, shelf
from willviz.ui.drawing import scripts
from willviz.ui.widgets.controls import Text

Prefer = Callable[[Callable[[preferences.Preferences], None]], None]


def language_name(credit: credits.Credit) -> str:
    if credit.by_a_model:
        return tr("{language} (model-translated)", language=credit.name)
    return credit.name


def _how_to_correct(code: str) -> str:
    if not credits.of(code).by_a_model:
        return ""
    return tr(
        "A language model made this translation. To correct it, put better entries in {file}",
        file=paths.languages() / f"{code}.po",
    )


def _at_next_start(language: Language) -> str:
    with speaking(language):
        return tr("The language changes when you next start willviz.")


class LanguageChoice(QComboBox):
    """`note` belongs under it."""

    def __init__(self, prefer: Prefer) -> None:
        super().__init__()
        self._prefer = prefer
        self.addItem(tr("The system's language"), "")
        for code in shelf.codes():
            self.addItem(language_name(credits.of(code)), code)
        self.setCurrentIndex(max(0, self.findData(preferences.load().language)))
        self.activated.connect(self._choose)
        self.note = Text(_how_to_correct(current().code), 12, "muted")

    def _choose(self) -> None:
        code = self.currentData()
        self._prefer(lambda choices: setattr(choices, "language", code))
        chosen = shelf.choose(code, QLocale.system().uiLanguages())
        if problem := scripts.missing_font(chosen):
            self.note.say(problem, "cut")
        elif chosen.code == current().code:
            self.note.say(_how_to_correct(chosen.code), "muted")
        else:
            in_both = dict.fromkeys(map(_at_next_start, (chosen, current())))
            self.note.say(sentences(*in_both, _how_to_correct(chosen.code)), "hint")
        # An open dialog grows only for a widget that insists.
        self.note.setMinimumHeight(self.note.heightForWidth(self.note.width()))
