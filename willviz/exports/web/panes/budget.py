"""Budget: the prompt to scale, under the recall curve or a plot of how the prompt grew."""

from unicodedata import east_asian_width

from willviz.app.panes import budget, plot
from willviz.app.panes.axis import Axis, Segment, segment_name, segment_names, segments
from willviz.app.panes.palette import role_of
from willviz.app.panes.phrases import dropped_label
from willviz.app.view.display_state import DisplayState
from willviz.app.why import fact_positions
from willviz.app.why.curve import Curve, curve_at
from willviz.core.language import figure, tr, tr_as
from willviz.core.units import odds
from willviz.exports.web.markup import Html, join, placed, tag, thousandths
from willviz.exports.web.panes.parts import caption, head
from willviz.exports.web.views import Views

_NARROWEST_TURN, _GROUP = 1 / 40, 1 / 8  # of the axis: narrower turns are drawn in groups this wide
_TICK_ROOM = 0.12  # of the axis, on a phone


def budget_pane(
    display: DisplayState, views: Views, axis: Axis, slides: bool, plotted: bool = True
) -> Html:
    """Every stop of a slider is drawn on the same axis.

    The drawings are hidden until the style shows them, since their labels mean nothing unplaced.
    """
    group = _GROUP if plotted else 2 * _GROUP  # a handout has a bare bar for every call
    pieces = segments(display, _NARROWEST_TURN * axis.knee, group * axis.knee)
    curve, whole, above = curve_at(display), display.breakdown, Html()
    words, tone = budget.what_happened(display, slides)
    if display.too_long:
        words, tone = str(display.too_long), "cut"
    if curve and any(curve.points):
        above = _curve(curve, axis)
    elif plotted:
        above = _growth(display, axis, pieces)
    return join(
        head(budget.TITLE(), str(whole if display.state.details else budget.in_brief(display))),
        above,
        _bar(display, views, axis, pieces),
        _ticks(axis, display.settings.budget),
        caption(budget.as_what_if(display, words), tone),
    )


def _across(axis: Axis, start: float, stop: float) -> str:
    left = axis.share(start)
    return f".x{thousandths(left)}.w{thousandths(axis.share(stop) - left)}"


def _label(text: str) -> Html:
    """Where there is no room for all the words, only the last is shown, or none."""
    lead, _, last = text.rpartition(" ")
    if last and east_asian_width(last[0]) == "W":  # in Chinese, a space doesn't part two words
        lead, last = "", text
    return join(tag("span", f"{lead} ") if lead else "", tag("b", last))


def _turns_label(display: DisplayState, piece: Segment) -> Html:
    """A name that doesn't end in its figures can't shrink to them, so they stand alone."""
    names = segment_names(display, piece, tr_as("the next message", "next"))
    return _label(names[0] if names[0].endswith(f" {names[-1]}") else names[-1])


def _bar(display: DisplayState, views: Views, axis: Axis, pieces: list[Segment]) -> Html:
    prompt, limit, used = display.prompt, display.settings.budget, display.breakdown.total
    boxes = []
    for piece in pieces:
        if not piece.turns:
            block = prompt.parts[piece.source].block
            style, label = f"added.{role_of(block)}", _label(budget.added_name(block))
        elif display.main:
            style, label = "newest", _label(tr_as("for a summary", "the request"))
        elif piece is pieces[-1]:
            style, label = "newest", _turns_label(display, piece)
        else:
            if piece.turns not in views.labels:
                views.labels[piece.turns] = _turns_label(display, piece)
            style, label = "earlier", views.labels[piece.turns]
        # A long handout has tens of thousands of these, and nothing in them needs escaping.
        classes = f"{style}{_across(axis, piece.start, piece.stop)}".replace(".", " ")
        boxes.append(Html(f'<i class="{classes}">{label}</i>'))
    room = "i.room.warns" if display.too_long else "i.room"
    boxes.append(tag(room + _across(axis, prompt.tokens, used), _label(budget.ROOM())))
    if not display.main and (unsent := dropped_label(display, prompt)):
        words = tag("b", unsent)
        boxes.append(tag(f"i.warns{_across(axis, max(used, limit), axis.top)}", words))
    elif used < limit:
        free = tr_as("unused tokens", "{tokens:,} free", tokens=limit - used)
        boxes.append(tag(f"i{_across(axis, used, limit)}", _label(free)))
    copies = fact_positions.positions(prompt, None, display.state.why.fact)
    dots = dict.fromkeys(placed(x=round(axis.share(position), 2)) for position in copies)
    handle = tag(f"u.handle{placed(x=axis.share(limit))}")
    return tag(
        "div.track",
        *boxes,
        *(tag(f"u.copy{x}") for x in dots),
        handle,
        aria_hidden="true",
        hidden="",
    )


def _ticks(axis: Axis, limit: int) -> Html:
    kept: list[int] = []
    for tokens in (limit, axis.top, *axis.ticks(6)):
        if all(abs(axis.share(tokens) - axis.share(other)) > _TICK_ROOM for other in kept):
            kept.append(tokens)
    # Where the scale breaks is marked, or else just before the first figure past it.
    bend = axis.share(axis.knee) + 0.02
    has_room = all(abs(bend - axis.share(other)) > _TICK_ROOM / 2 for other in kept)
    beyond = min((tokens for tokens in kept if tokens > axis.knee), default=None)
    ticks = []
    for tokens in kept:
        mark = tag("small", "⋯") if tokens == beyond and not has_room else ""
        ticks.append(tag(f"span{placed(x=axis.share(tokens))}", mark, figure(tokens)))
    if axis.zoomed and has_room:
        ticks.append(tag(f"span{placed(x=bend)}", "⋯"))
    return tag("div.ticks", *ticks, aria_hidden="true", hidden="")


def _growth(display: DisplayState, axis: Axis, pieces: list[Segment]) -> Html:
    turns, rows = [piece for piece in pieces if piece.turns], []
    for piece in turns:
        again = tag(f"i{placed(w=axis.share(piece.start))}")
        own = tag(f"i{placed(w=axis.share(piece.stop) - axis.share(piece.start))}")
        name = segment_name(display, piece, tr("your next message"))
        named = len(turns) <= 5 or piece in (turns[0], turns[-1])
        rows.append(tag("div", again, own, tag("span", tag("b", name)) if named else ""))
    return join(
        tag("p.legend", plot.growth_caption(display), hidden=""),
        tag("div.plot.growth", *rows, aria_hidden="true", hidden=""),
    )


def _curve(curve: Curve, axis: Axis) -> Html:
    top, line, area, marks = plot.scale(curve), "", "", []
    joined = False
    for span, p in zip(curve.spans, plot.heights(curve), strict=True):
        if p is None:
            marks.append(tag(f"i.unmeasured{_across(axis, span.low, span.high + 1)}"))
        else:
            left, right = (round(1000 * axis.share(x)) for x in (span.low, span.high + 1))
            down = round(1000 * (1 - p / top))
            line += f"V{down}H{right}" if joined else f"M{left} {down}H{right}"
            area += f"M{left} 1000V{down}H{right}V1000z"
        joined = p is not None
    marks += [
        tag(f"span.level{placed(y=p / top)}", tag("b", plot.tick(p))) for p in (0, top / 2, top)
    ]
    paths = tag("path.area", d=area), tag("path.line", d=line)
    marks.append(tag("svg", *paths, viewBox="0 0 1000 1000", preserveAspectRatio="none"))
    if cliff := plot.cliff(curve):
        x, y = axis.share(curve.spans[cliff.at].low), cliff.p / top
        marks.append(
            tag(f"span.cliff.{'right' if x < 0.55 else ''}{placed(x=x, y=y)}", cliff.words)
        )
    marks += [_level(curve, axis, level, level.p / top) for level in plot.levels(curve)]
    if here := curve.here:
        x = axis.share(curve.display.settings.budget)
        style = f"span.here.{'right' if x < 0.35 else ''}{placed(x=x, y=here.p / top)}"
        marks.append(tag(style, tag("b.fact", odds(here.p))))
    before, fact, after = plot.heading(curve)
    legend = [tag("span", before, tag("b.fact", fact), after)]
    if untold := curve.untold:
        marks.append(tag(f"i.untold{placed(y=untold.p / top)}"))
        legend.append(join(" ", tag("span.untold", plot.untold_words(untold.p))))
    drawing = tag("div.plot.curve", *marks, hidden="")
    return join(tag("p.legend", *legend), drawing, _in_words(curve))


def _level(curve: Curve, axis: Axis, level: plot.Level, y: float) -> Html:
    across = _across(axis, curve.spans[level.spans[0]].low, curve.spans[level.spans[-1]].high + 1)
    style = f"span.flat.{'proves' if level.proves else ''}{across}{placed(y=y)}"
    return tag(style, tag("b.fact", level.words))


def _in_words(curve: Curve) -> Html:
    """The curve in words, for a page that has lost its style."""
    levels = zip(curve.spans, plot.heights(curve), strict=True)
    words = (
        f"{figure(span.low)}–{figure(span.high)}: {odds(p)}" for span, p in levels if p is not None
    )
    return tag("p.unstyled", "; ".join(words))
