"""The colours. A role has one colour everywhere, told apart by lightness as well as hue."""

from dataclasses import dataclass
from functools import cache

from willviz.core.blocks import Block


def role_of(block: Block) -> str:
    """Names a block's colour. Tool blocks have the tool colour whatever their role."""
    return "tool" if block.origin == "tool" else block.role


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
        return self.role(role_of(block))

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
