"""The panes laid out as in the window, with a slider that moves through the measured cuts."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from willviz.app.panes import phrases, plot
from willviz.app.panes.axis import Axis, axis_for
from willviz.app.panes.stack import band_words
from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.cuts import Cuts, has_verdict
from willviz.core import amounts
from willviz.core.blocks import Mark
from willviz.core.language import figure, tr, tr_as, tr_count
from willviz.core.units import odds
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.budget import budget_pane
from willviz.exports.web.panes.cache import cache_pane
from willviz.exports.web.panes.chat import UNANSWERED, chat_pane
from willviz.exports.web.panes.memory import compaction_pane, memory_pane
from willviz.exports.web.panes.next_token import next_token_pane
from willviz.exports.web.panes.stack import stack_pane
from willviz.exports.web.panes.why import why_pane
from willviz.exports.web.views import Views
from willviz.privacy.veil import is_hidden, reply_of

PANES = ("chat", "stack", "memory", "compaction", "budget", "next_token", "cache", "why")
_NOTCHES = 1000  # of the slider, along the budget's axis
_LONGEST_LISTED = 160  # characters of an answer in the table of cuts


@dataclass(frozen=True)
class Arrangement:
    """One state of a board. A lesson's step has one before its action, and one after."""

    cuts: Cuts
    shown: Collection[str]
    spare: Collection[str] = ()  # the panes that a reader can add
    featured: str = ""
    stack_view: str = "blocks"
    greeting: Sequence[str] = ()
    solved: Collection[int] = ()  # the cuts at which the reader has done the step
    guides: Sequence[Mapping[str, Html]] = ()  # for each cut, the step's words that follow it
    leading: Sequence[str] = ()  # the one or two panes that a phone shows with the step's words
    offered: Sequence[tuple[int, Mark]] = ()  # the blocks that a reader can mark

    @cached_property
    def judged(self) -> list[int]:
        """The budgets that have a verdict."""
        return [each.settings.budget for each in self.cuts.displays if has_verdict(each)]

    @cached_property
    def panes(self) -> list[str]:
        """Those on show. A verdict is never left out, and a band joins the chat to the stack."""
        names = {*self.shown, "why"} if self.judged else {*self.shown}
        return sorted(names | {"band"} if {"chat", "stack"} <= names else names)

    @cached_property
    def axis(self) -> Axis:
        return axis_for(self.cuts.first)


def board(arrangements: Mapping[str, Arrangement], views: Views) -> Html:
    """The last arrangement is in the page itself, for paper and for a browser without scripts."""
    plans = {name: _plan(each, views) for name, each in arrangements.items()}
    *_, last = arrangements.values()
    cuts, shown = last.cuts, last.panes
    drawn = draw_panes(last, cuts.first, views)

    def pane(name: str, *more: Html) -> Html:
        view = drawn.get(name, Html()) if name in shown else Html()
        number = views.add(view)
        views.write(number)
        style = "section.pane" if name in shown else "section.pane.off"
        style = f"{style}.featured" if name == last.featured else style
        return tag(style, tag("div.view", view, data_view=number), *more, data_pane=name)

    slider = tag("input", type="range", min=0, max=_NOTCHES, aria_label=tr("Token budget"))
    centre = tag("div.centre", *map(pane, ("stack", "memory", "compaction")))
    upper = tag("div.upper", pane("chat"), pane("band"), centre)
    return join(
        tag(
            "div.board",
            upper,
            pane("budget", slider),
            tag("div.side", *map(pane, ("next_token", "cache", "why"))),
            data_plans=json.dumps(plans, ensure_ascii=False, separators=(",", ":")),
        ),
        _table(cuts, views) if cuts.displays[1:] else "",
    )


def _plan(arrangement: Arrangement, views: Views) -> dict[str, object]:
    """What the script needs: for each stop of the slider, the number of each pane's view."""
    cuts, axis = arrangement.cuts, arrangement.axis
    stops = [
        {
            "at": round(_NOTCHES * axis.share(display.settings.budget)),
            "says": f"{amounts.tokens(display.settings.budget)} · {_sent(display)}",
            "solves": at in arrangement.solved,
            "views": {n: views.add(v) for n, v in draw_panes(arrangement, display, views).items()},
        }
        for at, display in enumerate(cuts.displays)
    ]
    for stop, guide in zip(stops, arrangement.guides, strict=False):
        stop["guide"] = {name: views.add(words) for name, words in guide.items()}
    return {
        "stops": stops,
        "start": cuts.start,
        "shown": arrangement.panes,
        "featured": arrangement.featured,
        "leading": arrangement.leading,
    }


def draw_panes(arrangement: Arrangement, display: DisplayState, views: Views) -> dict[str, Html]:
    slides = bool(arrangement.cuts.displays[1:])
    painters: dict[str, Callable[[], Html]] = {
        "chat": lambda: chat_pane(display, views, arrangement.greeting),
        "band": lambda: tag("p", band_words(display), " →"),
        "stack": lambda: stack_pane(
            display, views, arrangement.stack_view, offered=arrangement.offered
        ),
        "memory": lambda: memory_pane(display, views),
        "compaction": lambda: compaction_pane(display, views),
        "budget": lambda: budget_pane(display, views, arrangement.axis, slides),
        "next_token": lambda: next_token_pane(display, views),
        "cache": lambda: cache_pane(display),
        "why": lambda: why_pane(display, views, arrangement.judged),
    }
    wanted = {*arrangement.panes, *arrangement.spare, "band"}
    return {name: paint() for name, paint in painters.items() if name in wanted}


def _sent(display: DisplayState) -> str:
    return phrases.cut_label(display, display.prompt)


def _table(cuts: Cuts, views: Views) -> Html:
    """Stands in for the slider on paper, and in a browser without scripts."""
    curve, rows = curve_at(cuts.first), []
    for display in reversed(cuts.displays):
        reply = reply_of(display.call) if display.call else UNANSWERED()
        cells = [figure(display.settings.budget), _sent(display), figure(display.prompt.tokens)]
        if curve:
            there = curve_at(display)
            cells.append(odds(there.here.p) if there and there.here else tr("not measured"))
        lang = views.chat_lang if display.call and not is_hidden(display.call) else None
        said = tag("td", phrases.shortened(reply, _LONGEST_LISTED), dir="auto", lang=lang)
        style = "tr.chosen" if display is cuts.first else "tr"
        rows.append(tag(style, *(tag("td", cell) for cell in cells), said))
    probability = ["".join(plot.heading(curve))] if curve else []
    titles = [
        tr("Budget"),
        tr_as("column", "Turns"),
        tr("Tokens sent"),
        *probability,
        tr_as("column", "Answer"),
    ]
    about = tr_count(
        "The same question at {count:,} budget", "The same question at {count:,} budgets", len(rows)
    )
    return tag(
        "table.cuts",
        tag("caption", about),
        tag("thead", tag("tr", *(tag("th", title) for title in titles))),
        tag("tbody", *rows),
    )
