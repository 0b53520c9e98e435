"""The words and rows that say where the model looked."""

from typing import NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.app.why.heat_map import heat_map_at
from willviz.app.why.scheduler import attended
from willviz.core.language import Later, sentences, tr
from willviz.core.units import percent, visible
from willviz.why.findings import Attention

TITLE = Later("Attention")


class Look(NamedTuple):
    """One earlier token, and its share of the attention."""

    position: int
    piece: str
    share: float
    watched: bool

    @property
    def place(self) -> str:
        return tr("token {number:,}", number=self.position + 1)


def copies_of(display: DisplayState, text: str) -> list[int]:
    """The positions, among those that attention is shown over, of the tokens that spell a text."""
    stop = len(attended(display))
    return [at for at in fact_positions.positions(display.prompt, display.call, text) if at < stop]


def head_for(attention: Attention, positions: list[int]) -> tuple[int, int]:
    """The layer and the head that give these tokens most."""
    shares = attention.weights[:, :, positions].sum(axis=2)
    layer, head = divmod(int(shares.argmax()), shares.shape[1])
    return layer, head


def moment(display: DisplayState) -> str:
    place = len(attended(display))
    return tr("before writing “{token}”", token=_piece(display, place)) if place else ""


def head_name(display: DisplayState) -> str:
    """It is empty while the mean of all heads is shown."""
    head = display.state.why.head
    return tr("Layer {layer}, head {head}", layer=head[0] + 1, head=head[1] + 1) if head else ""


def lead(display: DisplayState) -> str:
    if head := display.state.why.head:
        return tr("Layer {layer}, head {head} looks most at:", layer=head[0] + 1, head=head[1] + 1)
    return tr("All heads together look most at:")


def looks(display: DisplayState, most: int) -> list[Look]:
    """The tokens that get most, the largest share first."""
    shares, why = heat_map_at(display).shares, display.state.why
    copies = copies_of(display, why.fact)
    ranked = sorted(range(why.hide_first, len(shares)), key=lambda at: -shares[at])
    return [
        Look(at, _piece(display, at), shares[at], at in copies) for at in ranked[: max(0, most)]
    ]


def in_brief(display: DisplayState) -> str:
    """The first few looks on one line."""
    listed = (f"“{look.piece}” ({look.place}) {percent(look.share)}" for look in looks(display, 3))
    return sentences(lead(display), " · ".join(listed))


def _piece(display: DisplayState, position: int) -> str:
    prompt = display.prompt
    if position >= prompt.tokens:
        steps = display.steps[position - prompt.tokens :]
        return visible(steps[0].chosen.piece) if steps else ""
    source, offset = prompt.locate(position)
    return visible(prompt.parts[source].pieces[offset])
