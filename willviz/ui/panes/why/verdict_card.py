"""The verdict on a reply: one sentence, and the measurements behind it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF

from willviz.app.actions.why import CloseVerdict, Explain, FindCauses
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import as_in_view
from willviz.app.why.scheduler import obstacle, verdict_key
from willviz.app.why_state import question_key, reply_key
from willviz.core.units import odds
from willviz.ui.drawing import highlights, phrases, theme
from willviz.ui.drawing.sketch import SMALL, STRONG, TINY, Face, Sketch, elide, paragraph, width_of
from willviz.ui.widgets.controls import Dispatch
from willviz.why import verdict_text
from willviz.why.findings import Failed, Verdict, Working

_EDGE = 10
_TITLE = Face(13, bold=True)
_LONGEST_QUOTED = 110


def verdict_on(display: DisplayState) -> Verdict | Working | Failed | None:
    """None unless the reply in view is being explained."""
    call, why = display.own_call, display.state.why
    if not (call and why.fact and why.explaining == reply_key(call)):
        return None
    finding = why.findings.get(verdict_key(display))
    if isinstance(finding, Verdict):
        return replace(finding, sent=as_in_view(finding.sent, display, finding.stem))
    if isinstance(finding, Failed):
        return finding
    question = question_key(display.fitter, display.state.counted_by)
    if not why.stem_of(question) and (failed := why.found(why.stem_key(question), Failed)):
        return failed
    if reason := obstacle(display.state):
        return Failed(reason)
    return finding if isinstance(finding, Working) else Working("Measuring its odds", 0, 3)


def draw_verdict(
    sketch: Sketch, display: DisplayState, dispatch: Dispatch, choose_fact: Callable[[], None]
) -> None:
    """Adds the card at the foot of the sketch."""
    if (finding := verdict_on(display)) is None:
        return
    colours, top, fact = theme.current(), sketch.height, display.state.why.fact
    room = sketch.width - 2 * _EDGE
    links: list[tuple[str, Callable[[], object]]] = []
    if isinstance(finding, Verdict):
        title, text = verdict_text.title(finding), verdict_text.sentence(finding)
        text += f" {phrases.UNSHIFTED}" * phrases.is_shifted(display)
        links = [("Which block caused it?", partial(dispatch, FindCauses()))]
    elif isinstance(finding, Working):
        title, text = f"Measuring “{fact}”", f"{finding.doing}…"
    else:
        title, text = "Not measured", finding.reason
        links = [("Try again", partial(dispatch, Explain()))]
    close = "Cancel" if isinstance(finding, Working) else "Close"
    size = width_of(close, SMALL)
    sketch.link(sketch.width - _EDGE - size, top + 7, close, partial(dispatch, CloseVerdict()))
    title = elide(title, _TITLE, room - size - 8)
    sketch.text(_EDGE, top + 6, title, _TITLE, colours.legible(colours.watch))
    lines = paragraph(text, SMALL, room)
    sketch.write(_EDGE, top + 25, lines, colours.ink)
    y = top + 29 + lines.height
    if isinstance(finding, Verdict):
        y = _evidence(sketch, y, finding)
    elif isinstance(finding, Working):
        sketch.box(QRectF(_EDGE, y, room, 4), colours.line, radius=2)
        done = room * (finding.done + 0.5) / finding.total
        sketch.box(QRectF(_EDGE, y, done, 4), colours.watch, radius=2)
        y += 9
    x = float(_EDGE)
    for text, click in [*links, ("Another fact…", choose_fact)]:
        x = sketch.link(x, y, text, click)
    card = QRectF(0, top, sketch.width, y + 22 - top)
    fill, border = (colours.wash(colours.watch, strength) for strength in (0.04, 0.45))
    sketch.box(card, fill, border, 10, under=True)
    sketch.height = card.bottom() + 4


def _evidence(sketch: Sketch, y: float, verdict: Verdict) -> float:
    colours, rows = theme.current(), verdict_text.evidence(verdict)
    room = sketch.width - 2 * _EDGE
    heading = phrases.odds_of(verdict.fact, verdict.stem)
    sketch.on(sketch.text(_EDGE, y, elide(heading, TINY, room), TINY, colours.muted), None, heading)
    y += 16
    label = max(width_of(name, SMALL) for name, _ in rows) + 8
    track = room - label - max(width_of(odds(score.p), STRONG) for _, score in rows) - 6
    most = max(0.1, *(score.p for _, score in rows))
    for name, score in rows:
        sketch.text(_EDGE, y, name, SMALL, colours.ink)
        bar = QRectF(_EDGE + label, y + 2, max(2, track * score.p / most), 11)
        sketch.box(bar, colours.watch, radius=2)
        sketch.text(bar.right() + 6, y, odds(score.p), STRONG, colours.ink)
        sketch.on(QRectF(_EDGE, y, room, 16), None, phrases.token_by_token(score))
        y += 17
    if verdict.other_reply is not None:
        lead = f"{verdict_text.other_answer(verdict)}: "
        reply = " ".join(verdict.other_reply.split())
        said = highlights.excerpt(reply, _LONGEST_QUOTED, verdict.fact)
        text = f"{lead}“{said}”"
        lines = paragraph(text, SMALL, room, highlights.watched(text, verdict.fact))
        sketch.write(_EDGE, y + 1, lines, colours.muted)
        y += lines.height + 2
    return y + 2
