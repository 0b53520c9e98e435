"""The words and bars of the next token's pane."""

from collections.abc import Sequence

from willviz.app.panes import phrases
from willviz.app.panes.stack import END
from willviz.app.view.display_state import Answer
from willviz.app.why.curve import Curve
from willviz.core.calls import Call, Choice, Step, spoken
from willviz.core.language import Later, tr, tr_as
from willviz.core.units import odds, percent, visible

TITLE = Later("Next token")
CAPTION = Later("The model writes one token at a time, and gives each a probability.")
OTHERS = Later("all others")
LEAD = 18  # characters of the reply before the token


def place(steps: Sequence[Step], index: int, lead: int = LEAD) -> str:
    before = " ".join(spoken(steps[:index]).split())
    if phrases.fitting(before[::-1], lead) < len(before):
        before = f"…{before[-phrases.fitting(before[::-1], lead - 1) :]}"
    return tr("after “{words}”", words=before) if index else tr_as("of the reply", "at the start")


def candidates(step: Step, rows: int) -> list[Choice]:
    """The likeliest tokens. The chosen one is among them, however unlikely it was."""
    choices = list(step.top[:rows])
    if all(choice.id != step.chosen.id for choice in choices):
        choices[rows - 1 :] = [step.chosen]
    return choices


def with_the_rest(shares: list[float]) -> list[float]:
    return [*shares, max(0.0, round(1 - sum(shares), 6))]


def name(choice: Choice, call: Call, details: bool) -> str:
    """The simple view names the end token, and leaves out the space that most words begin with."""
    piece, last = choice.piece, call.steps[-1]
    if last.ends and choice.id == last.chosen.id and not details:
        return END()
    return visible(piece if details or not piece.strip() else piece.removeprefix(b" "))


def unscored(answer: Answer) -> str:
    return {
        "filler": tr("This reply is prepared filler, so it has no probabilities."),
        "imported": tr("This reply is imported, so it has no probabilities."),
        "typed": tr("This reply is edited by you, so it has no probabilities."),
    }.get(answer.block.origin) or tr("This reply is not recorded, so it has no probabilities.")


def watch_words(curve: Curve) -> tuple[str, str]:
    """What stands before the named fact, which is the curve's opening words, and its figures."""
    here, lead = curve.here, " ".join(curve.stem.text.split()) if curve.stem else "…"
    figures = odds(here.p) if here else tr("not measured yet")
    if here and curve.display.state.details:
        figures = tr("{odds} · rank {rank:,}", odds=figures, rank=here.rank)
    if lead:
        # Translators: {fact} must come last, since it is drawn in another colour.
        return tr("After “{words}”: {fact}", words=lead, fact=""), figures
    # Translators: {fact} must come last, since it is drawn in another colour.
    return tr("As the opening: {fact}", fact=""), figures


def what_happened(step: Step) -> str:
    share = percent(step.chosen.p)
    if step.forced:
        return tr("The forced token had a probability of {percent}.", percent=share)
    return tr("The picked token had a probability of {percent}.", percent=share)
