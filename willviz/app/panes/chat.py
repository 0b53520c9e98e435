"""The words of the chat pane."""

from willviz.app.panes import phrases
from willviz.app.panes.rows import Row
from willviz.app.view.answer_check import Check
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.blocks import Block
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.source import Section, Source, section_of
from willviz.core.reasoning import answer_in, has_reasoning
from willviz.core.units import plural

TITLE = "What you see"
SAVED = "✓ Memory updated"
LONGEST = 3000  # characters in a bubble
LONGEST_BRIEF = 80  # keeps the cut in sight
LONGEST_COMPARED = 130


def place(display: DisplayState) -> str:
    return "next message" if display.turn is None else f"turn {phrases.place(display)}"


def hidden_words(block: Block) -> str:
    """Stands for a block that an app would send but not show."""
    remembers = (block.role, block.name) == ("tool", "remember")
    saved = remembers and not block.text.startswith("Error")
    return SAVED if saved else f"hidden by the app · {phrases.hidden_as(block)}"


def mark_words(display: DisplayState, source: Source) -> str:
    return str(phrases.MARKS.get(display.prompt.mark.get(source, ""), ""))


def is_filler(display: DisplayState, row: Row) -> bool:
    return all(display.history[s].origin == "filler" for s in row.folded if isinstance(s, int))


def fold_words(display: DisplayState, row: Row) -> str:
    turns = plural(row.size, "filler turn" if is_filler(display, row) else "more turn")
    return f"{turns}, dropped" if row.dropped else turns


def side_by_side(mine: Answer | None, beside: Answer) -> list[Answer | None]:
    """The older answer is on the left."""
    node = mine.node if mine else None
    older = node is not None and beside.node is not None and node < beside.node
    return [mine, beside] if older else [beside, mine]


def remark(answer: Answer) -> str:
    return phrases.stop_label(answer.call) if answer.call else phrases.not_generated(answer.block)


def cut_words(display: DisplayState) -> str:
    prompt, last = display.prompt, display.dropped[-1]
    above = (source for run in prompt.runs if run.start < last for source in run)
    some_are_sent = any(prompt.parts[source].block.role != "system" for source in above)
    if prompt.covers or phrases.has_an_apps_summary(prompt):
        faded = "Of the dropped turns, it gets only a summary"
        return faded if some_are_sent else "Above this line, it gets only a summary"
    if any(section_of(s) == Section.RECALLED for s in prompt.extra if s in prompt.parts):
        faded = "Of the dropped turns, it gets only what is recalled"
        return faded if some_are_sent else "Above this line, it gets only what is recalled"
    some_are_sent = some_are_sent or bool(AppCut.of(prompt).sent)
    faded = "The model doesn't see the dropped turns"
    return faded if some_are_sent else "The model sees nothing above this line"


def reply_words(display: DisplayState, answer: Answer | None) -> tuple[str, bool]:
    """The text for an answer, and whether it only stands in for one."""
    call = answer.call if answer else None
    whole = answer.block.text if answer else ""
    if call and answer is display.answer:
        whole = call.text_at(display.written)
    text = answer_in(whole)
    calling = call and call.stop is None and call.settings.tools and text.startswith(("<", "{"))
    if calling or (call and call.stop == "tool_call"):
        return f"Calling {call.tool if call and call.tool else 'a tool'}…", True
    if answer and answer.block.kind == "tool_call":  # a log can end with one
        return f"Calling {answer.block.name or 'a tool'}…", True
    if has_reasoning(whole) and not text:
        return "Thinking…", True
    waiting = phrases.activity(display) if answer is display.answer else ""
    return (text, False) if text else (waiting or "(nothing)", True)


def sign(found: Check | None) -> str:
    return "" if not found else "✓ " if found.found else "✕ "


def finding(found: Check | None) -> str:
    return f"{'Has' if found.found else 'Lacks'} “{found.fact}”" if found else ""
