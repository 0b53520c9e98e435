"""The palette in use and the fonts, as Qt takes them."""

from dataclasses import replace
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from willviz.app.panes.palette import DARK, LIGHT, Theme, contrast, mix
from willviz.core import language
from willviz.storage import paths
from willviz.ui.drawing import scripts
from willviz.worker.garbage import uncollected

__all__ = ["DARK", "LIGHT", "Theme", "apply", "contrast", "current", "font", "mix"]


# A projector in a lit room washes out greys and thin lines.
_ON_STAGE = {
    LIGHT: replace(
        LIGHT,
        page="#e9ecf2",
        line="#8f98ad",
        ink="#000000",
        muted="#2b3245",
        faint="#d9dde7",
        marker="#7d869c",
        cut="#ad2408",
        system="#7440cc",
        user="#00528a",
        assistant="#007d5c",
        tool="#b56400",
        thinning=0.87,
    ),
    DARK: replace(
        DARK,
        page="#000000",
        card="#0d1017",
        line="#6a748f",
        ink="#ffffff",
        muted="#d5dbea",
        faint="#323a4e",
        marker="#8791ab",
        cut="#ffa084",
        user="#5db2f7",
        thinning=0.8,
    ),
}

_current = LIGHT


def current() -> Theme:
    return _current


@cache
def font(size: int = 13, bold: bool = False, mono: bool = False) -> QFont:
    system = QFontDatabase.SystemFont.FixedFont if mono else QFontDatabase.SystemFont.GeneralFont
    preferred = ["Menlo", "Consolas", "DejaVu Sans Mono"] if mono else ["Inter"]
    # Qt on Windows ignores the style hint, and takes any font at all if the system's is missing.
    spare = [] if mono else ["DejaVu Sans"]
    first, last = (filter(QFontDatabase.hasFamily, each) for each in (preferred, spare))
    own = scripts.families_for(language.current())  # which is settled before the first font
    made = QFont([*first, QFontDatabase.systemFont(system).family(), *last, *own])
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    made.setStyleHint(QFont.StyleHint.Monospace if mono else QFont.StyleHint.SansSerif)
    made.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)  # the stage scales it
    for ligatures in ("liga", "calt"):  # they would turn <| into an arrow
        made.setFeature(QFont.Tag(ligatures), 0)
    made.setFeature(QFont.Tag("tnum"), size < 13)  # small figures don't jitter as they change
    return made


def apply(name: str, on_stage: bool = False) -> None:
    """`name` is "light", "dark", or "system" to follow the desktop."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    desktop_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    usual = DARK if name == "dark" or (name == "system" and desktop_is_dark) else LIGHT
    _current = theme = _ON_STAGE[usual] if on_stage else usual
    palette = QPalette(QColor(theme.card), QColor(theme.page))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.ink),
        ((role.Base, role.AlternateBase, role.ToolTipBase, role.HighlightedText), theme.card),
        ((role.Highlight, role.Accent, role.Link), theme.user),
        ((role.PlaceholderText,), theme.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.marker))
    sheet = Template(paths.bundled("resources/style.qss").read_text("utf-8")).substitute(
        vars(theme),
        user_wash=theme.wash(theme.user),
        cut_wash=theme.wash(theme.cut),
        unsure_wash=theme.wash(theme.unsure, 0.45),
        live_wash=theme.wash(theme.assistant, 0.3),
        user_text=theme.legible(theme.user),
        cut_text=theme.legible(theme.cut),
    )
    if sheet != app.styleSheet():
        # Qt walks a list of all widgets, and crashes if Python frees one of them meanwhile.
        with uncollected():
            if not app.styleSheet():
                app.setStyle("Fusion")
            app.setFont(font())
            app.setPalette(palette)
            app.setStyleSheet(sheet)
