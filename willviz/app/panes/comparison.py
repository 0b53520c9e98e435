"""Names two answers to one question by what sets them apart."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.calls import Call
from willviz.core.language import Later, tr, tr_as, tr_count
from willviz.core.settings import Settings
from willviz.core.units import visible
from willviz.why.two_models import tokens_used

_UNGENERATED = {
    "filler": Later("Prepared filler", "title of an answer"),
    "imported": Later("Imported", "title of an answer"),
    "typed": Later("Edited by you", "title of an answer"),
}
_POLICIES = {
    "oldest": Later("Drop the oldest", "title of an answer"),
    "middle": Later("Drop the middle", "title of an answer"),
    "summary": Later("Sum up", "title of an answer"),
    "notes": Later("Store and recall", "title of an answer"),
    "stop": Later("Stop", "title of an answer"),
}
_MEMORY = {
    "off": Later("Memory: off", "title of an answer"),
    "all": Later("Memory: all", "title of an answer"),
    "recall": Later("Memory: recall", "title of an answer"),
}


def label(display: DisplayState, answer: Answer | None, other: Answer | None) -> tuple[str, str]:
    """Returns what sets an answer apart from the other, and some detail if any is needed."""
    if answer and not answer.call:
        how = _UNGENERATED.get(answer.block.origin) or tr_as("title of an answer", "Not recorded")
        return str(how), tr_as("of a reply", "not by this model")
    call, rival = answer.call if answer else None, other.call if other else None
    settings = call.settings if call and answer is not display.answer else display.settings
    title, budget = "", _budget(settings.budget)
    if call and call.cause == "forced" and len(call.steps) > call.inherited:
        title = tr("Forced “{words}”", words=visible(call.steps[call.inherited].chosen.piece))
    elif call and rival and call.start and call.start != rival.start:
        title = tr("Forced “{words}”", words=phrases.shortened(call.start, 40))
    elif call and rival and call.model.fingerprint != rival.model.fingerprint:
        title = call.model.name
    elif rival:
        if call and call.cause == "again" and settings.budget == rival.settings.budget:
            title = tr("Same answer again") if call.ids == rival.ids else tr("Asked again")
        elif call and settings == rival.settings and rival.cause == "again":
            title = tr("Earlier answer")
        if call and (pins := _pins(call)) != _pins(rival):
            pinned = tr_count("With {count:,} pinned block", "With {count:,} pinned blocks", pins)
            title = pinned if pins else tr("With nothing pinned")
        title = _difference(settings, rival.settings, display.state.settings) or title
    elif other is None and (then := call and call.settings):
        title = _difference(then, display.settings, display.state.settings) or title
    if call and call.cache.shifted:
        title = tr_as("answered with a shifted cache", "{title}, shifted", title=title or budget)
    prompt = call.prompt if call else display.prompt
    unsent, cut = phrases.dropped_label(display, prompt), phrases.cut_label(display, prompt)
    if call and rival and call.model.fingerprint != rival.model.fingerprint:
        return title, _of_another_model(display, call, rival, cut)
    rival_prompt = rival.prompt if rival else display.prompt
    rival_unsent = phrases.dropped_label(display, rival_prompt)
    if not title and (unsent != rival_unsent or (other and not rival)):
        return cut, budget if display.state.details else ""
    return title or budget, cut if unsent or rival_unsent else ""


def _of_another_model(display: DisplayState, call: Call, rival: Call, cut: str) -> str:
    """Each model counts in its own tokens, so one budget can drop other turns for each."""
    budgets = [
        display.settings.budget if each is display.call else each.settings.budget
        for each in (call, rival)
    ]
    if budgets[0] == budgets[1] or call.settings.budget == rival.settings.budget:
        return f"{tokens_used(call)} · {cut}"
    return f"{_budget(budgets[0])} · {tokens_used(call)} · {cut}"


def _budget(tokens: int) -> str:
    return tr("Budget {tokens:,}", tokens=tokens)


def _pins(call: Call) -> int:
    return sum(mark == "pinned" for _, mark in call.prompt.marks)


def _document(mine: Settings, theirs: Settings) -> str:
    own, other = mine.attachment, theirs.attachment
    if own is None:
        return tr("No document")
    if other and other.block == own.block:
        return tr("Passages") if own.in_passages else tr("Whole document")
    return tr("With {document}", document=phrases.shortened(own.name, 30))


def _difference(mine: Settings, theirs: Settings, now: Settings) -> str:
    """The first setting, other than the budget, in which two answers differ."""
    for name, words in (
        ("history", tr("History on") if mine.history else tr("History off")),
        ("think", tr("Scratchpad on") if mine.think else tr("Scratchpad off")),
        ("tools", tr("Tools on") if mine.tools else tr("Tools off")),
        ("memory", _MEMORY[mine.memory]()),
        ("attachment", _document(mine, theirs)),
        ("policy", _POLICIES[mine.policy]()),
        (
            "system",
            tr("This system prompt") if mine.system == now.system else tr("Old system prompt"),
        ),
    ):
        if getattr(mine, name) != getattr(theirs, name):
            return words
    if mine.budget == theirs.budget and mine.sampling != theirs.sampling:
        if mine.sampling.greedy:
            return tr("Likeliest tokens")
        return tr("Random draw {seed}", seed=mine.sampling.seed)
    return ""
