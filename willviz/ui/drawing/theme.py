"""Colours and fonts. A role has one colour everywhere, told apart by lightness as well as hue."""

from dataclasses import dataclass, replace
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from willviz.core.blocks import Block
from willviz.storage import paths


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
    pointer: str  # the ring around what a lesson points at
    watch: str  # the watched fact
    system: str
    user: str
    assistant: str
    tool: str
    thinning: float = 1  # below 1, pale washes are less pale

    def role(self, role: str) -> str:
        return str(getattr(self, role))

    def of(self, block: Block) -> str:
        """Returns a block's colour. Tool blocks have the tool colour whatever their role."""
        return self.tool if block.origin == "tool" else self.role(block.role)

    def wash(self, colour: str, strength: float = 0.11) -> str:
        """Returns a pale tint of a colour, mixed with the card's."""
        return mix(self.card, colour, strength**self.thinning)

    def legible(self, colour: str, on: str = "") -> str:
        """Moves a colour towards the ink until it meets WCAG AA, by default on any pale wash."""
        return _legible(colour, self.ink, on or self.wash(self.ink, 0.13))


LIGHT = Theme(
    page="#f1f3f7",
    card="#ffffff",
    line="#d9dee8",
    ink="#1b2030",
    muted="#586178",
    faint="#e8ebf1",
    marker="#8891a6",
    cut="#c4391a",
    unsure="#f0ac1e",
    pointer="#d66c00",
    watch="#b81273",
    system="#9a6fe0",
    user="#0068a8",
    assistant="#0aa27a",
    tool="#c97706",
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
    unsure="#8a600a",
    pointer="#ffc53d",
    watch="#ff7ac6",
    system="#c0a2f5",
    user="#3d97e0",
    assistant="#2fc59b",
    tool="#f0a53c",
)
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
def mix(under: str, over: str, strength: float) -> str:
    a, b = (bytes.fromhex(colour[1:]) for colour in (under, over))
    return "#" + bytes(round(x + (y - x) * strength) for x, y in zip(a, b, strict=True)).hex()


def contrast(one: str, other: str) -> float:
    """Returns WCAG's contrast ratio, which runs from 1 to 21."""

    def luminance(colour: str) -> float:
        shares = (value / 255 for value in bytes.fromhex(colour[1:]))
        red, green, blue = (
            s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares
        )
        return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)

    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


@cache
def _legible(colour: str, ink: str, on: str) -> str:
    steps = (mix(colour, ink, step / 20) for step in range(20))
    return next((step for step in steps if contrast(step, on) >= 4.5), ink)


@cache
def font(size: int = 13, bold: bool = False, mono: bool = False) -> QFont:
    system = QFontDatabase.SystemFont.FixedFont if mono else QFontDatabase.SystemFont.GeneralFont
    preferred = ["Menlo", "Consolas", "DejaVu Sans Mono"] if mono else ["Inter"]
    installed = [family for family in preferred if QFontDatabase.hasFamily(family)]
    made = QFont([*installed, QFontDatabase.systemFont(system).family()])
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
        app.setStyle("Fusion")
        app.setFont(font())
        app.setPalette(palette)
        app.setStyleSheet(sheet)
