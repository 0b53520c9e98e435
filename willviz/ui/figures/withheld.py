"""What a figure says of what it leaves out, which must never look unfinished."""

from willviz.app.view.display_state import DisplayState
from willviz.app.why.curve import curve_at
from willviz.app.why.report import is_explaining
from willviz.app.why.scheduler import attended
from willviz.core.language import Later
from willviz.privacy.veil import has_hidden_candidates, has_hidden_tokens, is_hidden

_EDITED = Later("This is withheld, because the chat's file was edited by hand.")
_UNSENT = Later("This is withheld, because it was found with a private note that was never sent.")
_PRIVATE = Later("This is withheld, because it could give a private note away.")
_HIDDEN_REPLY = Later("Each (•) is a token of a reply that repeats a private note, and is hidden.")
_HIDDEN_NOTE = Later(
    "Each (•) is a hidden token of a private note, or of a reply that repeats one."
)
_HIDDEN_CANDIDATES = Later(
    "Each (•) is a candidate that is hidden, since it could spell a private note."
)


def why_withheld(pane: str, whole: DisplayState, shown: DisplayState, with_notes: bool) -> str:
    """It is empty if the pane still has its subject in what is `shown`."""
    if not _has_lost(pane, whole, shown):
        return ""
    if whole.state.edited:
        return _EDITED()
    return _UNSENT() if with_notes else _PRIVATE()


def _has_lost(pane: str, whole: DisplayState, shown: DisplayState) -> bool:
    match pane:
        case "why":
            return is_explaining(whole) and not is_explaining(shown)
        case "causes":
            return bool(whole.of_chat.ranking_request) and not shown.of_chat.ranking_request
        case "attention":
            return attended(whole) != attended(shown)
        case "next_token":
            return bool(shown.call and is_hidden(shown.call))
        case "budget" if (before := curve_at(whole)) and (after := curve_at(shown)):
            return sum(map(bool, after.points)) < sum(map(bool, before.points))
    return False


def legend(pane: str, shown: DisplayState, stack_view: str) -> str:
    calls = [answer.call for answer in (shown.answer, shown.beside) if answer and answer.call]
    if (pane, stack_view) == ("stack", "tokens") and has_hidden_tokens(shown.prompt):
        return _HIDDEN_NOTE()
    if pane in ("chat", "stack") and any(map(is_hidden, calls)):
        return _HIDDEN_REPLY()
    if pane == "next_token" and shown.call and has_hidden_candidates(shown.call):
        return _HIDDEN_CANDIDATES()
    return ""
