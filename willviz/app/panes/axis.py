"""The budget's axis, which zooms to the chat, and the prompt's pieces along it."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.other_curve import other_curve
from willviz.core.caching import cached_on_first
from willviz.core.language import figure, tr, tr_as
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.source import OPEN, Source

_CHAT_SHARE = 0.86  # of the width; the unused budget is squeezed into the rest
_WORTH_ZOOMING = 0.75  # a chat that takes more of the axis than this is drawn to one scale
_LEAST_ZOOM = 384  # tokens, while there is no turn to drop


class Axis(NamedTuple):
    """It is to scale from 0 to `knee`. The budgets from there to `top` all send the same."""

    top: int = 1
    knee: int = 1
    needed: int = 0  # one token less drops a turn; 0 if there is none to drop

    @property
    def zoomed(self) -> bool:
        return self.knee < self.top

    def share(self, tokens: float) -> float:
        """How far along the axis a number of tokens is, from 0 to 1."""
        tokens = min(tokens, self.top)
        if tokens <= self.knee:
            return tokens / self.knee * (_CHAT_SHARE if self.zoomed else 1)
        return _CHAT_SHARE + (1 - _CHAT_SHARE) * (tokens - self.knee) / (self.top - self.knee)

    def tokens(self, share: float) -> float:
        bend = self.share(self.knee)
        if share <= bend or not self.zoomed:
            return share / bend * self.knee
        return self.knee + (share - bend) / (1 - bend) * (self.top - self.knee)

    def ticks(self, most: int) -> range:
        """Returns round numbers for the part that is to scale."""
        steps = (digit * 10**power for power in range(1, 9) for digit in (1, 2, 5))
        return range(0, self.knee + 1, next(s for s in steps if s * max(1, most) >= self.knee))


@cached_on_first
def _largest_prompt(fitter: PromptFitter, top: int) -> int:
    return fitter.at(top)[0].tokens


def axis_for(display: DisplayState) -> Axis:
    settings = display.settings
    top = max(display.state.ceiling, settings.budget)
    if not display.counted:
        return Axis(top, top)
    used = display.prompt.tokens + settings.reserve
    if settings.history and not display.prompt.marks and used + display.dropped_tokens > top:
        # The chat outgrows every budget, which is known without fitting it a second time.
        return Axis(top, top, used if settings.budget == top and used > display.floor else 0)
    needed = max(_largest_prompt(display.fitter, top), display.prompt.tokens) + settings.reserve
    can_drop = needed > display.floor
    knee = needed if can_drop else max(needed, _LEAST_ZOOM)
    if display.state.why.other_curve and (other := other_curve(curve_at(display))):
        knee = max(knee, other.steps[-1].low)  # another tokenizer may need more for the same turns
    return Axis(top, knee if knee < top * _WORTH_ZOOMING else top, needed if can_drop else 0)


class Segment(NamedTuple):
    """A stretch of the prompt: a turn, several short ones, or blocks that the app added."""

    start: int
    stop: int
    source: Source  # of its first block
    turns: range = range(0)  # numbered from 1


def segments(display: DisplayState, least: float, grouped: float) -> list[Segment]:
    """If turns average under `least` tokens, they are joined into runs of `grouped` tokens."""
    prompt, found = display.prompt, list[Segment]()

    def begins(source: Source) -> int:
        """The tokens that open the reply go with the newest message."""
        return prompt.tokens if source == OPEN else prompt.starts[source]

    for source, following in pairwise(prompt.sources):
        if isinstance(source, int):
            break
        origin = prompt.parts[source].block.origin
        if found and prompt.parts[found[-1].source].block.origin == origin:
            found[-1] = found[-1]._replace(stop=begins(following))
        else:
            found.append(Segment(begins(source), begins(following), source))
    blocks = prompt.history
    starts = turn_starts(display)
    newest = bisect_left(blocks, starts[-1])
    reach = grouped if 2 * prompt.tokens < least * len(blocks) else 0
    at = 0
    while at < len(blocks):
        start = begins(blocks[at])
        within = bisect_right(blocks, start + reach, at, newest, key=begins) if reach else at
        turn, last = (bisect_right(starts, blocks[n]) for n in (at, max(at, within - 1)))
        end = bisect_left(blocks, starts[last]) if last < len(starts) else len(blocks)
        stop = begins(blocks[end] if end < len(blocks) else OPEN)
        found.append(Segment(start, stop, blocks[at], range(max(1, turn), last + 1)))
        at = end
    return found


def turn_starts(display: DisplayState) -> list[int]:
    """Returns the first source of each turn up to the one in view, or the next message."""
    starts = display.chat.landmarks.starts
    if display.main:  # the call that writes a summary has one message
        return [len(display.history) - 1]
    if display.turn is None:
        return [*starts, len(display.history) - 1]
    return starts[: bisect_right(starts, display.newest)] or [0]


def segment_names(display: DisplayState, piece: Segment, if_unsent: str) -> tuple[str, ...]:
    """Its name, and then a shorter one if it has any."""
    if display.main:
        return (tr_as("the one message that asks for a summary", "request"),)
    if display.turn is None and piece.stop == display.prompt.tokens:
        return (if_unsent,)
    first, last = piece.turns[0], piece.turns[-1]
    if first == last:
        return tr("turn {turn:,}", turn=first), figure(first)
    return tr("turns {first:,}–{last:,}", first=first, last=last), f"{figure(first)}–{figure(last)}"


def segment_name(display: DisplayState, piece: Segment, if_unsent: str) -> str:
    return segment_names(display, piece, if_unsent)[0]
