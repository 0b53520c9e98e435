"""Colours and fonts. A role has one colour everywhere, told apart by lightness as well as hue."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from willviz.core.blocks import Block
from willviz.storage import places


@dataclass(frozen=True)
class Theme:
    page: str
    card: str
    line: str
    ink: str
    muted: str
    faint: str  # empty cells and tracks
    marker: str  # role markers
    cut: str
    unsure: str  # the tint of an unlikely token
    system: str
    user: str
    assistant: str
    tool: str

    def role(self, role: str) -> str:
        return str(getattr(self, role))

    def of(self, block: Block) -> str:
        """All that tools cost has their colour, whichever role carries it."""
        return self.tool if block.origin == "tool" else self.role(block.role)

    def wash(self, colour: str, strength: float = 0.11) -> str:
        """A colour thinned over the card."""
        return mix(self.card, colour, strength)

    def legible(self, colour: str) -> str:
        """A colour with enough contrast for small text."""
        return mix(colour, self.ink, 0.25)


LIGHT = Theme(
    page="#f1f3f7",
    card="#ffffff",
    line="#d9dee8",
    ink="#1b2030",
    muted="#586178",
    faint="#e8ebf1",
    marker="#a7afc0",
    cut="#c4391a",
    unsure="#f0ac1e",
    system="#9a6fe0",
    user="#0068a8",
    assistant="#0aa27a",
    tool="#d9820b",
)
DARK = Theme(
    page="#11141c",
    card="#1b1f2b",
    line="#333a4d",
    ink="#e9ecf4",
    muted="#a3acc2",
    faint="#2a3040",
    marker="#636d87",
    cut="#ff8a6b",
    unsure="#96690a",
    system="#c0a2f5",
    user="#3d97e0",
    assistant="#2fc59b",
    tool="#f0a53c",
)

_current = LIGHT


def current() -> Theme:
    return _current


@cache
def mix(under: str, over: str, strength: float) -> str:
    a, b = (bytes.fromhex(colour[1:]) for colour in (under, over))
    return "#" + bytes(round(x + (y - x) * strength) for x, y in zip(a, b, strict=True)).hex()


@cache
def font(size: int = 13, bold: bool = False, mono: bool = False) -> QFont:
    system = QFontDatabase.SystemFont.FixedFont if mono else QFontDatabase.SystemFont.GeneralFont
    preferred = ["Menlo", "Consolas", "DejaVu Sans Mono"] if mono else ["Inter"]
    installed = [family for family in preferred if QFontDatabase.hasFamily(family)]
    made = QFont([*installed, QFontDatabase.systemFont(system).family()])
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    made.setStyleHint(QFont.StyleHint.Monospace if mono else QFont.StyleHint.SansSerif)
    for ligatures in ("liga", "calt"):  # they would turn <| into an arrow
        made.setFeature(QFont.Tag(ligatures), 0)
    made.setFeature(QFont.Tag("tnum"), size < 13)  # small figures don't jitter as they change
    return made


def apply(name: str) -> None:
    """`name` is "light", "dark", or "system" to follow the desktop."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    desktop_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = theme = DARK if name == "dark" or (name == "system" and desktop_is_dark) else LIGHT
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
    sheet = Template(places.bundled("resources/style.qss").read_text("utf-8")).substitute(
        vars(theme),
        user_wash=theme.wash(theme.user),
        cut_wash=theme.wash(theme.cut),
        cut_text=theme.legible(theme.cut),
    )
    if sheet != app.styleSheet():
        app.setStyle("Fusion")
        app.setFont(font())
        app.setPalette(palette)
        app.setStyleSheet(sheet)
