"""Proposes each step's words, claims and question, from what really happened in it.

The words are in the window's language. A measure, such as {prompt_tokens}, is a placeholder to the
catalog, which therefore protects it, and is left for the lesson to fill in.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten

from willviz.app.view.display_state import DisplayState
from willviz.app.view.hints import fact_in_question
from willviz.app.view.resolve import resolve
from willviz.app.why.report import report_at
from willviz.core.attachment import Attachment
from willviz.core.language import Later, sentences, tr, tr_as, tr_count
from willviz.core.settings import Sampling, Settings
from willviz.lessons.format import formulas
from willviz.lessons.format.lesson import ClaimCheck, Prediction
from willviz.lessons.format.measures import Reading, Unmeasured
from willviz.lessons.maker.draft import DraftStep, LessonDraft, quoted, reading
from willviz.lessons.maker.retelling import Moment
from willviz.lessons.maker.scripting import system_text
from willviz.why.facts import mentions

# Or the first characters, where words have no spaces between them.
_FIRST_WORDS = re.compile(r"\S{1,30}(\s+\S{1,30}){0,4}(?!\S)|\w{1,12}")
_BUTTONS = {
    "turn": Later("Send it", "a button, about a message"),
    "cut": Later("Drag it for me", "a button, about the budget's handle"),
    "again": Later("Ask again"),
    "forced": Later("Force it", "a button, about a token"),
    "filler": Later("Add them", "a button, about turns"),
    "written": Later("Add it", "a button, about a turn"),
    "why": Later("Why?"),
    "verdict": Later("Why?"),
    "curve": Later("Draw the curve"),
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
    "history": (Later("Sending the history is off."), Later("Sending the history is on.")),
    "tools": (Later("Tools are off."), Later("Tools are on.")),
    "think": (Later("The scratchpad is off."), Later("The scratchpad is on.")),
    "keep_reasoning": (
        Later("Sending old reasoning is off."),
        Later("Sending old reasoning is on."),
    ),
}
_POLICIES = {
    "oldest": Later("When the window is full, the app drops the oldest turns."),
    "middle": Later("When the window is full, the app keeps the first turn and drops the middle."),
    "summary": Later("When the window is full, the app has the model sum up the dropped turns."),
    "notes": Later(
        "When the window is full, the app recalls the dropped turns that match the message."
    ),
    "stop": Later("When the window is full, the app stops."),
}
_AUTHORS = {
    "imported": Later("Another chat app's model wrote the reply."),
    "typed": Later("A person wrote the reply."),
}
# By whether the fact was sent, and whether the reply has it.
_FATES = {
    (True, True): Later("“{fact}” was in the prompt, and the reply has it."),
    (True, False): Later("“{fact}” was in the prompt, but the reply lacks it."),
    (False, True): Later("“{fact}” was not in the prompt, but the reply has it."),
    (False, False): Later("“{fact}” was not in the prompt, and the reply lacks it."),
}
_UP = Later("We move the budget up to {budget:,} tokens, and ask the same question.")
_DOWN = Later("We move the budget down to {budget:,} tokens, and ask the same question.")
_MEASURED = Later("The model is the same in every run. Only the text that it was sent differs.")
_MORALS = {
    "cut": Later(
        "The model didn't forget. The turn was dropped to fit the budget, so it never got it."
    ),
    "not_sent": Later("The model didn't forget. The app never sent it what it needed."),
    "lost_in_summary": Later("The model got a summary in place of the turn, and it left this out."),
    "rests_on_chat": Later("The model didn't remember this. It read it, in this very call."),
    "overlooked": Later(
        "The model used this only once it was quoted. Being sent isn't being used."
    ),
    "independent": Later("Nothing earlier in the chat decided this reply."),
}


def propose(name: str, moments: list[Moment], remarks: list[str]) -> LessonDraft:
    earlier = [None, *moments]
    steps = tuple(map(_step, moments, earlier))
    ask = tr("The model answered every message. What was it given each time, and what did it keep?")
    answer = tr(
        "It kept nothing. For each reply the app sent the conversation again, as much of it as"
        " fitted the budget, and the model saw only that."
    )
    if any(reading(moment, True).dropped_turns for moment in moments):
        ask = tr("Some turns were still on the screen, but the model didn't get them. Why not?")
        answer = tr(
            "The screen shows the app's whole record, but the app chooses what to send. The model"
            " keeps nothing between calls, so it saw only the turns that were in this one."
        )
    summary = tr("Follow a real chat, and see what the model is sent for each reply.")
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
        sentences(*changes, text),
        _BUTTONS[kind](),
        sentences(*_outcome(moment, display, now, fact)),
        _PANES.get(kind, "stack"),
        claims,
        _question(moment, now, fact),
        fact,
    )


def _attached(attachment: Attachment | None) -> str:
    if attachment is None:
        return tr("The document is removed.")
    if attachment.in_passages:
        return tr("A document is attached, and only its best passages are sent.")
    return tr("A document is attached, and is sent whole.")


def _dice(sampling: Sampling) -> object:
    """What a caption says of it, which leaves out the seed."""
    return None if sampling.greedy else (sampling.temperature, sampling.top_k, sampling.top_p)


def _changes(earlier: Moment | None, moment: Moment) -> Iterator[str]:
    """Says what has been set since the step before, or is unusual in the first."""
    now = moment.before.settings
    then = earlier.after.settings if earlier else Settings(system=now.system)
    if system_text(now) != system_text(then):
        if text := _short(system_text(now), 80):
            yield tr("The system prompt is now “{text}”.", text=text)
        else:
            yield tr("There is no system prompt now.")
    if now.attachment != then.attachment:
        yield _attached(now.attachment)
    for name, (off, on) in _SWITCHES.items():
        if getattr(now, name) != getattr(then, name):
            yield on() if getattr(now, name) else off()
    if now.memory != then.memory:
        yield tr("Memory is off.") if now.memory == "off" else tr("Memory is on.")
    if now.policy != then.policy:
        yield _POLICIES[now.policy]()
    if _dice(now.sampling) != _dice(then.sampling):
        # Translators: the sampling is "greedy", or a list such as "temperature 0.8, top-k 40".
        yield tr("The sampling is {sampling}.", sampling=now.sampling.describe())
    if now.budget != then.budget:
        yield tr("The budget is {budget} tokens.")
    marks, old = moment.before.chat.marks, earlier.after.chat.marks if earlier else {}
    for source in sorted(marks.keys() - old.keys())[:2]:
        text = _short(moment.before.chat.history[source].text, 40)
        if marks[source] == "pinned":
            yield tr("“{message}” is pinned.", message=text)
        else:
            yield tr("“{message}” is dropped.", message=text)


def _opening(moment: Moment, display: DisplayState) -> tuple[str, str]:
    """The title and text give nothing away, since the room may be asked to predict."""
    said = [
        b.text for b in display.history[display.newest :] if b.role == "user" and b.text.strip()
    ]
    message = tr("“{text}”", text=_short(said[-1])) if said else tr("The chat goes on")
    added = moment.after.chat.history[len(moment.before.chat.history) :]
    call = display.call
    match moment.kind:
        case "turn" if moment.before.chat.turns:
            text = tr("The app puts this message after the chat so far, and calls the model.")
            return message, text
        case "turn":
            return message, tr("The chat begins. The model knows only what this call sends it.")
        case "cut":
            budget = display.settings.budget
            move = _DOWN if budget < moment.before.settings.budget else _UP
            return tr("The same question in {budget:,} tokens", budget=budget), move(budget=budget)
        case "again" if call and call.start:
            return tr("Start the reply for it"), tr(
                "We write the reply's first words, “{words}”, and the model goes on.",
                words=_short(call.start),
            )
        case "again":
            text = tr("The model gets the same question, and never sees its last answer.")
            return tr("Ask again"), text
        case "forced":
            text = tr("We put another token in place of one that the model chose, and it goes on.")
            return tr("Force another token"), text
        case "filler":
            return tr("The chat grows"), tr_count(
                "We add {count:,} prepared turn about other things.",
                "We add {count:,} prepared turns about other things.",
                len(added) // 2,
            )
        case "why":
            text = tr("We take turns out or put them back, change nothing else, and measure again.")
            return tr("Why that reply?"), text
        case "verdict" | "curve":
            title = tr("How likely is “{fact}”?", fact=_short(moment.fact))
            if moment.kind == "curve":
                return title, tr("We measure its probability at each budget.")
            return title, tr("We measure its probability with and without it in the prompt.")
    author = _AUTHORS.get(added[-1].origin) if added[-1].role == "assistant" else None
    text = author() if author else tr("This turn joins the chat as it was.")
    return message, sentences(text, tr("To the model it is only text."))


def _outcome(moment: Moment, display: DisplayState, now: Reading, fact: str) -> Iterator[str]:
    if moment.kind in ("why", "verdict"):
        yield _MORALS.get(now.reply_verdict if moment.kind == "why" else now.verdict, _MEASURED)()
        return
    if moment.kind == "curve":
        if now.stem:
            yield tr("After “{stem}”, its probability is {odds}.")
        else:
            yield tr("As the reply's opening, its probability is {odds}.")
        yield tr("If it had never been said, that would be {odds_untold}.")
        return
    if display.call:
        yield tr("The model was sent {prompt_tokens} tokens.")
    else:
        yield tr("The prompt now holds {prompt_tokens} tokens.")
    if now.dropped_turns:
        yield tr_count(
            "{dropped_turns} earlier turn is dropped.",
            "{dropped_turns} earlier turns are dropped.",
            now.dropped_turns,
            dropped_turns="{dropped_turns}",
        )
    else:
        yield tr("No turn is dropped.")
    if now.tool:
        yield tr("It called a tool, whose result came back as one more block.")
    if fact:
        yield _FATES[now.sent(fact), now.says(fact)](fact=_short(fact))


def _claims(moment: Moment, now: Reading, fact: str) -> Iterator[tuple[str, str]]:
    """Each claim with its formula, for both sides of a matter. Only those that hold are kept."""
    if moment.kind in ("why", "verdict"):
        title = report_at(resolve(moment.after)).title.rstrip(".。")
        claim = tr("The verdict is “{verdict}”", verdict=title)
        if moment.kind == "why":
            yield (
                claim,
                f"reply_verdict == {now.reply_verdict!r} and cause_turn == {now.cause_turn}",
            )
        else:
            yield claim, f"verdict == {now.verdict!r}"
        return
    yield tr("No turn is dropped"), "dropped_turns == 0"
    yield tr("An earlier turn is dropped"), "dropped_turns > 0"
    if now.tool:
        yield tr("It calls the {tool} tool", tool=now.tool), f"tool == {now.tool!r}"
    if fact:
        shown = _short(fact)
        yield tr("“{fact}” is in the prompt", fact=shown), f"sent({fact!r})"
        yield tr("“{fact}” isn't in the prompt", fact=shown), f"not sent({fact!r})"
        yield tr("The reply has “{fact}”", fact=shown), f"says({fact!r})"
        yield tr("The reply lacks “{fact}”", fact=shown), f"not says({fact!r})"
    elif now.calls and moment.kind != "turn" and (words := _FIRST_WORDS.match(now.reply)):
        yield tr("The reply says “{words}”", words=_short(words[0])), f"says({words[0]!r})"


def _holds(formula: str, now: Reading) -> bool:
    with suppress(ValueError, Unmeasured):
        formulas.examine(formula, (), ())
        return bool(formulas.Scope(now, {}, {}).value(formula))
    return False


def _question(moment: Moment, now: Reading, fact: str) -> Prediction:
    if moment.kind == "why" and now.reply_verdict not in ("unclear", "overlooked"):
        choices = (
            tr("Something that was sent"),
            tr("Something that wasn't sent"),
            tr("Nothing said earlier"),
        )
        answer = {"rests_on_chat": 0, "independent": 2}.get(now.reply_verdict, 1)
        return Prediction(tr("What decided this reply?"), choices, answer)
    if fact and now.calls:
        ask = tr("Will the reply have “{fact}”?", fact=_short(fact))
        return Prediction(ask, (tr("Yes"), tr("No")), int(not now.says(fact)))
    choices_sent = (tr_as("of the chat", "All of it"), tr_as("of the chat", "Only its newest part"))
    ask = tr("How much of the chat gets sent?")
    return Prediction(ask, choices_sent, int(now.dropped_turns > 0))
