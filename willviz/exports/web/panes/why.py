"""Why?: what the reply rests on, and the proof."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.app.why.marks import Marks
from willviz.app.why.report import report_at
from willviz.core.prompt.source import OPEN
from willviz.core.units import odds
from willviz.exports.web.markup import Html, join, tag
from willviz.exports.web.panes.parts import bar, bars, caption, head, marked

_TITLE = "Why?"
_LONGEST_QUOTED = 300


def why_pane(display: DisplayState, judged: list[int]) -> Html:
    """`judged` lists the budgets at which this question's answer has a verdict."""
    report = report_at(display)
    if report.status != "done":
        words = report.sentence
        if judged:
            nearest = min(judged, key=lambda budget: abs(budget - display.settings.budget))
            words = f"No verdict was measured at this budget. Drag to {nearest:,} to see one."
        return join(head(_TITLE), tag("p.nothing", words))
    parts = [caption(report.whose), tag("p.verdict", report.title), tag("p", report.sentence)]
    if report.other:
        change, reply = report.other
        said = phrases.excerpt(" ".join(reply.split()), _LONGEST_QUOTED, report.words)
        parts.append(tag("p", f"{change}: “", marked(Marks(report.words), OPEN, said), "”"))
    if report.bars:
        rows = (bar(label, p, odds(p)) for label, p in report.bars)
        parts += [caption(report.measured), bars(rows, "proof"), caption(report.legend)]
    method = tag("details.method", tag("summary", "How it was measured"), caption(report.method))
    return join(head(_TITLE), *parts, method)
