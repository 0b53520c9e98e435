"""The words of the chat pane."""

from willviz.app.panes import phrases
from willviz.app.panes.rows import Row
from willviz.app.view.answer_check import Check
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.blocks import Block
from willviz.core.language import Later, tr, tr_count, translation
from willviz.core.prompt.app_cut import AppCut
from willviz.core.prompt.source import Section, Source, section_of
from willviz.core.reasoning import answer_in, has_reasoning, reasoning_in, without_reasoning

TITLE = Later("What you see")
SAVED = Later("✓ Memory updated")
TRANSLATED = Later("app's translation")
# The contexts of a catalog's entries for what stands in a chat.
SAID, FILLER = "said in a lesson's chat", "filler"
LONGEST = 3000  # characters in a bubble
LONGEST_BRIEF = 80  # keeps the cut in sight
LONGEST_COMPARED = 130


def place(display: DisplayState) -> str:
    # Translators: the place is such as "3 of 7".
    return (
        tr("next message")
        if display.turn is None
        else tr("turn {place}", place=phrases.place(display))
    )


def hidden_words(block: Block) -> str:
    """Stands for a block that an app would send but not show."""
    if saves_a_note(block):
        return SAVED()
    return tr("hidden by the app · {kind}", kind=phrases.hidden_as(block))


def saves_a_note(block: Block) -> bool:
    return (block.role, block.name) == ("tool", "remember") and not block.text.startswith("Error")


def translated(display: DisplayState, block: Block) -> str:
    """What a lesson's message, a recorded reply or filler means. Any other text gets ""."""
    text = without_reasoning(block).text.strip()
    words = translation(FILLER, text) if block.origin == "filler" else text
    if words == text and (known := display.state.translations):  # only a lesson has any
        if block.role == "tool" or block.origin in ("memory", "summary"):
            text = text if text in known else text.partition(": ")[2]  # after the app's heading
        words = known.get(text) or (text if block.role == "user" else translation(SAID, text))
    return "" if words == text or not text else words


def labelled(words: str) -> str:
    return tr("{label}: {translation}", label=TRANSLATED(), translation=words) if words else ""


def translated_draft(display: DisplayState) -> str:
    return display.state.translations.get(display.state.draft.strip(), "")


def translated_reply(display: DisplayState, answer: Answer | None) -> str:
    """It comes once the reply is written. If only its start is in view, it says so."""
    if answer is None or (answer.call and answer.call.stop is None):
        return ""
    words = translated(display, answer.block)
    if words and answer is display.answer and display.written < len(display.steps):
        # Translators: a token is selected, so the English above stops there.
        return tr("(the whole reply) {translation}", translation=words)
    return words


def translated_working(display: DisplayState) -> str:
    """What the scratchpad of a recorded reply means, once all of it is in view."""
    working = reasoning_in(display.call.text_at(display.written)) if display.call else ""
    return translated_quote(display, working)


def translated_quote(display: DisplayState, said: str) -> str:
    return translated(display, Block("assistant", said)) if said else ""


def under_excerpt(shown: str, meaning: str) -> str:
    """A translation starts at the beginning, so an excerpt from further on gets none."""
    return "" if shown.startswith("…") else meaning


def mark_words(display: DisplayState, source: Source) -> str:
    return str(phrases.MARKS.get(display.prompt.mark.get(source, ""), ""))


def is_filler(display: DisplayState, row: Row) -> bool:
    return all(display.history[s].origin == "filler" for s in row.folded if isinstance(s, int))


def fold_words(display: DisplayState, row: Row) -> str:
    if not is_filler(display, row):
        return more_turns(row)
    if row.dropped:
        return tr_count(
            "{count:,} filler turn, dropped", "{count:,} filler turns, dropped", row.size
        )
    return tr_count("{count:,} filler turn", "{count:,} filler turns", row.size)


def more_turns(row: Row) -> str:
    if row.dropped:
        return tr_count("{count:,} more turn, dropped", "{count:,} more turns, dropped", row.size)
    return tr_count("{count:,} more turn", "{count:,} more turns", row.size)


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
        faded = tr("Of the dropped turns, it gets only a summary")
        return faded if some_are_sent else tr("Above this line, it gets only a summary")
    if any(section_of(s) == Section.RECALLED for s in prompt.extra if s in prompt.parts):
        faded = tr("Of the dropped turns, it gets only what is recalled")
        return faded if some_are_sent else tr("Above this line, it gets only what is recalled")
    some_are_sent = some_are_sent or bool(AppCut.of(prompt).sent)
    faded = tr("The model doesn't see the dropped turns")
    return faded if some_are_sent else tr("The model sees nothing above this line")


def reply_words(display: DisplayState, answer: Answer | None) -> tuple[str, bool]:
    """The text for an answer, and whether it only stands in for one."""
    call = answer.call if answer else None
    whole = answer.block.text if answer else ""
    if call and answer is display.answer:
        whole = call.text_at(display.written)
    text = answer_in(whole)
    calling = call and call.stop is None and call.settings.tools and text.startswith(("<", "{"))
    if call and (calling or call.stop == "tool_call"):
        return _calling(call.tool), True
    if answer and answer.block.kind == "tool_call":  # a log can end with one
        return _calling(answer.block.name), True
    if has_reasoning(whole) and not text:
        return tr("Thinking…"), True
    waiting = phrases.activity(display) if answer is display.answer else ""
    return (text, False) if text else (waiting or tr("(nothing)"), True)


def _calling(tool: str) -> str:
    return tr("Calling {tool}…", tool=tool) if tool else tr("Calling a tool…")


def sign(found: Check | None) -> str:
    return "" if not found else "✓ " if found.found else "✕ "


def finding(found: Check | None) -> str:
    if not found:
        return ""
    # Translators: the reply has these words, or lacks them.
    return (
        tr("Has “{fact}”", fact=found.fact)
        if found.found
        else tr("Lacks “{fact}”", fact=found.fact)
    )
