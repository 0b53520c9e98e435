"""Names two answers to one question by what sets them apart."""

from willviz.app.panes import phrases
from willviz.app.view.display_state import Answer, DisplayState
from willviz.core.calls import Call
from willviz.core.settings import Settings
from willviz.core.units import plural, visible
from willviz.why.two_models import tokens_used


def label(display: DisplayState, answer: Answer | None, other: Answer | None) -> tuple[str, str]:
    """Returns what sets an answer apart from the other, and some detail if any is needed."""
    if answer and not answer.call:
        return phrases.not_generated(answer.block).capitalize(), "not by this model"
    call, rival = answer.call if answer else None, other.call if other else None
    settings = call.settings if call and answer is not display.answer else display.settings
    title = budget = f"Budget {settings.budget:,}"
    if call and call.cause == "forced" and len(call.steps) > call.inherited:
        title = f"Forced “{visible(call.steps[call.inherited].chosen.piece)}”"
    elif call and rival and call.start and call.start != rival.start:
        title = f"Forced “{phrases.shortened(call.start, 40)}”"
    elif call and rival and call.model.fingerprint != rival.model.fingerprint:
        title = call.model.name
    elif rival:
        if call and call.cause == "again" and settings.budget == rival.settings.budget:
            title = "Same answer again" if call.ids == rival.ids else "Asked again"
        elif call and settings == rival.settings and rival.cause == "again":
            title = "Earlier answer"
        if call and (pins := _pins(call)) != _pins(rival):
            title = f"With {plural(pins, 'pinned block')}" if pins else "With nothing pinned"
        title = _difference(settings, rival.settings, display.state.settings) or title
    elif other is None and (then := call and call.settings):
        title = _difference(then, display.settings, display.state.settings) or title
    if call and call.cache.shifted:
        title = f"{title}, shifted"
    prompt = call.prompt if call else display.prompt
    unsent, cut = phrases.dropped_label(display, prompt), phrases.cut_label(display, prompt)
    if call and rival and call.model.fingerprint != rival.model.fingerprint:
        return title, _of_another_model(display, call, rival, cut)
    rival_prompt = rival.prompt if rival else display.prompt
    rival_unsent = phrases.dropped_label(display, rival_prompt)
    if title == budget and (unsent != rival_unsent or (other and not rival)):
        return cut, budget if display.state.details else ""
    return title, cut if unsent or rival_unsent else ""


def _of_another_model(display: DisplayState, call: Call, rival: Call, cut: str) -> str:
    """Each model counts in its own tokens, so one budget can drop other turns for each."""
    budgets = [
        display.settings.budget if each is display.call else each.settings.budget
        for each in (call, rival)
    ]
    if budgets[0] == budgets[1] or call.settings.budget == rival.settings.budget:
        return f"{tokens_used(call)} · {cut}"
    return f"Budget {budgets[0]:,} · {tokens_used(call)} · {cut}"


def _pins(call: Call) -> int:
    return sum(mark == "pinned" for _, mark in call.prompt.marks)


def _document(mine: Settings, theirs: Settings) -> str:
    own, other = mine.attachment, theirs.attachment
    if own is None:
        return "No document"
    if other and other.block == own.block:
        return "Passages" if own.in_passages else "Whole document"
    return f"With {phrases.shortened(own.name, 30)}"


def _difference(mine: Settings, theirs: Settings, now: Settings) -> str:
    """The first setting, other than the budget, in which two answers differ."""
    for name, words in (
        ("history", f"History {'on' if mine.history else 'off'}"),
        ("think", f"Scratchpad {'on' if mine.think else 'off'}"),
        ("tools", f"Tools {'on' if mine.tools else 'off'}"),
        ("memory", f"Memory: {mine.memory}"),
        ("attachment", _document(mine, theirs)),
        ("policy", phrases.POLICIES[mine.policy]().capitalize()),
        ("system", f"{'This' if mine.system == now.system else 'Old'} system prompt"),
    ):
        if getattr(mine, name) != getattr(theirs, name):
            return words
    if mine.budget == theirs.budget and mine.sampling != theirs.sampling:
        return "Likeliest tokens" if mine.sampling.greedy else f"Random draw {mine.sampling.seed}"
    return ""
