"""The sentences under a verdict's heading. Each claims only what was measured."""

from willviz.core.language import Later, sentences, tr, tr_count
from willviz.why.findings import Correction, Fate, Outcome, Score, Verdict, original
from willviz.why.forms import forms
from willviz.why.headings import name_of

_FACT_WAS: dict[Fate, Later] = {
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "cut": Later("{what} was dropped to fit the budget."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "summed_up": Later("{what} was in the turns that were summed up, and the summary left it out."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "history_off": Later("{what} was dropped, because history is off."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "left_out": Later("{what} was dropped by hand."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "dropped_by_app": Later("{what} came earlier in the conversation, but wasn't in this request."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "reasoning": Later("{what} wasn't sent, because it was only in old reasoning."),
    # Translators: {what} is a quotation.
    "unused_note": Later("{what} is in a note that wasn't sent."),
    # Translators: {what} is a quotation.
    "not_retrieved": Later("{what} is in the document, but its passage wasn't retrieved."),
}
_CAUSE_WAS: dict[Fate, Later] = _FACT_WAS | {
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "summed_up": Later("{what} was in the turns that the summary replaced."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "unused_note": Later("{what} wasn't sent."),
    # Translators: {what} is a quotation, perhaps with its place, or "The text in a note".
    "not_retrieved": Later("{what} wasn't retrieved."),
}
_MATTERS = 2  # times the probability; less is what any rewording of a prompt can do
_LONGEST_QUOTE = 120  # characters


def sentence(verdict: Verdict) -> str:
    return _on_the_fact(verdict) if verdict.fact else _on_the_reply(verdict)


def _quoted(text: str) -> str:
    # Translators: only the quotation marks change.
    return tr("“{text}”", text=text)


def _on_the_reply(verdict: Verdict) -> str:
    if not verdict.causes:
        return sentences(_nothing_found(verdict), _quoted_in_vain(len(verdict.quoted)))
    cause, *others = verdict.causes
    place, quoted = name_of(cause.sources[0]), ""
    if quote := verdict.quote:
        text = " ".join(quote.text.split()).removesuffix(".").removesuffix("。")
        if len(text) > _LONGEST_QUOTE:
            text = f"{text[:_LONGEST_QUOTE]}…"
        # Translators: a noun phrase. {place} is such as "a note" or "the system prompt".
        placed = tr("“{text}” in {place}", text=text, place=place)
        quoted = _quoted(text) if isinstance(quote.source, int) else placed
    if verdict.passage:
        return _overlooked(verdict, quoted or place)
    if cause.fate != "sent":
        # Translators: it begins a sentence, as a quotation would. {place} is such as "a note".
        subject = quoted or tr("The text in {place}", place=place)
        return sentences(_CAUSE_WAS[cause.fate](what=subject), _once_put_back(verdict))
    if others:
        # Translators: {what} is a quotation, a place such as "a note", or both.
        return tr_count(
            "The reply rests on {what}, and on {count:,} more place.",
            "The reply rests on {what}, and on {count:,} more places.",
            len(others),
            what=quoted or place,
        )
    # Translators: {what} is a quotation, a place such as "a note", or both.
    return tr("The reply rests on {what}.", what=quoted or place)


def _once_put_back(verdict: Verdict) -> str:
    word, other = verdict.sent.word if verdict.sent else "", verdict.other_reply or ""
    if word in other or forms(other, word):
        # Translators: "it" is the text that the sentence before says was missing from the prompt.
        return tr("Put back, it changes the answer.")
    # Translators: the first "it" is the text that was missing. The second is the word.
    return tr("Put back, it makes “{word}” far likelier, but the answer lacks it.", word=word)


def _nothing_found(verdict: Verdict) -> str:
    if verdict.outcome == Outcome.UNCLEAR:
        return tr("The measurements are too weak to say what this reply rests on.")
    if verdict.untried:
        return tr_count(
            "Nothing earlier that was sent decides this reply, nor do the likeliest of the"
            " parts that weren't; {count:,} more went untried.",
            "Nothing earlier that was sent decides this reply, nor do the likeliest of the"
            " parts that weren't; {count:,} more went untried.",
            verdict.untried,
        )
    return tr(
        "No earlier turn, note or summary decides this reply: it came from the message that it"
        " answers, and the model's weights."
    )


def _quoted_in_vain(passages: int) -> str:
    if not passages:
        return ""
    # Translators: a miss is something that the model was sent, and overlooked.
    return tr_count(
        "Quoting the likeliest passage showed no miss, but that test doesn't find them all.",
        "Quoting the {count} likeliest passages showed no miss, but that test doesn't"
        " find them all.",
        passages,
    )


def _overlooked(verdict: Verdict, what: str) -> str:
    if verdict.sent is None:  # while its proof is measured
        # Translators: {what} is a quotation, perhaps with its place.
        return tr("The reply passes over {what}.", what=what)
    word = verdict.sent.word
    if verdict.quote and verdict.quote.text.strip() == verdict.passage:
        # Translators: "it" is the model. {what} is a quotation, perhaps with its place.
        said = tr(
            "Pointed to {what}, it says “{word}”, which the reply lacks.", what=what, word=word
        )
    else:
        # Translators: "it" is the model. {what} is a quotation, perhaps with its place.
        said = tr("Pointed to the passage with {what}, it says “{word}”.", what=what, word=word)
    if _raises(verdict.repeated, verdict.sent):
        return said
    if verdict.sent.p > 1 / 2:
        # Translators: "it" is the model.
        doubt = tr("Given these opening words, it needs no quote to find the word.")
    else:
        # Translators: "it" is the word that the reply lacks.
        doubt = tr("After these opening words, the quote makes it little or no likelier.")
    return sentences(said, doubt)


def _on_the_fact(verdict: Verdict) -> str:
    said = bool(forms(verdict.reply, verdict.fact))
    answered = bool(forms(verdict.other_reply or "", verdict.fact))
    if correction := verdict.correction:
        return _corrected(verdict, correction, said)(fact=verdict.fact, value=correction.value)
    if wording := _sent_or_never_said(verdict, said, answered):
        return wording(fact=verdict.fact)
    if answered:
        # Translators: "it" is the fact that the sentence before says was missing from the prompt.
        put_back = tr("Put back, the model says it.")
    elif _raises(verdict.restored, verdict.sent):
        put_back = tr("Putting it back makes it likelier, but the answer still lacks it.")
    else:
        put_back = tr("Putting it back doesn't help the model say it.")
    return sentences(_FACT_WAS[original(verdict.copies).fate](what=_quoted(verdict.fact)), put_back)


def _sent_or_never_said(verdict: Verdict, said: bool, answered: bool) -> Later | None:
    """None if the fact was told, and the prompt lacks it."""
    if said and verdict.steered:
        return Later("“{fact}” was forced on the reply, so it shows nothing about the model.")
    if verdict.cut_short:
        return Later(
            "“{fact}” was sent, but the reply was cut short; left to go on, the model says it."
        )
    match verdict.outcome:
        case Outcome.NEVER_SAID if said:
            return Later(
                "“{fact}” was never said before this reply: the model knew it, or guessed."
            )
        case Outcome.NEVER_SAID:
            return Later(
                "“{fact}” was never said before this reply, so there was nothing to remember."
            )
        case Outcome.RECALLED:
            return _recalled(verdict)
        case Outcome.UNLUCKY_SAMPLE if verdict.steered:
            return Later(
                "The likeliest answer has “{fact}”, but words forced on it took this reply"
                " elsewhere."
            )
        case Outcome.UNLUCKY_SAMPLE:
            return Later(
                "The likeliest answer has “{fact}”, but a roll of the dice took this reply"
                " elsewhere."
            )
        case Outcome.UNCLEAR:
            return Later(
                "The reply doesn't spell out “{fact}”, but it is likelier because of it. The model"
                " may have followed it, or put it in other words."
            )
        case Outcome.PRESENT_UNUSED if answered and _raises(verdict.repeated, verdict.sent):
            return Later(
                "“{fact}” was sent but went unused; repeating it in the question fixes that."
            )
        case Outcome.PRESENT_UNUSED if answered:
            return Later(
                "“{fact}” was sent but went unused. After a reminder the model says it, though that"
                " makes it little or no likelier after these opening words."
            )
        case Outcome.PRESENT_UNUSED:
            return Later(
                "“{fact}” was sent but went unused; repeating it in the question doesn't help."
            )
    return None


def _corrected(verdict: Verdict, correction: Correction, said: bool) -> Later:
    if not correction.sure:
        return Later(
            "The reply has “{value}”, from a later message that may or may not replace “{fact}”."
        )
    if forms(verdict.reply, correction.value):
        return Later(
            "A later message replaced “{fact}” with “{value}”, and the reply has the newer one."
        )
    if not correction.sent and said:
        return Later(
            "A later message replaced “{fact}” with “{value}”, but that message was dropped, so the"
            " old one came back."
        )
    if not correction.sent:
        return Later(
            "A later message replaced “{fact}” with “{value}”, but that message was dropped."
        )
    if said:
        return Later(
            "A later message replaced “{fact}” with “{value}”, but the reply keeps the old one."
        )
    return Later("A later message replaced “{fact}” with “{value}”.")


def _recalled(verdict: Verdict) -> Later:
    sent = [copy for copy in verdict.copies if copy.fate == "sent"]
    if not sent:
        return Later(
            "The reply has “{fact}” though no copy was sent: the model knew it, or guessed."
        )
    if not _raises(verdict.sent, verdict.removed):
        return Later(
            "“{fact}” was in the prompt and is in the reply, but is about as likely without it."
        )
    if all(copy.echo for copy in sent) and not original(verdict.copies).echo:
        return Later(
            "The message with “{fact}” was dropped, but the model read it in its own older reply."
        )
    return Later(
        "The model read “{fact}” in the prompt; with every copy taken out, its probability falls."
    )


def _raises(more: Score | None, less: Score | None) -> bool:
    return bool(more and less and more.p >= _MATTERS * less.p)
