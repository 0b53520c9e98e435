"""A verdict in plain words. It claims only what its measurements show."""

from willviz.core.prompt.source import Section, section_of
from willviz.why.copies import original
from willviz.why.findings import (
    Correction,
    Explanation,
    Fate,
    Outcome,
    ReplyOutcome,
    Score,
    Verdict,
)
from willviz.why.forms import forms

_TITLES: dict[Outcome | ReplyOutcome, str] = {
    "rests_on_chat": "Rests on the chat",
    "independent": "Independent of the chat",
    "unclear": "Unclear",
    "recalled": "Recalled",
    "cut": "Cut",
    "not_sent": "Not sent",
    "lost_in_summary": "Lost in the summary",
    "present_unused": "Present but unused",
    "unlucky_sample": "Unlucky sample",
    "never_said": "Never said",
    "superseded": "Corrected later",
}
_MATTERS = 2  # times the probability; less is what any rewording of a prompt can do
_WHY: dict[Fate, str] = {
    "cut": "was cut to fit the budget",
    "summed_up": "was in the turns that were summed up, and the summary left it out",
    "history_off": "wasn't sent, because history is off",
    "left_out": "wasn't sent, because its block was left out by hand",
    "reasoning": "wasn't sent, because it was only in old reasoning",
    "unused_note": "is in a note that wasn't sent",
}
_CAUSES = {
    Section.SYSTEM: "the system prompt",
    Section.NOTE: "a note",
    Section.SUMMARY: "the summary",
    Section.RECALLED: "a recalled exchange",
}
_UNSENT: dict[Fate, str] = _WHY | {
    "summed_up": "was in the turns that the summary replaced",
    "unused_note": "wasn't sent",
}
_LONGEST_QUOTE = 120  # characters


def title(verdict: Verdict | Explanation) -> str:
    short = isinstance(verdict, Verdict) and verdict.cut_short
    return "Cut short" if short else _TITLES[verdict.outcome]


def sentence(verdict: Verdict | Explanation) -> str:
    if isinstance(verdict, Explanation):
        return _explained(verdict)
    fact, said = f"“{verdict.fact}”", bool(forms(verdict.reply, verdict.fact))
    if verdict.correction:
        return _corrected(verdict, verdict.correction, fact, said)
    if said and verdict.steered:
        return f"{fact} was forced on the reply, so it shows nothing about the model."
    if verdict.cut_short:
        return f"{fact} was sent, but the reply was cut short; left to go on, the model says it."
    match verdict.outcome:
        case "never_said" if said:
            return f"{fact} was never said before this reply: the model knew it, or guessed."
        case "never_said":
            return f"{fact} was never said before this reply, so there was nothing to remember."
        case "recalled":
            return _recalled(verdict, fact)
        case "unlucky_sample":
            chance = "words forced on it" if verdict.steered else "a roll of the dice"
            return f"The likeliest answer has {fact}, but {chance} took this reply elsewhere."
        case "unclear":
            return (
                f"The reply doesn't spell out {fact}, but it is likelier because of it. The model"
                " may have followed it, or put it in other words."
            )
        case "present_unused":
            again = "fixes that" if _answered(verdict) else "doesn't help"
            return f"{fact} was sent but went unused; repeating it in the question {again}."
    why = _WHY[original(verdict.copies).fate]
    if _answered(verdict):
        return f"{fact} {why}; put back, the model says it."
    if _raises(verdict.restored, verdict.sent):
        return f"{fact} {why}; putting it back makes it likelier, but the answer still lacks it."
    return f"{fact} {why}, but putting it back doesn't help the model say it."


def evidence(verdict: Verdict) -> list[tuple[str, Score]]:
    """The scores that differ in what the model was given, the prompt as sent first."""
    present = any(copy.fate == "sent" for copy in verdict.copies)
    rows = [("As sent", verdict.sent)]
    if verdict.copies:
        rows.append(("Taken out", verdict.removed) if present else ("Put back", verdict.restored))
    return rows + ([("Repeated", verdict.repeated)] if verdict.repeated else [])


def other_answer(verdict: Verdict | Explanation) -> str:
    """What `other_reply` is the answer to."""
    if isinstance(verdict, Explanation):
        alone = set(verdict.changed) <= set(verdict.because)
        if verdict.outcome != "rests_on_chat":
            return "With it put back" if alone else "With it and other likely causes put back"
        return "Without it" if alone else "Without it and all that follows"
    if verdict.outcome == "unlucky_sample" or verdict.cut_short:
        return "The likeliest answer"
    return "With it repeated" if verdict.repeated else "With it put back"


def _explained(found: Explanation) -> str:
    if not found.causes:
        if found.progress:
            return f"{found.progress.doing}…"
        if found.outcome == "unclear":
            return "The measurements are too weak to say what this reply rests on."
        if found.untried:
            return (
                "Nothing earlier that was sent decides this reply, nor do the likeliest of the"
                f" exchanges and notes that weren't; {found.untried:,} more went untried."
            )
        return "No earlier exchange, note or summary decides this reply."
    cause, others = found.causes[0], len(found.causes) - 1
    what = _CAUSES.get(section_of(cause.sources[0]), "an earlier part of the chat")
    if found.quote:
        text = " ".join(found.quote.text.split()).removesuffix(".")
        quoted = f"“{text[:_LONGEST_QUOTE]}{'…' * (len(text) > _LONGEST_QUOTE)}”"
        what = quoted if isinstance(found.quote.source, int) else f"{quoted} in {what}"
    if cause.fate == "sent":
        more = f", and on {others} more {'place' if others == 1 else 'places'}" if others else ""
        return f"The reply rests on {what}{more}."
    return f"{what[0].upper()}{what[1:]} {_UNSENT[cause.fate]}; put back, it changes the answer."


def _corrected(verdict: Verdict, correction: Correction, fact: str, said: bool) -> str:
    value = f"“{correction.value}”"
    if not correction.sure:
        return f"The reply has {value}, from a later message that may or may not replace {fact}."
    told = f"A later message replaced {fact} with {value}"
    if forms(verdict.reply, correction.value):
        return f"{told}, and the reply has the newer one."
    if not correction.sent:
        return f"{told}, but that message wasn't sent{', so the old one came back' * said}."
    return f"{told}, but the reply keeps the old one." if said else f"{told}."


def _recalled(verdict: Verdict, fact: str) -> str:
    sent = [copy for copy in verdict.copies if copy.fate == "sent"]
    if not sent:
        return f"The reply has {fact} though no copy was sent: the model knew it, or guessed."
    if not _raises(verdict.sent, verdict.removed):
        return f"{fact} was in the prompt and is in the reply, but is about as likely without it."
    if all(copy.echo for copy in sent) and not original(verdict.copies).echo:
        return f"The message with {fact} wasn't sent, but the model read it in its own older reply."
    return f"The model read {fact} in the prompt; with every copy taken out, its probability falls."


def _answered(verdict: Verdict) -> bool:
    return bool(forms(verdict.other_reply or "", verdict.fact))


def _raises(more: Score, less: Score) -> bool:
    return more.p >= _MATTERS * less.p
