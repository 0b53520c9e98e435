"""The words of the budget pane, and of its bar."""

from willviz.app.panes.attachment import what_is_retrieved
from willviz.app.view.display_state import DisplayState
from willviz.core.blocks import Block
from willviz.core.language import Later
from willviz.core.prompt.breakdown import Breakdown, Term
from willviz.core.prompt.source import DOCUMENT, Section, section_of
from willviz.core.units import plural

TITLE = Later("Budget")
ROOM = Later("room for the reply")
_ADDED = {"tool": "tools", "attached": "document", "memory": "notes", "summary": "summary"}
_NEVER = (
    "1 turn is dropped, so the model never gets it.",
    "{turns:,} turns are dropped, so the model never gets them.",
)
_BLOCKS = ("1 block is dropped.", "{blocks:,} blocks are dropped.")
_BY_APP = "Your app stopped sending part of the chat, so no budget brings that back."
_SUMMED_UP = (
    "1 turn is dropped, so the model gets only a summary of it.",
    "{turns:,} turns are dropped, so the model gets only a summary of them.",
)
_RECALLED = (
    "1 turn is dropped, so the model gets only what is recalled of it.",
    "{turns:,} turns are dropped, so the model gets only what is recalled of them.",
)


def added_name(block: Block) -> str:
    return _ADDED.get(block.origin, "system")


def what_if(display: DisplayState) -> str:
    """Labels a budget that no call had: one past the cache, or one that cuts another app's chat."""
    if display.settings.budget > display.state.runnable:
        return "A what-if, by arithmetic alone. "
    imported = display.call is None and any(b.origin == "imported" for b in display.history[:1])
    return "A what-if: " if imported and display.counted and display.dropped else ""


def in_brief(display: DisplayState) -> Breakdown:
    """A prompt that no call has been given yet is still to send."""
    whole = Term("sent" if display.call else "to_send", display.prompt.tokens)
    return display.breakdown._replace(sent=(whole,))


def in_full(display: DisplayState) -> str:
    (calls, tokens), whole = display.sent_so_far, display.breakdown
    terms, markers = " + ".join(map(str, whole.sent)), plural(whole.markers, "token")
    said = [f"The prompt is {terms}. Its role markers take {markers} of that."]
    # Blocks are counted from the newest back, and the oldest of a very long chat never are.
    if display.dropped and display.part(display.dropped[0]).ids:
        said.append(f"Dropped: {plural(display.dropped_tokens, 'token')}.")
    if calls > 1:
        said.append(f"The {calls:,} calls made so far were sent {tokens:,} tokens in all.")
    return " ".join(said)


def what_happened(display: DisplayState, slides: bool = True) -> tuple[str, str]:
    """A sentence and its tone. It speaks of the slider only if there is one."""
    state, prompt, budget = display.state, display.prompt, display.settings.budget
    if display.counted and budget < display.floor and not display.too_long:
        return "The oldest steps of this tool loop are dropped to fit the budget.", "cut"
    if slides and display.counted and budget <= display.floor:
        always = ["the system block"]
        if display.settings.tools:
            always.append("the tools")
        if DOCUMENT in prompt.parts:
            always.append("the document")
        if "pinned" in prompt.mark.values():
            always.append("the pinned blocks")
        needs = f"{', '.join(always)}, the newest message and the reply's room need that much"
        return f"The handle stops at {display.floor:,}: {needs}.", "cut"
    if budget != (now := state.settings.budget):
        return f"This call had a budget of {budget:,}. The next one gets {now:,}.", "muted"
    if prompt.why == "history_off":
        return "History is off, so every earlier turn is dropped, whatever the budget.", "muted"
    if display.main:
        return "This call sums up the dropped turns, and has a budget too.", "muted"
    if display.counted and (blocks := display.unsent_blocks(prompt)):
        return _BLOCKS[blocks > 1].format(blocks=blocks), "cut"
    if display.counted and (unsent := display.unsent_turns(prompt)):
        one, many = _NEVER
        starts = display.chat.landmarks.starts
        if prompt.withheld and unsent == sum(start in prompt.dropped_by_app for start in starts):
            return _BY_APP, "cut"
        if prompt.covers:
            one, many = _SUMMED_UP
        elif any(section_of(source) == Section.RECALLED for source in prompt.extra):
            one, many = _RECALLED
        return one if unsent == 1 else many.format(turns=unsent), "cut"
    if prompt.dropped_by_app:
        return _BY_APP, "cut"
    if retrieved := what_is_retrieved(display):
        return retrieved, "muted"
    if display.counted and display.fitter.most > 1:
        if slides:
            return "It all fits the context window. Drag the handle left to drop a turn.", "muted"
        return "It all fits the context window.", "muted"
    return "The prompt and the reply must both fit the context window.", "muted"
