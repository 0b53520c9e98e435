"""Writes and reads the findings of “Why?”, for saved chats and for recordings."""

from collections.abc import Mapping
from typing import Any

from willviz.formats.chatfile import schema
from willviz.formats.sources import read, spell
from willviz.why import findings as f


def marking_unsent_notes(findings: Mapping[str, f.Kept]) -> dict[str, f.Kept]:
    """An older file can hold an explanation that drew on an unsent note, and its curve."""
    found = (each for each in findings.values() if isinstance(each, f.Explanation))
    proofs = [each.proof for each in found if each.proof and each.used_an_unsent_note]

    def follows_one(finding: f.Kept) -> bool:
        match finding:
            case f.Stem(text):
                return any(text == proof.stem.rstrip(" ") for proof in proofs)
            case f.Point(score):
                return any(score.text.strip() == proof.word.strip() for proof in proofs)
        return False

    return {
        f.FROM_A_NOTE + key if follows_one(each) else key: each for key, each in findings.items()
    }


def _tokens(score: f.Score) -> list[object]:
    return [(t.id, t.piece.decode("latin-1"), t.p, t.rank) for t in score.tokens]


def encode(finding: f.Kept) -> dict[str, Any]:
    """A point's call is left to `Tables`, which holds what it refers to."""
    match finding:
        case f.Stem(text, source, form):
            return {"kind": "stem", "text": text, "source": source, "form": form}
        case f.Point(score):
            due = {"answer_due": True} if finding.answer_due else {}
            return {"kind": "point", "score": _tokens(score), **due, "call": None}
        case f.Causes(losses):
            pairs = [([*map(spell, loss.sources)], loss.nats) for loss in losses]
            return {"kind": "blame", "losses": pairs}
        case f.Explanation(quote=quote, proof=proof):
            return {
                "kind": "explanation",
                "outcome": finding.outcome,
                "reply": finding.reply,
                "causes": [([*map(spell, c.sources)], c.nats, c.fate) for c in finding.causes],
                "dependent": finding.dependent,
                "quote": quote and (spell(quote.source), quote.start, quote.stop, quote.text),
                "other_reply": finding.other_reply,
                "changed": [*map(spell, finding.changed)],
                "proof": proof and (proof.word, proof.stem, proof.sent, proof.changed),
                "untried": finding.untried,
            }
        case f.Verdict(correction=later):
            return {
                "kind": "verdict",
                "outcome": finding.outcome,
                "fact": finding.fact,
                "stem": (finding.stem.text, finding.stem.source),
                "form": finding.stem.form,
                "reply": finding.reply,
                "copies": [(spell(copy.source), copy.fate, copy.echo) for copy in finding.copies],
                "sent": _tokens(finding.sent),
                "restored": _tokens(finding.restored),
                "removed": _tokens(finding.removed),
                "repeated": _tokens(finding.repeated) if finding.repeated else None,
                "other_reply": finding.other_reply,
                "steered": finding.steered,
                "cut_short": finding.cut_short,
                "correction": later and (later.source, later.value, later.sent, later.sure),
            }


def _score(saved: schema.Score) -> f.Score:
    tokens = (f.TokenProbability(id, text.encode("latin-1"), p, n) for id, text, p, n in saved)
    return f.Score(tuple(tokens))


def decode(saved: schema.Finding) -> f.Kept:
    match saved:
        case schema.Stem():
            return f.Stem(saved.text, saved.source, saved.form)
        case schema.Point():
            return f.Point(_score(saved.score), answer_due=saved.answer_due)
        case schema.Blame():
            losses = tuple(f.Loss(tuple(map(read, each)), nats) for each, nats in saved.losses)
            return f.Causes(losses, len(losses))
        case schema.Explanation():
            if bool(saved.causes) == (saved.outcome in ("independent", "unclear")):
                raise ValueError("an explanation and its causes don't match")
            return f.Explanation(
                outcome=saved.outcome,
                reply=saved.reply,
                causes=tuple(f.Cause(tuple(map(read, s)), n, fate) for s, n, fate in saved.causes),
                dependent=tuple(saved.dependent),
                quote=f.Quote(read(saved.quote[0]), *saved.quote[1:]) if saved.quote else None,
                other_reply=saved.other_reply,
                changed=tuple(map(read, saved.changed)),
                proof=f.Proof(*saved.proof) if saved.proof else None,
                untried=saved.untried,
            )
        case schema.Verdict():
            unsent = saved.outcome in ("cut", "not_sent", "lost_in_summary")
            if (
                not (saved.copies or saved.outcome == "never_said")
                or (saved.outcome == "superseded" and not saved.correction)
                or (unsent and any(fate == "sent" for _, fate, _ in saved.copies))
            ):
                raise ValueError("a verdict has no evidence")
            return f.Verdict(
                outcome=saved.outcome,
                fact=saved.fact,
                stem=f.Stem(*saved.stem, saved.form),
                reply=saved.reply,
                copies=tuple(f.Copy(read(s), fate, echo) for s, fate, echo in saved.copies),
                sent=_score(saved.sent),
                restored=_score(saved.restored),
                removed=_score(saved.removed),
                repeated=_score(saved.repeated) if saved.repeated else None,
                other_reply=saved.other_reply,
                steered=saved.steered,
                cut_short=saved.cut_short,
                correction=f.Correction(*saved.correction) if saved.correction else None,
            )
