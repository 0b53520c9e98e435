"""The words of the budget pane, and of its bar."""

from willviz.app.view.display_state import DisplayState
from willviz.core.blocks import Block
from willviz.core.prompt.breakdown import Breakdown, Term
from willviz.core.prompt.source import Section, section_of
from willviz.core.units import plural

TITLE = "Budget"
ROOM = "room for the reply"
_ADDED = {"tool": "tools", "memory": "notes", "summary": "summary"}
_NEVER = (
    "1 turn isn't sent, so the model never gets it.",
    "{turns:,} turns aren't sent, so the model never gets them.",
)
_SUMMED_UP = (
    "1 turn isn't sent, so the model gets only a summary of it.",
    "{turns:,} turns aren't sent, so the model gets only a summary of them.",
)
_RECALLED = (
    "1 turn isn't sent, so the model gets only what is recalled of it.",
    "{turns:,} turns aren't sent, so the model gets only what is recalled of them.",
)


def added_name(block: Block) -> str:
    return _ADDED.get(block.origin, "system")


def unsent_words(display: DisplayState, unsent: int) -> str:
    if display.prompt.why == "history_off":
        return f"{plural(unsent, 'turn')} not sent"
    return "1 turn doesn't fit" if unsent == 1 else f"{unsent:,} turns don't fit"


def what_if(display: DisplayState) -> str:
    """Labels a budget that no call had: one past the cache, or one that cuts another app's chat."""
    if display.settings.budget > display.state.runnable:
        return "A what-if, by arithmetic alone. "
    imported = display.call is None and any(b.origin == "imported" for b in display.history[:1])
    return "A what-if: " if imported and display.counted and display.dropped else ""


def in_brief(whole: Breakdown) -> Breakdown:
    return whole._replace(sent=(Term("history", "sent", sum(t.tokens for t in whole.sent)),))


def in_full(display: DisplayState) -> str:
    (calls, tokens), whole = display.sent_so_far, display.breakdown
    # Blocks are counted from the newest back, and the oldest of a very long chat never are.
    is_known = display.dropped and display.part(display.dropped[0]).ids
    dropped = f" Not sent: {display.dropped_tokens:,}." if is_known else ""
    return (
        f"Sent: {' + '.join(map(str, whole.sent))}, with {plural(whole.markers, 'role marker')}."
        f"{dropped} Over the whole chat: {plural(tokens, 'token')} in {plural(calls, 'call')}."
    )


def what_happened(display: DisplayState, slides: bool = True) -> tuple[str, str]:
    """A sentence and its tone. It speaks of the slider only if there is one."""
    state, prompt, budget = display.state, display.prompt, display.settings.budget
    if slides and display.counted and budget <= display.floor:
        always = ["the system block"]
        if display.settings.tools:
            always.append("the tools")
        if "pinned" in prompt.mark.values():
            always.append("the pinned blocks")
        needs = f"{', '.join(always)}, the newest message and the reply's room need that much"
        return f"The slider stops at {display.floor:,}: {needs}.", "cut"
    if budget != (now := state.settings.budget):
        return f"This call had a budget of {budget:,}. The next one gets {now:,}.", "muted"
    if prompt.why == "history_off":
        return "History is off, so no earlier turn is sent, whatever the budget.", "muted"
    if display.main:
        return "This call sums up turns that don't fit, and has a budget too.", "muted"
    if display.counted and (unsent := display.unsent_turns(prompt)):
        one, many = _NEVER
        if prompt.covers:
            one, many = _SUMMED_UP
        elif any(section_of(source) == Section.RECALLED for source in prompt.extra):
            one, many = _RECALLED
        return one if unsent == 1 else many.format(turns=unsent), "cut"
    if display.counted and display.fitter.most > 1:
        if slides:
            return "It all fits the context window. Drag the handle left to drop a turn.", "muted"
        return "It all fits the context window.", "muted"
    return "The prompt and the reply must both fit the context window.", "muted"
