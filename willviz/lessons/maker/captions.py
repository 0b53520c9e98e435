"""Proposes each step's words, claims and question, from what really happened in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten

from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_in_question
from willviz.app.view.resolve import resolve
from willviz.app.why.report import report_at
from willviz.core.attachment import Attachment
from willviz.core.settings import Settings
from willviz.core.units import plural
from willviz.lessons.format import formulas
from willviz.lessons.format.lesson import ClaimCheck, Prediction
from willviz.lessons.format.measures import Reading, Unmeasured
from willviz.lessons.maker.draft import DraftStep, LessonDraft, quoted, reading
from willviz.lessons.maker.retelling import Moment
from willviz.lessons.maker.scripting import system_text
from willviz.why.facts import mentions

_FIRST_WORDS = re.compile(r"\S{1,30}(\s+\S{1,30}){0,4}(?!\S)")
_BUTTONS = {
    "turn": "Send it",
    "cut": "Drag it for me",
    "again": "Ask again",
    "forced": "Force it",
    "filler": "Add them",
    "written": "Add it",
    "why": "Why?",
    "verdict": "Why?",
    "curve": "Draw the curve",
}
_PANES = {
    "cut": "budget",
    "curve": "budget",
    "filler": "budget",
    "forced": "next_token",
    "why": "why",
    "verdict": "why",
}
_SWITCHES = {
    "history": ("Sending the history is off.", "Sending the history is on."),
    "tools": ("Tools are off.", "Tools are on."),
    "think": ("The scratchpad is off.", "The scratchpad is on."),
    "keep_reasoning": ("Sending old reasoning is off.", "Sending old reasoning is on."),
}
_POLICIES = {
    "oldest": "When the window is full, the app drops the oldest turns.",
    "middle": "When the window is full, the app keeps the first turn and drops the middle.",
    "summary": "When the window is full, the app has the model sum up the dropped turns.",
    "notes": "When the window is full, the app recalls the dropped turns that match the message.",
    "stop": "When the window is full, the app stops.",
}
_AUTHORS = {
    "imported": "Another chat app's model wrote the reply.",
    "typed": "A person wrote the reply.",
}
# By whether the fact was sent, and whether the reply has it.
_FATES = {
    (True, True): "“{fact}” was in the prompt, and the reply has it.",
    (True, False): "“{fact}” was in the prompt, but the reply lacks it.",
    (False, True): "“{fact}” was not in the prompt, but the reply has it.",
    (False, False): "“{fact}” was not in the prompt, and the reply lacks it.",
}
_MEASURED = "The model is the same in every run. Only the text that it was sent differs."
_MORALS = {
    "cut": "The model didn't forget. The turn was dropped to fit the budget, so it never got it.",
    "not_sent": "The model didn't forget. The app never sent it what it needed.",
    "lost_in_summary": "The model got a summary in place of the turn, and it left this out.",
    "rests_on_chat": "The model didn't remember this. It read it, in this very call.",
    "overlooked": "The model used this only once it was quoted. Being sent isn't being used.",
    "independent": "Nothing earlier in the chat decided this reply.",
}


def propose(name: str, moments: list[Moment], remarks: list[str]) -> LessonDraft:
    earlier = [None, *moments]
    steps = tuple(map(_step, moments, earlier))
    ask = "The model answered every message. What was it given each time, and what did it keep?"
    answer = (
        "It kept nothing. For each reply the app sent the conversation again, as much of it as"
        " fitted the budget, and the model saw only that."
    )
    if any(reading(moment, True).dropped_turns for moment in moments):
        ask = "Some turns were still on the screen, but the model didn't get them. Why not?"
        answer = (
            "The screen shows the app's whole record, but the app chooses what to send. The model"
            " keeps nothing between calls, so it saw only the turns that were in this one."
        )
    summary = "Follow a real chat, and see what the model is sent for each reply."
    return LessonDraft(name, summary, ask, answer, steps, tuple(dict.fromkeys(remarks)))


def _short(text: str, length: int = 60) -> str:
    text = " ".join(text[: 10 * length].split())
    shortened = shorten(text, length, placeholder="…")
    return quoted(
        shortened if len(shortened) > min(len(text), length) // 2 else text[:length] + "…"
    )


def _fact(moment: Moment, display: DisplayState) -> str:
    """A fact is worth a claim only if something before the question told it."""
    told = fact_in_question(display) if display.call else None
    said = [block.text for block in display.history[: display.newest]]
    said += [note.text for note in display.state.notes]
    facts = (moment.fact, told.fact if told else "")
    return next((fact for fact in facts if any(mentions(text, fact) for text in said)), "")


def _step(moment: Moment, earlier: Moment | None) -> DraftStep:
    display, now = resolve(moment.after).of_chat, reading(moment, True)
    fact, kind = _fact(moment, display), moment.kind
    title, text = _opening(moment, display)
    changes = _changes(earlier, moment) if kind in ("turn", "cut", "again") else ()
    offered = _claims(moment, now, fact)
    claims = tuple(ClaimCheck(claim=c, that=that) for c, that in offered if _holds(that, now))
    return DraftStep(
        moment,
        title,
        " ".join([*changes, text]),
        _BUTTONS[kind],
        " ".join(_outcome(moment, display, now, fact)),
        _PANES.get(kind, "stack"),
        claims,
        _question(moment, now, fact),
        fact,
    )


def _attached(attachment: Attachment | None) -> str:
    if attachment is None:
        return "The document is removed."
    if attachment.in_passages:
        return "A document is attached, and only its best passages are sent."
    return "A document is attached, and is sent whole."


def _changes(earlier: Moment | None, moment: Moment) -> Iterator[str]:
    """Says what has been set since the step before, or is unusual in the first."""
    now = moment.before.settings
    then = earlier.after.settings if earlier else Settings(system=now.system)
    if system_text(now) != system_text(then):
        text = _short(system_text(now), 80)
        yield f"The system prompt is now “{text}”." if text else "There is no system prompt now."
    if now.attachment != then.attachment:
        yield _attached(now.attachment)
    for name, (off, on) in _SWITCHES.items():
        if getattr(now, name) != getattr(then, name):
            yield on if getattr(now, name) else off
    if now.memory != then.memory:
        yield "Memory is off." if now.memory == "off" else "Memory is on."
    if now.policy != then.policy:
        yield _POLICIES[now.policy]
    if now.sampling.describe() != then.sampling.describe():
        yield f"The sampling is {now.sampling.describe()}."
    if now.budget != then.budget:
        yield "The budget is {budget} tokens."
    marks, old = moment.before.chat.marks, earlier.after.chat.marks if earlier else {}
    for source in sorted(marks.keys() - old.keys())[:2]:
        text = _short(moment.before.chat.history[source].text, 40)
        yield f"“{text}” is pinned." if marks[source] == "pinned" else f"“{text}” is dropped."


def _opening(moment: Moment, display: DisplayState) -> tuple[str, str]:
    """The title and text give nothing away, since the room may be asked to predict."""
    said = [
        b.text for b in display.history[display.newest :] if b.role == "user" and b.text.strip()
    ]
    message = f"“{_short(said[-1])}”" if said else "The chat goes on"
    added = moment.after.chat.history[len(moment.before.chat.history) :]
    call = display.call
    match moment.kind:
        case "turn" if moment.before.chat.turns:
            return message, "The app puts this message after the chat so far, and calls the model."
        case "turn":
            return message, "The chat begins. The model knows only what this call sends it."
        case "cut":
            budget, old = display.settings.budget, moment.before.settings.budget
            text = f"We move the budget up to {budget:,} tokens, and ask the same question."
            if budget < old:
                text = f"We move the budget down to {budget:,} tokens, and ask the same question."
            return f"The same question in {budget:,} tokens", text
        case "again" if call and call.start:
            text = (
                f"We write the reply's first words, “{_short(call.start)}”, and the model goes on."
            )
            return "Start the reply for it", text
        case "again":
            return "Ask again", "The model gets the same question, and never sees its last answer."
        case "forced":
            text = "We put another token in place of one that the model chose, and it goes on."
            return "Force another token", text
        case "filler":
            turns = plural(len(added) // 2, "prepared turn")
            return "The chat grows", f"We add {turns} about other things."
        case "why":
            text = "We take turns out or put them back, change nothing else, and measure again."
            return "Why that reply?", text
        case "verdict" | "curve":
            title = f"How likely is “{_short(moment.fact)}”?"
            if moment.kind == "curve":
                return title, "We measure its probability at each budget."
            return title, "We measure its probability with and without it in the prompt."
    author = _AUTHORS.get(added[-1].origin) if added[-1].role == "assistant" else None
    author = author or "This turn joins the chat as it was."
    return message, f"{author} To the model it is only text."


def _outcome(moment: Moment, display: DisplayState, now: Reading, fact: str) -> Iterator[str]:
    if moment.kind in ("why", "verdict"):
        yield _MORALS.get(now.reply_verdict if moment.kind == "why" else now.verdict, _MEASURED)
        return
    if moment.kind == "curve":
        place = "After “{stem}”" if now.stem else "As the reply's opening"
        yield f"{place}, its probability is {{odds}}."
        yield "If it had never been said, that would be {odds_untold}."
        return
    if display.call:
        yield "The model was sent {prompt_tokens} tokens."
    else:
        yield "The prompt now holds {prompt_tokens} tokens."
    few = {0: "No turn is dropped.", 1: "{dropped_turns} earlier turn is dropped."}
    yield few.get(now.dropped_turns, "{dropped_turns} earlier turns are dropped.")
    if now.tool:
        yield "It called a tool, whose result came back as one more block."
    if fact:
        yield _FATES[now.sent(fact), now.says(fact)].format(fact=_short(fact))


def _claims(moment: Moment, now: Reading, fact: str) -> Iterator[tuple[str, str]]:
    """Each claim with its formula, for both sides of a matter. Only those that hold are kept."""
    title = report_at(resolve(moment.after)).title.rstrip(".")
    if moment.kind == "why":
        that = f"reply_verdict == {now.reply_verdict!r} and cause_turn == {now.cause_turn}"
        yield f"The verdict is “{title}”", that
        return
    if moment.kind == "verdict":
        yield f"The verdict is “{title}”", f"verdict == {now.verdict!r}"
        return
    yield "No turn is dropped", "dropped_turns == 0"
    yield "An earlier turn is dropped", "dropped_turns > 0"
    if now.tool:
        yield f"It calls the {now.tool} tool", f"tool == {now.tool!r}"
    if fact:
        shown = _short(fact)
        yield f"“{shown}” is in the prompt", f"sent({fact!r})"
        yield f"“{shown}” isn't in the prompt", f"not sent({fact!r})"
        yield f"The reply has “{shown}”", f"says({fact!r})"
        yield f"The reply lacks “{shown}”", f"not says({fact!r})"
    elif now.calls and moment.kind != "turn" and (words := _FIRST_WORDS.match(now.reply)):
        yield f"The reply says “{_short(words[0])}”", f"says({words[0]!r})"


def _holds(formula: str, now: Reading) -> bool:
    with suppress(ValueError, Unmeasured):
        formulas.examine(formula, (), ())
        return bool(formulas.Scope(now, {}, {}).value(formula))
    return False


def _question(moment: Moment, now: Reading, fact: str) -> Prediction:
    if moment.kind == "why" and now.reply_verdict not in ("unclear", "overlooked"):
        choices = ("Something that was sent", "Something that wasn't sent", "Nothing said earlier")
        answer = {"rests_on_chat": 0, "independent": 2}.get(now.reply_verdict, 1)
        return Prediction("What decided this reply?", choices, answer)
    if fact and now.calls:
        ask = f"Will the reply have “{_short(fact)}”?"
        return Prediction(ask, ("Yes", "No"), int(not now.says(fact)))
    choices_sent = ("All of it", "Only its newest part")
    return Prediction("How much of the chat gets sent?", choices_sent, int(now.dropped_turns > 0))
