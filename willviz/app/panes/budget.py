"""The words of the budget pane, and of its bar."""

from willviz.app.panes.attachment import what_is_retrieved
from willviz.app.view.display_state import DisplayState
from willviz.core import amounts
from willviz.core.blocks import Block
from willviz.core.language import Later, sentences, series, tr, tr_as, tr_count
from willviz.core.prompt.breakdown import Breakdown, Term
from willviz.core.prompt.source import DOCUMENT, Section, section_of

TITLE = Later("Budget")
ROOM = Later("room for the reply")
_ADDED = {
    "tool": Later("tools", "part of a prompt"),
    "attached": Later("document", "part of a prompt"),
    "memory": Later("notes", "part of a prompt"),
    "summary": Later("summary", "part of a prompt"),
}
_BY_APP = Later("Your app stopped sending part of the chat, so no budget brings that back.")


def added_name(block: Block) -> str:
    return str(_ADDED.get(block.origin) or tr_as("part of a prompt", "system"))


def as_what_if(display: DisplayState, sentence: str) -> str:
    """Labels a budget that no call had: one past the cache, or one that cuts another app's chat."""
    if display.settings.budget > display.state.runnable:
        return sentences(tr("A what-if, by arithmetic alone."), sentence)
    imported = display.call is None and any(b.origin == "imported" for b in display.history[:1])
    if imported and display.counted and display.dropped:
        return tr("A what-if: {sentence}", sentence=sentence)
    return sentence


def in_brief(display: DisplayState) -> Breakdown:
    """A prompt that no call has been given yet is still to send."""
    whole = Term("sent" if display.call else "to_send", display.prompt.tokens)
    return display.breakdown._replace(sent=(whole,))


def in_full(display: DisplayState) -> str:
    (calls, tokens), whole = display.sent_so_far, display.breakdown
    said = [
        tr("The prompt is {terms}.", terms=" + ".join(map(str, whole.sent))),
        tr("Its role markers take {tokens} of that.", tokens=amounts.tokens(whole.markers)),
    ]
    # Blocks are counted from the newest back, and the oldest of a very long chat never are.
    if display.dropped and display.part(display.dropped[0]).ids:
        said.append(
            tr_count(
                "Dropped: {count:,} token.", "Dropped: {count:,} tokens.", display.dropped_tokens
            )
        )
    if calls > 1:
        said.append(
            tr(
                "The {calls:,} calls made so far were sent {tokens:,} tokens in all.",
                calls=calls,
                tokens=tokens,
            )
        )
    return sentences(*said)


def what_happened(display: DisplayState, slides: bool = True) -> tuple[str, str]:
    """A sentence and its tone. It speaks of the slider only if there is one."""
    state, prompt, budget = display.state, display.prompt, display.settings.budget
    if display.counted and budget < display.floor and not display.too_long:
        return tr("The oldest steps of this tool loop are dropped to fit the budget."), "cut"
    if slides and display.counted and budget <= display.floor:
        return _at_the_floor(display), "cut"
    if budget != (now := state.settings.budget):
        return tr(
            "This call had a budget of {then:,}. The next one gets {now:,}.", then=budget, now=now
        ), "muted"
    if prompt.why == "history_off":
        return tr("History is off, so every earlier turn is dropped, whatever the budget."), "muted"
    if display.main:
        return tr("This call sums up the dropped turns, and has a budget too."), "muted"
    if display.counted and (blocks := display.unsent_blocks(prompt)):
        return tr_count(
            "{count:,} block is dropped.", "{count:,} blocks are dropped.", blocks
        ), "cut"
    if display.counted and (unsent := display.unsent_turns(prompt)):
        return _turns_dropped(display, unsent), "cut"
    if prompt.dropped_by_app:
        return _BY_APP(), "cut"
    if retrieved := what_is_retrieved(display):
        return retrieved, "muted"
    if display.counted and display.fitter.most > 1:
        hint = tr("Drag the handle left to drop a turn.") if slides else ""
        return sentences(tr("It all fits the context window."), hint), "muted"
    return tr("The prompt and the reply must both fit the context window."), "muted"


def _at_the_floor(display: DisplayState) -> str:
    always = [tr_as("is always sent", "the system block")]
    if display.settings.tools:
        always.append(tr_as("is always sent", "the tools"))
    if DOCUMENT in display.prompt.parts:
        always.append(tr_as("is always sent", "the document"))
    if "pinned" in display.prompt.mark.values():
        always.append(tr_as("is always sent", "the pinned blocks"))
    return tr(
        "The handle stops at {floor:,}: {always_sent}, the newest message and the reply's room need"
        " that much.",
        floor=display.floor,
        always_sent=series(always),
    )


def _turns_dropped(display: DisplayState, turns: int) -> str:
    prompt, starts = display.prompt, display.chat.landmarks.starts
    if prompt.withheld and turns == sum(start in prompt.dropped_by_app for start in starts):
        return _BY_APP()
    if prompt.covers:
        return tr_count(
            "{count:,} turn is dropped, so the model gets only a summary of it.",
            "{count:,} turns are dropped, so the model gets only a summary of them.",
            turns,
        )
    if any(section_of(source) == Section.RECALLED for source in prompt.extra):
        return tr_count(
            "{count:,} turn is dropped, so the model gets only what is recalled of it.",
            "{count:,} turns are dropped, so the model gets only what is recalled of them.",
            turns,
        )
    return tr_count(
        "{count:,} turn is dropped, so the model never gets it.",
        "{count:,} turns are dropped, so the model never gets them.",
        turns,
    )
