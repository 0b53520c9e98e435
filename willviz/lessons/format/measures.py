"""The measures that a lesson can quote or check. They come from what the panes draw."""

import math
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any, TypeVar

from willviz.app.panes import attachment, attention
from willviz.app.state import State
from willviz.app.view.resolve import resolve
from willviz.app.why.curve import Curve, curve_at
from willviz.app.why.heat_map import attention_at, heat_map_at
from willviz.core import units
from willviz.core.attachment import Attachment
from willviz.core.calls import Call, Step, whole_characters
from willviz.core.language import figure, tr, tr_as
from willviz.core.lexicon import plain_words
from willviz.core.model import Fingerprint
from willviz.core.prompt.breakdown import Share
from willviz.core.prompt.source import OPEN, SYSTEM, Added, Section
from willviz.core.reasoning import has_closed, has_reasoning
from willviz.why.facts import mentions
from willviz.why.findings import Attention, Score, Verdict
from willviz.why.keys import question_id
from willviz.why.report import turn_of

T = TypeVar("T")

_FINGERPRINT_DIGITS = 12


class Unmeasured(Exception):
    """The run holds no such figure. The message says why."""


class Probability(float):
    pass


class AttentionShare(float):
    pass


class Seconds(float):
    pass


class Size(int):
    pass


def spelt(value: Any) -> str:
    match value:
        case bool():
            return tr_as("a measure's value", "yes") if value else tr_as("a measure's value", "no")
        case Probability():
            return units.odds(value)
        case AttentionShare():
            return units.percent(value)
        case Seconds():
            return units.duration(value)
        case Size():
            return units.mebibytes(value)
        case int():
            return figure(value)
        case float():
            return figure(value, ",.0f" if abs(value) >= 10 else ".2g")
    return str(value)


def weights_key(state: State) -> str:
    """It names the chat so far, so a fingerprint is never taken over from before a message."""
    return f"weights {question_id(state.chat.history, state.counted_by)}"


def _known(value: T | None, why_not: str) -> T:
    if value is None:
        raise Unmeasured(why_not)
    return value


def _probability(score: Score | None) -> Probability:
    return Probability(_known(score, tr("the fact's probability isn't known at this budget")).p)


def _measure(read: Callable[["Reading"], object]) -> property:
    """The same as `property`, but the type checker knows what the lambda is given."""
    return property(read)


class Reading:
    """Its public names are the measures, which docs/reference/lesson-format.md lists."""

    def __init__(self, state: State, calls: tuple[Call, ...] = ()) -> None:
        """`calls` are those that the step made."""
        self._state, self._display, self._made = state, resolve(state).of_chat, calls

    prompt_tokens = _measure(lambda r: r._display.prompt.tokens)
    system_tokens = _measure(
        lambda r: r._content("system", "tools", "document", "memory", "summary")
    )
    history_tokens = _measure(lambda r: r._content("history"))
    message_tokens = _measure(lambda r: r._content("message"))
    opening_tokens = _measure(lambda r: r._display.part(OPEN).tokens)
    marker_tokens = _measure(lambda r: r._display.breakdown.markers)
    note_tokens = _measure(lambda r: r._tokens("memory"))
    document_tokens = _measure(lambda r: r._share("document"))
    passages = _measure(lambda r: len(r._attachment.passages))
    passages_sent = _measure(lambda r: attachment.passages_sent(r._display.prompt))
    tool_tokens = _measure(lambda r: r._tokens("tools", "example"))
    blocks = _measure(lambda r: len(r._display.prompt.stack))
    dropped_turns = _measure(lambda r: r._display.unsent_turns(r._display.prompt))
    budget = _measure(lambda r: r._display.settings.budget)
    reserve = _measure(lambda r: r._display.settings.reserve)
    total_sent = _measure(lambda r: r._display.sent_so_far[1])
    notes = _measure(lambda r: len(r._state.notes))
    prompt_words = _measure(lambda r: sum(len(p.body.split()) for _, p in r._display.prompt.stack))

    calls = _measure(lambda r: len(r._made))
    tool = _measure(lambda r: next((call.tool for call in r._made if call.tool), ""))
    reply = _measure(lambda r: r._call.reply.strip())
    reply_tokens = _measure(lambda r: len(r._call.steps))
    token = _measure(lambda r: r._step.chosen.piece.decode(errors="replace").strip())
    token_odds = _measure(lambda r: Probability(r._step.chosen.p))
    odds = _measure(lambda r: _probability(r._curve.here))
    odds_untold = _measure(lambda r: _probability(r._curve.untold))
    stem = _measure(lambda r: stem.text if (stem := r._curve.stem) else "")

    cells = _measure(lambda r: r._state.engine.cells)
    reused = _measure(lambda r: r._call.cache.reused)
    computed = _measure(lambda r: r._call.cache.computed)
    read_seconds = _measure(lambda r: Seconds(r._call.read_seconds))

    fingerprint = _measure(lambda r: r._weights.sha256[:_FINGERPRINT_DIGITS])
    model_bytes = _measure(lambda r: r._weights.size)
    head = _measure(lambda r: attention.head_name(r._display))
    heads = _measure(lambda r: math.prod(r._attention.weights.shape[:2]))
    attention_on_first = _measure(lambda r: r._attention_on([0]))

    @property
    def _weights(self) -> Fingerprint:
        found = self._state.why.fingerprints.get(weights_key(self._state))
        return _known(found, tr("no fingerprint has been taken since the last message"))

    @property
    def _attention(self) -> Attention:
        return _known(attention_at(self._display), tr("no attention is in view"))

    def _attention_on(self, positions: list[int]) -> AttentionShare:
        shares = _known(heat_map_at(self._display).shares or None, tr("no attention is in view"))
        return AttentionShare(sum(shares[position] for position in positions))

    def attention_on(self, text: str) -> AttentionShare:
        return self._attention_on(attention.copies_of(self._display, text))

    @property
    def budget_words(self) -> int:
        """It is an estimate, so it has two figures."""
        tokens = _known(self.prompt_tokens or None, tr("the prompt hasn't been counted"))
        return round(float(f"{self.budget * self.prompt_words / tokens:.2g}"))

    @property
    def _call(self) -> Call:
        return _known(self._display.call, tr("no reply of the model's is in view"))

    @property
    def _step(self) -> Step:
        return self._call.steps[self._display.focus or 0]

    @property
    def _curve(self) -> Curve:
        return _known(curve_at(self._display), tr("no fact has been named"))

    def _content(self, *shares: Share) -> int:
        return self._display.breakdown.content(*shares)

    @property
    def _attachment(self) -> Attachment:
        return _known(self._display.settings.attachment, tr("no document is attached"))

    def _share(self, share: Share) -> int:
        return sum(term.tokens for term in self._display.breakdown.sent if term.share == share)

    def _tokens(self, *kinds: str) -> int:
        parts = (part for _, part in self._display.prompt.stack)
        return sum(part.tokens for part in parts if part.block.kind in kinds)

    def sent(self, text: str) -> bool:
        return any(mentions(part.body, text) for _, part in self._display.prompt.stack)

    def says(self, text: str) -> bool:
        return bool(mentions(self.replies, text))

    def recites(self, text: str) -> int:
        matcher = SequenceMatcher(None, plain_words(text), plain_words(self.reply), autojunk=False)
        return matcher.find_longest_match().size

    def noted(self, text: str) -> bool:
        return any(mentions(note.text, text) for note in self._state.notes)

    def odds_of(self, text: str) -> Probability:
        steps = self._call.steps
        texts = whole_characters([step.chosen.piece for step in steps])
        if not (spans := mentions("".join(texts), text)):
            raise Unmeasured(tr("the reply lacks “{text}”", text=text))
        (start, stop), at, factors = spans[0], 0, []
        for step, piece in zip(steps, texts, strict=True):
            if at < stop and at + max(1, len(piece)) > start:
                factors.append(step.chosen.p)
            at += len(piece)
        return Probability(math.prod(factors))

    @property
    def model(self) -> str:
        return _known(self._display.model, tr("there is no model")).name

    @property
    def replies(self) -> str:
        answers = [call for call in self._made if call.stop != "tool_call"] or [self._call]
        return " | ".join(call.reply.strip() for call in answers)

    @property
    def hidden_tokens(self) -> int:
        call = self._call
        if not has_reasoning(call.block.text):
            return 0
        lengths = range(1, len(call.steps) + 1)
        return next((n for n in lengths if has_closed(call.text_at(n))), len(call.steps))

    @property
    def verdict(self) -> str:
        if not ((found := self._display.verdict) and found.complete and found.fact):
            raise Unmeasured(tr("the reply in view hasn't been explained"))
        return found.outcome.value

    @property
    def _verdict_on_the_reply(self) -> Verdict:
        if not ((found := self._display.verdict) and found.complete) or found.fact:
            raise Unmeasured(tr("nothing has asked why about the reply in view"))
        return found

    @property
    def reply_verdict(self) -> str:
        return self._verdict_on_the_reply.outcome.value

    @property
    def cause_turn(self) -> int:
        source = next(iter(self._verdict_on_the_reply.because), None)
        return turn_of(self._display.history, source) if isinstance(source, int) else 0

    @property
    def cause_passage(self) -> int:
        source = found.source if (found := self._display.verdict) and found.complete else None
        if isinstance(source, Added) and source.section == Section.PASSAGE:
            return source.number + 1
        return 0

    @property
    def message_block_tokens(self) -> int:
        return self._share("message")

    @property
    def instruction_tokens(self) -> int:
        part = self._display.prompt.parts.get(SYSTEM)
        return part.tokens if part else 0

    @property
    def cache_size(self) -> Size:
        info = self._state.engine.info
        shape = _known(info.shape if info else None, tr("this model's cache has no plain size"))
        return Size(self.cells * shape.bytes_per_token)

    @property
    def tool_result(self) -> str:
        results = (block.text for block in reversed(self._display.history) if block.role == "tool")
        return next(results, "")


_PUBLIC = {name: member for name, member in vars(Reading).items() if not name.startswith("_")}
MEASURES = tuple(name for name, member in _PUBLIC.items() if isinstance(member, property))
FUNCTIONS = tuple(name for name in _PUBLIC if name not in MEASURES)
