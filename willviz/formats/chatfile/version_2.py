"""Finds the findings of version 2 chats and recordings, which don't say what they measure.

Their keys hash Python's own spelling of the values, so the names and numbers here are frozen. A
hash can't be inverted, so a finding is recognised by working its key out again.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from willviz.core.blocks import Block
from willviz.core.calls import Call
from willviz.core.conversation.chat import ROOT, Chat
from willviz.core.conversation.document import Document
from willviz.core.model import ModelInfo
from willviz.core.notes import Note
from willviz.core.prompt.extras import note_in
from willviz.core.prompt.fitter import PromptFitter
from willviz.core.prompt.prompt import Prompt
from willviz.core.prompt.source import OPEN, TEMPLATE, Added, Source
from willviz.core.prompt.source_names import spell
from willviz.core.settings import DEFAULT_BUDGET, Sampling, Settings
from willviz.why import keys
from willviz.why import probes as p
from willviz.why.findings import Kept, Point, Stem, Verdict
from willviz.why.forms import forms
from willviz.why.spans import spans_of

_MOST_NOTES = 10_000
# A source that isn't a place in the chat was one of these numbers, plus any place in its series.
SOURCES = {
    "template": -1_000_000_000,
    "system": -999_999_999,
    "tools": -999_999_998,
    "note": -900_000_000,
    "summary": -300_000_000,
    "recalled": -200_000_000,
    "example": -100_000_000,
    "open": 2**63 - 1,
}


def number(source: Source) -> int:
    if isinstance(spelled := spell(source), int):
        return spelled
    name, _, place = spelled.partition(":")
    return SOURCES[name] + int(place or 0)


def sampling(value: Sampling) -> dict[str, Any]:
    drawn = {"temperature": value.temperature, "top_k": value.top_k, "top_p": value.top_p}
    return {"$": "Sampling", **drawn, "seed": value.seed}


class Printed:
    """A record, whose "$" is its kind, that prints as its class did: Block(role='user', …)."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record

    def __repr__(self) -> str:
        (_, kind), *fields = self._record.items()
        shown = ((n, Printed(v) if isinstance(v, dict) and "$" in v else v) for n, v in fields)
        return f"{kind}({', '.join(f'{name}={value!r}' for name, value in shown)})"


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def _question(history: Sequence[Block], fingerprint: str) -> str:
    return digest(fingerprint, [(block.role, block.text) for block in history])


def _questions(chat: Chat, fingerprint: str) -> dict[str, int]:
    """The node that each `_question` ends at. Each hash goes on from its parent's, to be quick."""
    begun = {ROOT: hashlib.blake2b(f"({fingerprint!r}, [".encode(), digest_size=10)}
    questions = {}
    for at, node in enumerate(chat.nodes):
        said, begun[at] = repr((node.block.role, node.block.text)), begun[node.parent].copy()
        begun[at].update((said if node.parent == ROOT else f", {said}").encode())
        (whole := begun[at].copy()).update(b"])")
        questions[whole.hexdigest()] = at
    return questions


def _prompt(prompt: Prompt) -> str:
    sent = [(number(s), part.block.text) for s, part in prompt.stack if s not in (TEMPLATE, OPEN)]
    return digest(sent, prompt.covers)


def _reply(call: Call) -> str:
    prompt = call.prompt
    sent = (_prompt(prompt), prompt.why, tuple(map(tuple, prompt.marks)), call.cache.shifted > 0)
    written = (call.settings.sampling.greedy, call.stop, [step.forced for step in call.steps])
    return digest(call.model.fingerprint, call.ids, sent, written)


def _curve(question: str, stem: Stem) -> str:
    return digest(question, stem.word, stem.text)


def _point(prompt: str, settings: Settings, curve: str) -> str:
    drawn = "" if settings.sampling.greedy else Printed(sampling(settings.sampling))
    return f"point {digest(prompt, settings.max_tokens, settings.think, drawn)} {curve}"


def _key(probe: p.Probe, fingerprint: str) -> str:
    match probe:
        case p.FindStem(case):
            return digest("stem", _question(case.history, fingerprint), case.fact)
        case p.ScorePrompt(case, stem) | p.ScoreCut(case, stem) | p.ScoreUntold(case, stem):
            prompt, curve = _prompt(case.prompt), _curve(_question(case.history, fingerprint), stem)
            untold = isinstance(probe, p.ScoreUntold)
            return f"untold {prompt} {curve}" if untold else _point(prompt, case.settings, curve)
        case p.RankBlocks(_, call):
            return f"blame {_reply(call)}"
        case p.FindVerdict(history, call, notes, ""):
            return f"why {_reply(call)} {_question(history, '')} {digest([n.text for n in notes])}"
        case p.FindVerdict(history, call, notes, fact, Stem() as stem):
            holding = [note.text for note in notes if probe.case.find(note.text, fact)]
            asked = (holding,) if probe.literal else (digest(holding), fact)
            curve = _curve(_question(history, fingerprint), stem)
            return f"verdict {digest(_reply(call), *asked)} {curve}"
    return ""


def finding_for(findings: Mapping[str, Kept], probe: p.Probe, model: ModelInfo) -> Kept | None:
    """The finding that answers a probe, which names for it what it measures."""
    found = findings.get(_key(probe, model.fingerprint))
    match found, probe:
        case Stem() as stem, p.FindStem(case):
            return replace(stem, fact=case.fact)
        case Point() as point, p.ScorePrompt(case, stem) | p.ScoreCut(case, stem):
            return _named_point(point, stem, keys.prompt_id(case.prompt))
        case Point() as point, p.ScoreUntold(_, stem):
            return _named_point(point, stem, "")
        case Verdict() as verdict, p.FindVerdict(history, call):
            return _named_verdict(verdict, history, call.prompt)
    return found


def _named_point(point: Point, stem: Stem, prompt: str) -> Point:
    return replace(point, score=replace(point.score, word=stem.word, stem=stem.text, prompt=prompt))


def _named_verdict(verdict: Verdict, history: Sequence[Block], prompt: Prompt) -> Verdict:
    blocks = dict[Source, Block](enumerate(history)) | {s: part.block for s, part in prompt.stack}
    tried = prompt.parts.keys() ^ set(verdict.changed)
    known = verdict.changed and tried <= blocks.keys()
    changed = keys.blocks_id((source, blocks[source]) for source in tried) if known else ""
    return replace(
        verdict,
        sent=verdict.sent and replace(verdict.sent, prompt=keys.prompt_id(prompt)),
        removed=verdict.removed and replace(verdict.removed, prompt=changed),
        restored=verdict.restored and replace(verdict.restored, prompt=changed),
    )


def migrated(document: Document) -> Document:
    """A chat with today's keys. A finding that is about nothing in the chat is left out."""
    chat, watched = document.chat, document.watched
    if watched and watched.guessed_for:
        node = _questions(chat, "").get(watched.guessed_for, ROOT)
        watched = replace(watched, guessed_for=keys.question_id(chat.at(node).history, None))
    old = {key: found for key, found in document.findings.items() if isinstance(found, Kept)}
    new = dict([*_on_replies(chat, old), *_curves(document, old)]) if old else {}
    # It may hold a verdict that drew on an unsent note, and the curve of that verdict's word.
    verdicts = (found for found in old.values() if isinstance(found, Verdict))
    proofs = (each.sent for each in verdicts if each.causes and each.used_an_unsent_note)
    private = {proof.word for proof in proofs if proof}
    findings = {
        keys.FROM_A_NOTE + key if _word(found) in private else key: found
        for key, found in new.items()
    }
    return replace(document, findings=findings, watched=watched)


def _word(found: Kept) -> str:
    if isinstance(found, Point):
        return found.score.word
    return found.word if isinstance(found, Stem) else ""


def _notes(calls: Sequence[Call]) -> tuple[Note, ...]:
    """The store of notes, as far as these calls show it. The rest are blank."""
    extras = (extra for call in calls for extra in call.prompt.extras)
    noted = ((extra.source, note_in(extra.block)) for extra in extras)
    texts = {source.number: text for source, text in noted if text and isinstance(source, Added)}
    count = max((at + 1 for at in texts if at < _MOST_NOTES), default=0)
    return tuple(Note(at, texts.get(at, ""), "user", 0) for at in range(count))


def _on_replies(chat: Chat, old: Mapping[str, Kept]) -> Iterator[tuple[str, Kept]]:
    verdicts = {key: found for key, found in old.items() if isinstance(found, Verdict)}
    for parent, call in ((node.parent, node.call) for node in chat.nodes if node.call):
        if ranking := old.get(f"blame {_reply(call)}"):
            yield keys.ranking_key(call), ranking
        offered = _notes([call])
        for key, verdict in ((k, v) for k, v in verdicts.items() if v.reply == call.reply):
            history = chat.at(parent).history
            for literal in (False, True) if verdict.fact else (False,):
                probe = p.FindVerdict(history, call, offered, verdict.fact, verdict.stem, literal)
                # With no fact, a key ends in a hash of the user's notes, which the chat lacks.
                own = _key(probe, call.model.fingerprint)
                if key.startswith(own if verdict.fact else own.rpartition(" ")[0]):
                    yield probe.key(), _named_verdict(verdict, history, call.prompt)


def _curves(document: Document, old: Mapping[str, Kept]) -> Iterator[tuple[str, Kept]]:
    chat, curves = document.chat, {key.rpartition(" ")[2] for key in old}
    facts, given = _facts_and_given_stems(document, old)
    models = [document.model, *(node.call.model for node in chat.nodes if node.call)]
    for model in {model.fingerprint: model for model in models if model}.values():
        for question, node in _questions(chat, model.fingerprint).items():
            stems = [stem for stem in given if _curve(question, stem) in curves]
            for fact in facts:
                if isinstance(stem := old.get(digest("stem", question, fact)), Stem):
                    stems.append(replace(stem, fact=fact))
            for stem in stems:
                asked, curve = (
                    keys.question_id(chat.at(node).history, model),
                    _curve(question, stem),
                )
                if stem.source != "given":
                    yield keys.stem_key(asked, stem.fact), stem
                points = {
                    k: f for k, f in old.items() if isinstance(f, Point) and k.endswith(curve)
                }
                prompts, tried = _cuts(document, node, list(points.values()))
                for name, prompt in prompts.items():
                    if point := points.get(f"untold {name} {curve}"):
                        yield keys.untold_key(asked, stem, prompt), _named_point(point, stem, "")
                    for settings in tried:
                        if point := points.get(_point(name, settings, curve)):
                            named = _named_point(point, stem, keys.prompt_id(prompt))
                            yield keys.point_key(asked, stem, prompt, settings), named


def _facts_and_given_stems(
    document: Document, old: Mapping[str, Kept]
) -> tuple[set[str], set[Stem]]:
    """A point's tokens spell its fact, unless the model wrote that in another form."""
    stems = {found.stem for found in old.values() if isinstance(found, Verdict) and found.stem}
    facts = {stem.fact for stem in stems}
    if watched := document.watched:
        facts.add(watched.fact)
        if watched.stem is not None:
            stems.add(Stem(watched.fact, watched.stem))
    for found in old.values():
        if isinstance(found, Point):
            spelt = b"".join(token.piece for token in found.score.tokens)
            facts.add(spelt.decode("utf-8", "replace").strip())
        elif isinstance(found, Stem) and found.form:
            typed = (block.text for block in document.chat.history if block.origin == "typed")
            facts.update(text[a:b] for text in typed for a, b in forms(text, found.form))
    return facts, {stem for stem in stems if stem.source == "given"}


def _cuts(
    document: Document, node: int, points: Sequence[Point]
) -> tuple[dict[str, Prompt], set[Settings]]:
    """The prompts, by their old keys, and the settings that a question's points can be for."""
    chat = document.chat if node in document.chat.path else document.chat.through(node)
    answers = [chat.nodes[child].call for child in chat.children.get(node, [])]
    calls = [call for call in (*answers, *(point.call for point in points)) if call]
    used = [document.settings, *(call.settings for call in calls)] if points else []
    ceiling = 2 * max([DEFAULT_BUDGET, *(call.settings.budget for call in calls)])
    inputs = chat.extra_inputs(_notes(calls), bool(document.model and document.model.native_tools))
    prompts = [call.prompt for call in calls]
    # A call records the seed that was drawn for it, where the user had set none.
    unseeded = {replace(s, budget=0, sampling=replace(s.sampling, seed=None)) for s in used}
    for settings in unseeded:
        fitter = PromptFitter(chat.at(node).history, settings, document.token_counts, inputs)
        prompts += [span.prompt for span in spans_of(fitter, ceiling)]
    tried = unseeded | {replace(settings, budget=0) for settings in used}
    return {_prompt(prompt): prompt for prompt in prompts}, tried
