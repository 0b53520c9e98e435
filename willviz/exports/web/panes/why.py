"""Why?: what the reply rests on, and the proof."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import DisplayState
from willviz.app.why.marks import Marks
from willviz.app.why.report import report_at
from willviz.core.language import tr
from willviz.core.prompt.source import OPEN
from willviz.core.units import odds
from willviz.exports.web.markup import Html, filled, join, tag
from willviz.exports.web.panes.parts import bar, bars, caption, head, in_language, marked
from willviz.exports.web.views import Views

_LONGEST_QUOTED = 300


def why_pane(display: DisplayState, views: Views, judged: list[int]) -> Html:
    """`judged` lists the budgets at which this question's answer has a verdict."""
    report = report_at(display)
    if report.status != "done":
        words = report.sentence
        if judged:
            nearest = min(judged, key=lambda budget: abs(budget - display.settings.budget))
            words = tr(
                "No verdict was measured at this budget. Drag to {budget:,} to see one.",
                budget=nearest,
            )
        return join(head(tr("Why?")), tag("p.nothing", words))
    parts = [caption(report.whose), tag("p.verdict", report.title), tag("p", report.sentence)]
    if report.other:
        change, reply = report.other
        said = phrases.excerpt(" ".join(reply.split()), _LONGEST_QUOTED, report.words)
        quoted = in_language(views.chat_lang, marked(Marks(report.words), OPEN, said))
        parts.append(tag("p", filled(tr("{change}: “{reply}”"), change=change, reply=quoted)))
    if report.bars:
        rows = (bar(label, p, odds(p)) for label, p in report.bars)
        parts += [caption(report.measured), bars(rows, "proof"), caption(report.legend)]
    method = tag(
        "details.method", tag("summary", tr("How it was measured")), caption(report.method)
    )
    return join(head(tr("Why?")), *parts, method)
