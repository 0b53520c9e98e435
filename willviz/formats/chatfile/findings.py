"""Writes and reads the findings of “Why?”, for saved chats and for recordings."""

from typing import Any

from willviz.core.language import tr
from willviz.core.prompt.source_names import read, spell
from willviz.formats.chatfile import schema
from willviz.why import findings as f


def _tokens(score: f.Score | None) -> list[object] | None:
    if score is None:
        return None
    return [(t.id, t.piece.decode("latin-1"), t.p, t.rank) for t in score.tokens]


def encode(finding: f.Kept) -> dict[str, Any]:
    """A point's call is left to `Tables`, which holds what it refers to."""
    match finding:
        case f.Stem(fact, text, source, form):
            return {"kind": "stem", "fact": fact, "text": text, "source": source, "form": form}
        case f.Point(score):
            named = {"word": score.word, "stem": score.stem, "prompt": score.prompt}
            due = {"answer_due": True} if finding.answer_due else {}
            return {"kind": "point", **named, "score": _tokens(score), **due, "call": None}
        case f.Ranking(losses):
            pairs = [([*map(spell, loss.sources)], loss.nats) for loss in losses]
            return {"kind": "blame", "losses": pairs}
        case f.Verdict():
            return _verdict(finding)


def _verdict(verdict: f.Verdict) -> dict[str, Any]:
    sent, removed, restored = verdict.sent, verdict.removed, verdict.restored
    scores = {"sent": sent, "removed": removed, "restored": restored, "repeated": verdict.repeated}
    shared = {
        "outcome": verdict.outcome,
        "reply": verdict.reply,
        "other_reply": verdict.other_reply,
        "prompts": {name: each.prompt for name, each in scores.items() if each and each.prompt},
    }
    if stem := verdict.stem:
        later = verdict.correction
        return {
            "kind": "verdict",
            **shared,
            "fact": verdict.fact,
            "stem": (stem.text, stem.source),
            "form": stem.form,
            "copies": [(spell(copy.source), copy.fate, copy.echo) for copy in verdict.copies],
            **{name: _tokens(score) for name, score in scores.items()},
            "steered": verdict.steered,
            "cut_short": verdict.cut_short,
            "correction": later and (later.source, later.value, later.sent, later.sure),
        }
    quote, changed = verdict.quote, verdict.repeated or removed or restored
    overlooked = {"passage": verdict.passage, "control": removed and removed.p}
    return {
        "kind": "explanation",
        **shared,
        "causes": [([*map(spell, c.sources)], c.nats, c.fate) for c in verdict.causes],
        "dependent": verdict.dependent,
        "quote": quote and (spell(quote.source), quote.start, quote.stop, quote.text),
        "changed": [*map(spell, verdict.changed)],
        "proof": sent and changed and (sent.word, sent.stem, sent.p, changed.p),
        "untried": verdict.untried,
        "quoted": [*map(spell, verdict.quoted)],
        **(overlooked if verdict.passage else {}),
    }


def _score(word: str, stem: str, prompt: str, saved: schema.SavedScore) -> f.Score:
    tokens = (f.TokenProbability(id, text.encode("latin-1"), p, n) for id, text, p, n in saved)
    return f.Score.of(word, stem, prompt, tokens)


def decode(saved: schema.SavedFinding) -> f.Kept:
    match saved:
        case schema.SavedStem():
            return f.Stem(saved.fact, saved.text, saved.source, saved.form)
        case schema.SavedPoint():
            score = _score(saved.word, saved.stem, saved.prompt, saved.score)
            return f.Point(score, answer_due=saved.answer_due)
        case schema.Blame():
            losses = tuple(f.Loss(tuple(map(read, each)), nats) for each, nats in saved.losses)
            return f.Ranking(losses, len(losses))
        case schema.Explanation():
            return _on_a_reply(saved)
        case schema.SavedVerdict():
            return _on_a_fact(saved)


def _on_a_reply(saved: schema.Explanation) -> f.Verdict:
    if bool(saved.causes) == (saved.outcome in (f.Outcome.INDEPENDENT, f.Outcome.UNCLEAR)):
        raise ValueError(tr("an explanation and its causes don't match"))
    if bool(saved.passage) != (saved.outcome == f.Outcome.OVERLOOKED):
        raise ValueError(tr("an explanation and its passage don't match"))
    scores: dict[str, Any] = {}
    if saved.proof:
        word, stem, sent, changed = saved.proof
        tried = {"sent": sent, "restored" if saved.outcome.is_missing else "removed": changed}
        if saved.passage:
            tried = {"sent": sent, "repeated": changed}
            tried |= {} if saved.control is None else {"removed": saved.control}
        scores = {n: f.Score(word, stem, saved.prompts.get(n, ""), p) for n, p in tried.items()}
    return f.Verdict(
        saved.outcome,
        saved.reply,
        **scores,
        other_reply=saved.other_reply,
        causes=tuple(f.DecidingPart(tuple(map(read, s)), n, fate) for s, n, fate in saved.causes),
        dependent=tuple(saved.dependent),
        quote=f.Quote(read(saved.quote[0]), *saved.quote[1:]) if saved.quote else None,
        changed=tuple(map(read, saved.changed)),
        untried=saved.untried,
        quoted=tuple(map(read, saved.quoted)),
        passage=saved.passage,
    )


def _on_a_fact(saved: schema.SavedVerdict) -> f.Verdict:
    outcome, present = saved.outcome, any(fate == "sent" for _, fate, _ in saved.copies)
    if (
        not (saved.fact and (saved.copies or outcome == f.Outcome.NEVER_SAID))
        or outcome in (f.Outcome.RESTS_ON_CHAT, f.Outcome.INDEPENDENT, f.Outcome.OVERLOOKED)
        or (outcome == f.Outcome.SUPERSEDED and not saved.correction)
        or (outcome.is_missing and present)
    ):
        raise ValueError(tr("a verdict has no evidence"))
    stem = f.Stem(saved.fact, *saved.stem, saved.form)

    def score(name: str, tokens: schema.SavedScore | None) -> f.Score | None:
        return _score(stem.word, stem.text, saved.prompts.get(name, ""), tokens) if tokens else None

    # Version 2 repeats `sent` for a change that wasn't tried.
    return f.Verdict(
        outcome,
        saved.reply,
        saved.fact,
        sent=score("sent", saved.sent),
        removed=score("removed", saved.removed) if present else None,
        restored=score("restored", saved.restored) if saved.copies and not present else None,
        repeated=score("repeated", saved.repeated),
        other_reply=saved.other_reply,
        stem=stem,
        copies=tuple(f.Copy(read(s), fate, echo) for s, fate, echo in saved.copies),
        steered=saved.steered,
        cut_short=saved.cut_short,
        correction=f.Correction(*saved.correction) if saved.correction else None,
    )
