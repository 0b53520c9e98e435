"""Settles the window's language, once, before any font is chosen or any word is shown."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from willviz.core.language import ENGLISH, Language, speak, tr_count
from willviz.storage import preferences
from willviz.storage.languages import shelf
from willviz.ui.drawing import scripts

_MOST_FAULTS = 2


def adopt(wanted: str | None) -> str:
    """`wanted` overrides the setting, which overrides the system. Returns what went wrong."""
    wanted = wanted or preferences.load().language
    language = shelf.choose(wanted, QLocale.system().uiLanguages())
    if problem := scripts.missing_font(language):
        language = ENGLISH
    speak(language)
    _tell_qt(language)
    return problem or _about_faults(language.faults)


def _tell_qt(language: Language) -> None:
    """It has words of its own, as in a text box's menu, and writes a spin box's number itself."""
    ours, system = QLocale(language.tag), QLocale.system()
    if (ours.language(), ours.decimalPoint()) != (system.language(), system.decimalPoint()):
        QLocale.setDefault(ours)
    if language is not ENGLISH:
        words = QTranslator(QCoreApplication.instance())
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if words.load(ours, "qtbase", "_", folder):
            QCoreApplication.installTranslator(words)


def _about_faults(faults: tuple[str, ...]) -> str:
    if not faults:
        return ""
    total = tr_count(
        "This language's catalog has {count:,} fault.",
        "This language's catalog has {count:,} faults.",
        len(faults),
    )
    return "\n".join([total, *faults[:_MOST_FAULTS]])
